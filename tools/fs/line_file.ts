import { decode, detectEncoding, type Encoding, firstEnding, type LineEnding } from "../../core/kit/files.ts";
import { sleep } from "../../core/kit/tool.ts";

/** A file up to this size is held whole, so that its text and its digest are of one moment. */
const WHOLE_BYTES = 8 * 1024 * 1024;
const CHUNK_BYTES = 256 * 1024;
const DECODED_BYTES = 64 * 1024;
/** A long scan lets other calls run after this many chunks. */
const CHUNKS_A_TURN = 128;

/** All of a small file, or the start of a large one. */
export function readHead(file: Deno.FsFile, size: number): { head: Uint8Array<ArrayBuffer>; size: number } {
  if (size > WHOLE_BYTES) return { head: fill(file, new Uint8Array(CHUNK_BYTES)), size };
  // Files in /proc claim to be empty.
  const head = fill(file, new Uint8Array(size || CHUNK_BYTES));
  return { head, size: head.length };
}

/** Finds lines in a text file of any size, holding one chunk at a time. Positions count bytes. */
export class LineFile {
  readonly ending: LineEnding;
  readonly #unit: 1 | 2;
  /** The unit that ends a line, as this machine reads it. */
  readonly #terminator: number;
  #buffer?: Uint8Array;
  #reads = 0;

  constructor(
    readonly file: Deno.FsFile,
    readonly head: Uint8Array,
    readonly size: number,
    public encoding: Encoding,
    readonly signal: AbortSignal,
  ) {
    this.ending = firstEnding(decode(throughFirstLf(head.subarray(0, DECODED_BYTES), encoding), encoding.name));
    this.#unit = encoding.name.startsWith("utf-16") ? 2 : 1;
    this.#terminator = (this.ending === "\r" ? 13 : 10) << (encoding.name === "utf-16be" ? 8 : 0);
  }

  get isWhole(): boolean {
    return this.head.length === this.size;
  }

  /** Passes up to that many line ends before `end`, and says where it got to. */
  async forward(start: number, lines: number, end = this.size): Promise<{ position: number; passed: number }> {
    let [position, passed] = [start, 0];
    while (passed < lines && position < end) {
      const units = this.#units(await this.#read(position, Math.min(CHUNK_BYTES, end - position)));
      if (units.length === 0) break;
      const count = countOf(units, this.#terminator);
      let taken = units.length;
      if (passed + count < lines) passed += count;
      else for (taken = 0; passed < lines; passed++) taken = units.indexOf(this.#terminator, taken) + 1;
      position += taken * this.#unit;
    }
    return { position: passed < lines ? end : position, passed };
  }

  /** Where the last lines start, and how many there are if the file has fewer. */
  async backward(lines: number): Promise<{ position: number; passed: number }> {
    const { bom } = this.encoding;
    let passed = 0;
    // The last unit either ends the last line or belongs to it.
    for (let end = this.size - this.size % this.#unit - this.#unit; end > bom;) {
      const start = Math.max(bom, end - CHUNK_BYTES);
      const units = this.#units(await this.#read(start, end - start));
      for (let at = units.length; at > 0 && (at = units.lastIndexOf(this.#terminator, at - 1)) !== -1;) {
        if (++passed === lines) return { position: start + (at + 1) * this.#unit, passed };
      }
      end = start;
    }
    return { position: bom, passed: passed + 1 };
  }

  async countLines(): Promise<number> {
    if (this.size <= this.encoding.bom) return 0;
    return (await this.forward(this.encoding.bom, Infinity, this.size - this.#unit)).passed + 1;
  }

  /** A start in plain ASCII says nothing about the encoding further on. */
  async detectAgainAt(position: number): Promise<void> {
    if (this.isWhole || this.#unit === 2 || this.encoding.bom || this.head.some((byte) => byte > 127)) return;
    const found = await detectEncoding(await this.#read(position, CHUNK_BYTES), undefined, false);
    if (found && !found.name.startsWith("utf-16")) this.encoding = { name: found.name, bom: 0 };
  }

  /** Each chunk is valid only until the next is asked for. */
  async *bytes(start: number, end = this.size): AsyncGenerator<Uint8Array> {
    for (let position = start; position < end;) {
      const chunk = await this.#read(position, Math.min(DECODED_BYTES, end - position));
      if (chunk.length === 0) return;
      position += chunk.length;
      yield chunk;
    }
  }

  /** The text at once, if it is short and already held. */
  shortText(start: number, end = this.size): string | undefined {
    if (!this.isWhole || end - start > DECODED_BYTES) return undefined;
    return decode(this.head.subarray(start, end), this.encoding.name);
  }

  /** No piece ends inside a character. */
  async *text(start: number, end = this.size): AsyncGenerator<string> {
    const short = this.shortText(start, end);
    if (short !== undefined) return yield short;
    const decoder = new TextDecoder(this.encoding.name, { ignoreBOM: true });
    for await (const chunk of this.bytes(start, end)) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  }

  async #read(position: number, length: number): Promise<Uint8Array> {
    if (this.isWhole) return this.head.subarray(position, position + length);
    if (++this.#reads % CHUNKS_A_TURN === 0) await sleep(0, this.signal);
    this.file.seekSync(position, Deno.SeekMode.Start);
    return fill(this.file, (this.#buffer ??= new Uint8Array(CHUNK_BYTES)).subarray(0, length));
  }

  #units(bytes: Uint8Array): Uint8Array | Uint16Array {
    return this.#unit === 1 ? bytes : new Uint16Array(bytes.buffer, bytes.byteOffset, bytes.length >> 1);
  }
}

/** In UTF-8 the byte 10 is always an LF, so nothing after the first need be decoded to learn the line ending. */
function throughFirstLf(bytes: Uint8Array, { name }: Encoding): Uint8Array {
  return name === "utf-8" ? bytes.subarray(0, bytes.indexOf(10) + 1 || bytes.length) : bytes;
}

function fill<Bytes extends Uint8Array>(file: Deno.FsFile, buffer: Bytes): Bytes {
  let filled = 0;
  for (let count; filled < buffer.length && (count = file.readSync(buffer.subarray(filled)));) filled += count;
  return buffer.subarray(0, filled) as Bytes;
}

function countOf(units: Uint8Array | Uint16Array, wanted: number): number {
  let [count, index] = [0, 0];
  if (units instanceof Uint8Array && units.byteOffset % 4 === 0) {
    // Four bytes at a time, which is what makes numbering the end of a large log quick.
    const words = new Int32Array(units.buffer, units.byteOffset, units.length >> 2);
    const pattern = Math.imul(wanted, 0x01010101);
    for (let at = 0; at < words.length; at++) {
      const word = words[at] ^ pattern;
      const zeros = ~((word & 0x7f7f7f7f) + 0x7f7f7f7f | word | 0x7f7f7f7f);
      count += Math.imul(zeros >>> 7, 0x01010101) >>> 24;
    }
    index = words.length * 4;
  }
  for (; index < units.length; index++) if (units[index] === wanted) count++;
  return count;
}
