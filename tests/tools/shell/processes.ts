import { existsSync } from "node:fs";
import type { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";

/** The PID that a command writes to this file, once it has. */
export async function pidIn(project: Project, name: string) {
  return await until(`a PID in ${name}`, () => existsSync(project.path(name)) && Number(project.read(name))) as number;
}

/** Shell text that waits for a file, and gives up if the test's folder has gone. */
export function waitFor(name: string) {
  return `until [ -e ${name} ]; do [ -d "$PWD" ] || exit 99; sleep 0.02; done`;
}

/** A port that was free a moment ago, below the range that the system hands out for port 0. */
export function freePort(): number {
  const port = 20_000 + Math.floor(Math.random() * 10_000);
  try {
    Deno.listen({ port, hostname: "127.0.0.1" }).close();
    return port;
  } catch (error) {
    if (error instanceof Deno.errors.AddrInUse) return freePort();
    throw error;
  }
}

/** A command that serves "hi" on the port, and writes its PID to `server`. */
export function webServer(port: number) {
  const script = `Deno.serve({ port: ${port}, hostname: "127.0.0.1" }, () => new Response("hi"))`;
  return `echo $$ >server; exec "${Deno.execPath()}" eval --no-config '${script}'`;
}
