import { messageOf } from "../base/error.ts";
import { ends, isUtf8 } from "../base/utf8.ts";
import type { StateFolder } from "./state.ts";
import { concatBytes, writeAll } from "./stdio.ts";

const MAX_SAVED_BYTES = 32 * 1024 * 1024;
const MAX_END_BYTES = 512 * 1024;
const KEPT_FILES = 50;
const KEPT_BYTES = 256 * 1024 * 1024;
const NOTHING = new Uint8Array(0);
// deno-lint-ignore no-control-regex
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Text without colours, cursor movements and a terminal's line endings. */
export function plainText(text: string): string {
  return text.replace(ESCAPES, "").replaceAll("\r\n", "\n");
}

/** One stream's output in bounded memory: all of it up to a limit, and past that its head and its tail. */
export class Capture {
  #size = 0;
  #chunks: Uint8Array[] = [];
  #head: Uint8Array = NOTHING;
  /** A ring, once the limit is passed. */
  #tail?: Uint8Array;
  #file?: Deno.FsFile;
  #savedBytes = 0;
  #path?: string;
  #problem?: string;
  #misread = false;

  /** What is cut is saved in `folder`, if one is given. */
  constructor(readonly limit: number, readonly folder?: StateFolder) {}

  get size(): number {
    return this.#size;
  }

  /** Whether some of the output is no longer in memory. */
  get truncated(): boolean {
    return this.#size > this.limit;
  }

  /** Whether `text` has met bytes that are not UTF-8. */
  get misread(): boolean {
    return this.#misread;
  }

  /** Copies the bytes, so the caller may use its buffer again. */
  write(bytes: Uint8Array): void {
    if (this.#size + bytes.length <= this.limit) {
      this.#chunks.push(bytes.slice());
      this.#size += bytes.length;
      return;
    }
    const pending = [...this.#chunks.splice(0), bytes];
    if (!this.#tail) {
      this.#tail = new Uint8Array(Math.min(MAX_END_BYTES, Math.ceil(this.limit / 2)));
      this.#head = new Uint8Array(this.#tail.length);
      this.#size = 0;
    }
    for (const chunk of pending) {
      this.#save(chunk);
      this.#keepEnds(chunk, this.#tail);
    }
  }

  close(): void {
    this.#file?.close();
    this.#file = undefined;
  }

  /** The output in about this many bytes and lines, with a note in place of what is cut. */
  text(maxBytes = this.limit, maxLines = Infinity): string {
    if (this.#size === 0) return "";
    const turn = this.#tail ? this.#size % this.#tail.length : 0;
    const last = concatBytes(this.#tail ? [this.#tail.subarray(turn), this.#tail.subarray(0, turn)] : this.#chunks);
    if (!this.#tail && last.length <= maxBytes) {
      const whole = this.#decode(last);
      if (whole.length <= maxLines || whole.split("\n").length <= maxLines) return whole;
    }
    if (!this.#tail) {
      this.#save(last.subarray(this.#savedBytes));
      this.close();
    }
    const first = this.#tail ? this.#head : last;
    const half = Math.max(0, Math.min(Math.floor(maxBytes / 2), first.length) - 1);
    const [head, tail] = ends(first, last, half, Math.floor(maxLines / 2) - 1);
    const note = `[… ${this.#size - head.length - tail.length} of ${this.#size} bytes cut.${this.#whereSaved()}]`;
    return `${this.#decode(head)}\n${note}\n${this.#decode(tail)}`;
  }

  #decode(bytes: Uint8Array): string {
    const text = decoder.decode(bytes);
    this.#misread ||= text.includes("\ufffd") && !isUtf8(bytes);
    return text;
  }

  #keepEnds(bytes: Uint8Array, ring: Uint8Array): void {
    if (this.#size < ring.length) this.#head.set(bytes.subarray(0, ring.length - this.#size), this.#size);
    const kept = bytes.subarray(Math.max(0, bytes.length - ring.length));
    this.#size += bytes.length;
    const at = (this.#size - kept.length) % ring.length;
    ring.set(kept.subarray(0, ring.length - at), at);
    ring.set(kept.subarray(ring.length - at));
  }

  #whereSaved(): string {
    if (this.#problem) return ` The rest could not be saved: ${this.#problem}`;
    if (!this.#path) return "";
    const part = this.#savedBytes < this.#size ? `the first ${this.#savedBytes} bytes` : "all of it";
    return ` The read tool can page through ${part}: ${this.#path}`;
  }

  #save(bytes: Uint8Array): void {
    const kept = bytes.subarray(0, MAX_SAVED_BYTES - this.#savedBytes);
    if (!this.folder || this.#problem || kept.length === 0) return;
    try {
      if (!this.#path) makeRoom(this.folder);
      this.#path ??= this.folder.pathOf(`${Date.now().toString(36)}-${crypto.randomUUID().slice(0, 8)}.txt`);
      this.#file ??= Deno.openSync(this.#path, { append: true, create: true, mode: 0o600 });
      writeAll(this.#file, kept);
      this.#savedBytes += kept.length;
    } catch (error) {
      // A full disk must not fail the command. The note says what happened.
      this.#problem = messageOf(error).slice(0, 100);
    }
  }
}

function makeRoom(folder: StateFolder): void {
  let bytes = 0;
  for (const [index, name] of folder.create().list().sort().reverse().entries()) {
    bytes += folder.stat(name)?.size ?? 0;
    if (index >= KEPT_FILES || bytes > KEPT_BYTES) folder.remove(name);
  }
}

/** Shares a budget so that small outputs stay whole, and returns what each of the large ones may take. */
export function fairShare(sizes: readonly number[], budget: number): number {
  const ascending = sizes.toSorted((a, b) => a - b);
  for (const [index, size] of ascending.entries()) {
    const share = Math.floor(budget / (ascending.length - index));
    if (size > share) return share;
    budget -= size;
  }
  return Infinity;
}
