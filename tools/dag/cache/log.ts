import type { OutputSink, Stream } from "../../../core/kit/processes.ts";
import { concatBytes } from "../../../core/kit/system.ts";
import { ToolError } from "../../../core/kit/tool.ts";

const STREAMS: Stream[] = ["stdout", "stderr"];
/** Of a longer log, this much of the start and of the end is kept. */
const END_BYTES = 4 * 1024 * 1024;
const HEADER_BYTES = 5;

/** A task's output in order of arrival. Each piece is stored after its stream's number and its length. */
export class TaskLog {
  readonly #head: Uint8Array[] = [];
  #tail: Uint8Array[] = [];
  #first = 0;
  #headBytes = 0;
  #tailBytes = 0;
  #cutBytes = 0;

  write(stream: Stream, bytes: Uint8Array): void {
    const piece = framed(stream, bytes);
    if (this.#headBytes < END_BYTES) return void (this.#headBytes += piece.length, this.#head.push(piece));
    this.#tailBytes += piece.length;
    for (this.#tail.push(piece); this.#tailBytes - this.#tail[this.#first].length >= END_BYTES; this.#first++) {
      this.#tailBytes -= this.#tail[this.#first].length;
      this.#cutBytes += this.#tail[this.#first].length - HEADER_BYTES;
    }
    if (this.#first > this.#tail.length / 2) [this.#tail, this.#first] = [this.#tail.slice(this.#first), 0];
  }

  bytes(): Uint8Array {
    const note = new TextEncoder().encode(`\n[… ${this.#cutBytes} bytes of output were not cached.]\n`);
    return concatBytes([
      ...this.#head,
      ...this.#cutBytes ? [framed("stderr", note)] : [],
      ...this.#tail.slice(this.#first),
    ]);
  }
}

/** Throws `damaged_state` if the bytes are no log. */
export function piecesOf(log: Uint8Array): Parameters<OutputSink>[] {
  const view = new DataView(log.buffer, log.byteOffset, log.length);
  const pieces: Parameters<OutputSink>[] = [];
  for (let at = 0, end; at < log.length; at = end) {
    end = at + HEADER_BYTES + (at + HEADER_BYTES <= log.length ? view.getUint32(at + 1) : 0);
    if (end > log.length || !STREAMS[log[at]]) throw new ToolError("damaged_state", "Its log is damaged.");
    pieces.push([STREAMS[log[at]], log.subarray(at + HEADER_BYTES, end)]);
  }
  return pieces;
}

function framed(stream: Stream, bytes: Uint8Array): Uint8Array {
  const piece = new Uint8Array(HEADER_BYTES + bytes.length);
  piece[0] = STREAMS.indexOf(stream);
  new DataView(piece.buffer).setUint32(1, bytes.length);
  piece.set(bytes, HEADER_BYTES);
  return piece;
}
