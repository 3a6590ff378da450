import { canStartSelf, entryCommand } from "./self.ts";

/** In a command's environment: its watchdog's id and its own number. */
export const COMMAND_VARIABLE = "HANZO_COMMAND_ID";

/** A `*.entry.ts` module to run once a command's tree has been ended, and its arguments. */
export type CleanUp = [entry: string, ...args: string[]];

/**
 * Each line has the id of the latest command, and the process groups that must not outlive hanzo. The input ends however
 * hanzo does, and unless the last line is empty its groups are then ended: by the command in the arguments, which
 * follows whole trees and finds a command that started after that line, or else as plain groups. A word that starts with
 * `+` is a clean-up for that command to run afterwards.
 */
const SCRIPT = `last=$1; shift; while read -r line; do last=$line; done
[ -z "$last" ] || "$@" $last || { set -- $last; shift; for group; do kill -s KILL -- "-$group"; done; }`;

/** A small process that ends hanzo's children when hanzo cannot, as after `kill -9` or a crash. */
export class Watchdog {
  /** Each with the word for its clean-up, if it has one. */
  readonly #groups = new Map<number, string | undefined>();
  readonly #id = `${Deno.pid}.${Date.now()}.${Math.random().toString(36).slice(2, 8)}`;
  #count = 0;
  #running?: { process: Deno.ChildProcess; input: WritableStreamDefaultWriter<Uint8Array> };

  /** The id of a command that is about to start. `watch` must follow in the same turn. */
  expect(): string {
    this.#running ??= start(this.#latest);
    this.#count++;
    return this.#latest;
  }

  watch(group: number, cleanUp?: CleanUp): void {
    this.#groups.set(group, cleanUp && `+${new TextEncoder().encode(JSON.stringify(cleanUp)).toHex()}`);
    this.#running ??= start(this.#latest);
    this.#tell();
  }

  forget(group: number): void {
    if (this.#groups.delete(group)) this.#tell();
  }

  async close(): Promise<void> {
    this.#groups.clear();
    this.#tell("");
    const running = this.#running;
    this.#running = undefined;
    running?.process.ref();
    await Promise.allSettled([running?.input.close(), running?.process.status]);
  }

  get #latest(): string {
    return `${this.#id}-${this.#count}`;
  }

  #tell(
    line = [this.#latest, ...this.#groups.keys(), ...new Set(this.#groups.values())].filter(Boolean).join(" "),
  ): void {
    const running = this.#running;
    running?.input.write(new TextEncoder().encode(`${line}\n`)).catch(() => {
      // Somebody has killed it. The next child gets another.
      if (this.#running === running) this.#running = undefined;
    });
  }
}

function start(
  latest: string,
): { process: Deno.ChildProcess; input: WritableStreamDefaultWriter<Uint8Array> } | undefined {
  const own = canStartSelf() ? entryCommand("core/os/orphans.entry.ts") : undefined;
  const args = ["-c", SCRIPT, "hanzo-watchdog", latest, ...own ? [own.program, ...own.args] : ["false"]];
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
