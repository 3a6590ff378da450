import type { StateFolder } from "./state.ts";

/** A folder for files that must not outlast their user, such as a browser's profile. */
export class Scratch {
  readonly parent: StateFolder;
  readonly folder: StateFolder;
  readonly #name = crypto.randomUUID();
  readonly #lock: Deno.FsFile;

  /** Also clears away the folders of hanzo processes that were killed, whose locks the kernel has freed. */
  constructor(wanted: StateFolder) {
    const parent = this.parent = wanted.orSpare() ?? wanted;
    for (const name of parent.list()) if (name.endsWith(".lock")) this.#sweep(name.slice(0, -".lock".length));
    // It gets its name once it is held, so that no other process can take it for a dead one's, and nobody need wait.
    this.#lock = parent.open(`${this.#name}.new`, { write: true, create: true });
    this.#lock.lockSync(true);
    Deno.renameSync(parent.pathOf(`${this.#name}.new`), parent.pathOf(`${this.#name}.lock`));
    this.folder = parent.folder(this.#name).create();
  }

  /** Neither atomic nor synced, which would cost far more than the write. */
  put(name: string, bytes: Uint8Array): void {
    Deno.writeFileSync(this.folder.pathOf(name), bytes, { createNew: true });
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
      // A program that is still dying has written again. The lock file stays, so the next start finishes this.
      if (/not empty/i.test(String(error))) return;
      throw error;
    }
    this.parent.remove(`${name}.lock`);
  }
}
