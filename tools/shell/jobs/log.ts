import { concatBytes, ifPresent, type StateFolder, writeAll } from "../../../core/kit/system.ts";
import { characterStart, messageOf } from "../../../core/kit/tool.ts";

/** A log is a run of parts, `log.0`, `log.1`, … of this size. The first and the last two are kept. */
const PART_BYTES = 4 * 1024 * 1024;
/** Most work ends in the foreground, and then its log never reaches the disk. */
const BUFFERED_BYTES = 256 * 1024;
const NEWLINE = 10;

export class LogWriter {
  /** Why the log stopped early, such as a full disk. The job itself goes on. */
  problem?: string;
  #buffer?: Uint8Array[] = [];
  #bufferedBytes = 0;
  #size = 0;
  #file?: Deno.FsFile;

  constructor(readonly folder: StateFolder) {}

  /** How much has reached the disk. */
  get size(): number {
    return this.#size;
  }

  get onDisk(): boolean {
    return !this.#buffer;
  }

  write(bytes: Uint8Array): void {
    if (!this.#buffer) return this.#append(bytes);
    this.#buffer.push(bytes.slice());
    if ((this.#bufferedBytes += bytes.length) > BUFFERED_BYTES) this.flush();
  }

  /** From now on, everything goes straight to the disk. */
  flush(): void {
    const buffered = concatBytes(this.#buffer ?? []);
    this.#buffer = undefined;
    this.#append(buffered);
  }

  close(): void {
    this.#file?.close();
    this.#file = undefined;
  }

  #append(bytes: Uint8Array): void {
    try {
      while (bytes.length && !this.problem) {
        const part = Math.floor(this.#size / PART_BYTES);
        if (!this.#file && part > 2) this.folder.remove(`log.${part - 2}`);
        this.#file ??= this.folder.open(`log.${part}`, { append: true, create: true });
        const piece = bytes.subarray(0, PART_BYTES - this.#size % PART_BYTES);
        writeAll(this.#file, piece);
        bytes = bytes.subarray(piece.length);
        if ((this.#size += piece.length) % PART_BYTES === 0) this.close();
      }
    } catch (error) {
      this.problem = messageOf(error);
    }
  }
}

export interface Page {
  bytes: Uint8Array;
  /** The offset of the next byte, counted from the start of the job. */
  cursor: number;
  /** Bytes before this page that the cap has dropped. */
  dropped: number;
  more: boolean;
}

export class LogReader {
  constructor(readonly folder: StateFolder) {}

  get size(): number {
    const last = this.#parts().at(-1);
    return last === undefined ? 0 : last * PART_BYTES + (this.folder.stat(`log.${last}`)?.size ?? PART_BYTES);
  }

  /** What follows the cursor. A page that is not the last ends with a whole line. */
  from(cursor: number, maxBytes: number, maxLines = Infinity): Page {
    const kept = this.#parts().find((part) => (part + 1) * PART_BYTES > cursor) ?? 0;
    const start = Math.max(cursor, kept * PART_BYTES);
    const read = this.#read(start, maxBytes);
    let end = read.length === maxBytes ? read.lastIndexOf(NEWLINE) + 1 || wholeLength(read) : wholeLength(read);
    for (let at = 0, lines = 0; maxLines < end && (at = read.indexOf(NEWLINE, at) + 1) > 0;) {
      if (++lines < maxLines) continue;
      end = at;
      break;
    }
    // Broken text at the very end, or at the edge of a gap, must not hold the cursor back for ever.
    const bytes = read.subarray(0, end || read.length);
    return { bytes, cursor: start + bytes.length, dropped: start - cursor, more: start + bytes.length < this.size };
  }

  tail(lines: number, maxBytes: number): Page {
    const { size } = this;
    const parts = this.#parts();
    const unbroken = parts.findLast((part, index) => parts[index - 1] !== part - 1) ?? 0;
    const start = Math.min(size, Math.max(size - maxBytes, unbroken * PART_BYTES));
    const read = this.#read(start, size - start);
    const end = wholeLength(read);
    let first = end;
    for (let count = 0; count < lines && first > 0; count++) {
      first = first < 2 ? 0 : read.lastIndexOf(NEWLINE, first - 2) + 1;
    }
    return { bytes: read.subarray(characterStart(read, first, 1), end), cursor: start + end, dropped: 0, more: false };
  }

  #parts(): number[] {
    return this.folder.list().filter((name) => /^log\.\d+$/.test(name)).map((name) => Number(name.slice(4)))
      .sort((a, b) => a - b);
  }

  /** Stops at the end of the log, or where a part has been dropped. */
  #read(start: number, length: number): Uint8Array {
    const bytes = new Uint8Array(length);
    let filled = 0;
    while (filled < length) {
      using file = ifPresent(() => this.folder.open(`log.${Math.floor((start + filled) / PART_BYTES)}`));
      file?.seekSync((start + filled) % PART_BYTES, Deno.SeekMode.Start);
      const count = file?.readSync(bytes.subarray(filled));
      if (!count) break;
      filled += count;
    }
    return bytes.subarray(0, filled);
  }
}

/** The length without a last character that is still incomplete. */
function wholeLength(bytes: Uint8Array): number {
  const start = characterStart(bytes, bytes.length - 1, -1);
  const needed = bytes[start] >= 0xf0 ? 4 : bytes[start] >= 0xe0 ? 3 : bytes[start] >= 0xc0 ? 2 : 1;
  return start >= 0 && start + needed > bytes.length ? start : bytes.length;
}
