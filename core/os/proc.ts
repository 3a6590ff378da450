// Linux's /proc. Deno closes it to a process that has given up any permission, which then has a child read it.

/** Empty where the system lacks the file, the process has gone, or hanzo can neither read it nor start a program. */
export function readProc(path: string): string {
  try {
    return Deno.readTextFileSync(`/proc/${path}`);
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    return error instanceof Deno.errors.NotCapable ? childOutput('exec cat "/proc/$0"', path) : "";
  }
}

export function processIds(): string[] {
  return [...Deno.readDirSync("/proc")].map(({ name }) => name).filter((name) => name[0] <= "9");
}

/** The `stat` of every process, by its id. */
export function allProcessStats(): [pid: number, stat: string][] {
  try {
    return processIds().map((pid) => [Number(pid), readProc(`${pid}/stat`)]);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotCapable)) throw error;
    // A process's name can hold a newline, so the records end in NUL and the id comes from the file's name.
    const records = childOutput("exec grep -aHsz '' /proc/[0-9]*/stat").split("\0").filter(Boolean);
    return records.map((record) => [parseInt(record.slice("/proc/".length)), record.slice(record.indexOf(":") + 1)]);
  }
}

function childOutput(script: string, ...args: string[]): string {
  if (Deno.build.os !== "linux" || Deno.permissions.querySync({ name: "run" }).state !== "granted") return "";
  const options = { args: ["-c", script, ...args], cwd: "/", env: { PATH: "/usr/bin:/bin" }, clearEnv: true };
  return new TextDecoder().decode(new Deno.Command("/bin/sh", options).outputSync().stdout);
}
