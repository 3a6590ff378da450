import { Pace } from "../../base/sleep.ts";
import type { StateFolder } from "../../os/state.ts";
import { Store } from "../store.ts";

const SCHEMA = {
  name: "checkpoints",
  migrations: ["CREATE TABLE contents (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL)"],
};
const BATCH_BYTES = 4 * 1024 * 1024;
const BATCH_ROWS = 1000;

/**
 * What the covered files hold, by SHA-256, so that it is at hand once a command has changed them.
 * One database takes a whole tree several times faster than a file for each would.
 */
export class Contents {
  readonly #store: Store;
  readonly #waiting = new Map<string, Uint8Array>();
  #waitingBytes = 0;

  constructor(folder: StateFolder) {
    this.#store = Store.open(folder, SCHEMA);
    // Whatever comes out is checked against its hash, and a damaged file is made again.
    this.#store.exec(`PRAGMA synchronous = OFF; PRAGMA journal_size_limit = ${BATCH_BYTES}`);
  }

  static remove(folder: StateFolder): void {
    for (const end of ["-wal", "-shm", ""]) folder.remove(`${SCHEMA.name}.db${end}`);
  }

  /** The space that is in use. */
  get bytes(): number {
    return this.#store.get<{ bytes: number }>(
      `SELECT (page_count - freelist_count) * page_size AS bytes
       FROM pragma_page_count, pragma_freelist_count, pragma_page_size`,
    )!.bytes;
  }

  /** It is stored by the next `flush` at the latest. */
  async add(hash: string, bytes: Uint8Array): Promise<void> {
    this.#waiting.set(hash, bytes);
    this.#waitingBytes += bytes.length;
    if (this.#waitingBytes >= BATCH_BYTES || this.#waiting.size >= BATCH_ROWS) await this.flush();
  }

  async flush(): Promise<void> {
    if (this.#waiting.size === 0) return;
    const rows = [...this.#waiting].filter(([, bytes]) => bytes.length > 0);
    this.#waiting.clear();
    this.#waitingBytes = 0;
    await this.#transaction(() => {
      for (const row of rows) this.#store.run("INSERT OR IGNORE INTO contents VALUES (?, ?)", ...row);
    });
  }

  /** Nothing is stored for an empty file, nor for one that is missing. */
  read(hash: string): Uint8Array {
    return this.#store.get<{ bytes: Uint8Array }>("SELECT bytes FROM contents WHERE hash = ?", hash)?.bytes ??
      new Uint8Array();
  }

  hashes(): Set<string> {
    return new Set(this.#store.all<{ hash: string }>("SELECT hash FROM contents").map(({ hash }) => hash));
  }

  async forget(hashes: string[]): Promise<void> {
    for (const pace = new Pace(); hashes.length > 0; await pace.rest()) {
      await this.#transaction(() => {
        do this.#store.run("DELETE FROM contents WHERE hash = ?", hashes.pop()!); while (hashes.length && !pace.due);
      });
    }
  }

  close(): void {
    this.#store.close();
  }

  #transaction(work: () => void): void | Promise<void> {
    return Store.whenFree(() => this.#store.transaction(work));
  }
}
