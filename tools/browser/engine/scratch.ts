import type { StateFolder } from "../../../core/host/state.ts";

/** One browser's own folder, for its profile and for downloads that nobody has saved yet. */
export class Scratch {
  readonly folder: StateFolder;
  readonly #name = crypto.randomUUID();
  readonly #lock: Deno.FsFile;

  /** Also clears away the folders of hanzo processes that were killed, whose locks the kernel has freed. */
  constructor(readonly parent: StateFolder) {
    using turn = parent.open("lock", { write: true, create: true });
    turn.lockSync(true);
    for (const name of parent.list()) if (name.endsWith(".lock")) this.#sweep(name.slice(0, -".lock".length));
    this.#lock = parent.open(`${this.#name}.lock`, { write: true, create: true });
    this.#lock.lockSync(true);
    this.folder = parent.folder(this.#name).create();
  }

  remove(): void {
    using _lock = this.#lock;
    this.#erase(this.#name);
  }

  #sweep(name: string): void {
    using lock = this.parent.open(`${name}.lock`, { write: true, create: true });
    if (lock.tryLockSync(true)) this.#erase(name);
  }

  #erase(name: string): void {
    try {
      this.parent.remove(name);
    } catch (error) {
      // A browser that is still dying has written again. The lock file stays, so the next start finishes this.
      if (/not empty/i.test(String(error))) return;
      throw error;
    }
    this.parent.remove(`${name}.lock`);
  }
}
