import { canStartSelf, entryCommand } from "./self.ts";

/**
 * Each line lists the process groups that must not outlive hanzo. The input ends however hanzo does, and the groups of
 * the last line are then ended: by the command in its arguments, which follows whole trees, or else as plain groups.
 */
const SCRIPT = `groups=; while read -r line; do groups=$line; done
[ -z "$groups" ] || "$@" $groups || for group in $groups; do kill -s KILL -- "-$group"; done`;

/** A small process that ends hanzo's children when hanzo cannot, as after `kill -9` or a crash. */
export class Watchdog {
  readonly #groups = new Set<number>();
  #running?: { process: Deno.ChildProcess; input: WritableStreamDefaultWriter<Uint8Array> };

  ready(): void {
    this.#running ??= start();
  }

  watch(group: number): void {
    this.#groups.add(group);
    this.ready();
    this.#tell();
  }

  forget(group: number): void {
    if (this.#groups.delete(group)) this.#tell();
  }

  async close(): Promise<void> {
    this.#groups.clear();
    this.#tell();
    const running = this.#running;
    this.#running = undefined;
    running?.process.ref();
    await Promise.allSettled([running?.input.close(), running?.process.status]);
  }

  #tell(): void {
    const running = this.#running;
    running?.input.write(new TextEncoder().encode(`${[...this.#groups].join(" ")}\n`)).catch(() => {
      // Somebody has killed it. The next child gets another.
      if (this.#running === running) this.#running = undefined;
    });
  }
}

function start(): { process: Deno.ChildProcess; input: WritableStreamDefaultWriter<Uint8Array> } | undefined {
  const own = canStartSelf() ? entryCommand("core/os/orphans.entry.ts") : undefined;
  const args = ["-c", SCRIPT, "hanzo-watchdog", ...own ? [own.program, ...own.args] : ["false"]];
  const streams = { stdin: "piped", stdout: "null", stderr: "null" } as const;
  try {
    const options = { args, cwd: "/", env: own?.env, clearEnv: true, detached: true, ...streams };
    const process = new Deno.Command("/bin/sh", options).spawn();
    process.unref();
    return { process, input: process.stdin.getWriter() };
  } catch (error) {
    // No shell, no permission for it or no descriptor left: the child that has started should still run.
    if (error instanceof TypeError) throw error;
  }
}
