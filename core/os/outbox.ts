import { sleep } from "../base/sleep.ts";
import { concatBytes } from "./stdio.ts";

const MAX_WRITE_BYTES = 256 * 1024;
const RETRY_MS = 2;

/** Writes in order and never blocks, so that a reader who stops reading stops no deadline, signal or other call. */
export class Outbox {
  #queue: Uint8Array[] = [];
  #bytes = 0;
  #writing?: Promise<void>;
  #failed = false;

  /** After `onFailure`, whatever is added is dropped. */
  constructor(
    readonly write: (bytes: Uint8Array) => Promise<number>,
    readonly onFailure: (error: unknown) => void = () => {},
  ) {}

  /** How much has not been written yet. The owner bounds it. */
  get bytes(): number {
    return this.#bytes;
  }

  /** The bytes must not be changed afterwards. */
  add(bytes: Uint8Array): void {
    if (this.#failed) return;
    this.#queue.push(bytes);
    this.#bytes += bytes.length;
    this.#writing ??= this.#writeAll();
  }

  /** Resolves once everything is written, or never can be. */
  async emptied(): Promise<void> {
    await this.#writing;
  }

  async #writeAll(): Promise<void> {
    do {
      let rest = this.#queue.length === 1 ? this.#queue[0] : concatBytes(this.#queue);
      this.#queue = [];
      do rest = rest.subarray(await this.#writeSome(rest)); while (rest.length && !this.#failed);
    } while (this.#queue.length && !this.#failed);
    [this.#queue, this.#bytes, this.#writing] = [[], 0, undefined];
  }

  async #writeSome(bytes: Uint8Array): Promise<number> {
    try {
      // Deno copies what it is given, and may write only a little of it.
      const written = await this.write(bytes.subarray(0, MAX_WRITE_BYTES));
      this.#bytes -= written;
      return written;
    } catch (error) {
      // The parent left the pipe non-blocking, and it is full.
      if (error instanceof Deno.errors.WouldBlock) await sleep(RETRY_MS);
      else {
        this.#failed = true;
        this.onFailure(error);
      }
      return 0;
    }
  }
}
