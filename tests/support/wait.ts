/** Polls until the check gives something truthy, and returns that. The limit only keeps a failure from hanging. */
export async function until<T>(what: string, check: () => T | Promise<T>, seconds = 60) {
  for (const end = Date.now() + seconds * 1000; Date.now() < end;) {
    const value = await check();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

/** Whether a process exists and is no zombie. */
export function isRunning(pid: number) {
  const { stdout } = new Deno.Command("ps", { args: ["-o", "stat=", "-p", String(pid)] }).outputSync();
  return /^\s*[^Z\s]/.test(new TextDecoder().decode(stdout));
}
