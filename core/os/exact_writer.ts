// Deno writes stdout through a line buffer, which it then flushes. If the parent left the pipe non-blocking and it is
// full, the flush fails and the count of what was taken is lost, so a retry would print that twice. These pieces are
// taken either whole or not at all, or else go past the buffer.
import { block, sleep } from "../base/sleep.ts";

export type Writer = Pick<typeof Deno.stdout, "write" | "writeSync">;

/** PIPE_BUF: a pipe never takes just a part of this much. */
const ATOMIC_BYTES = Deno.build.os === "linux" ? 4096 : 512;
/** Less than this, with no newline, always goes into the buffer. */
const BUFFER_BYTES = 1024;
const NEWLINE = 10;
const NOTHING = new Uint8Array();

/** A writer whose `WouldBlock` means that it took nothing. */
export function exactWriter({ write, writeSync }: Writer): Writer {
  return {
    writeSync(bytes: Uint8Array): number {
      const piece = firstPiece(bytes);
      if (!isBuffered(piece)) return writeSync(piece);
      for (let rest = piece;; rest = NOTHING, block(1)) {
        try {
          writeSync(rest);
          return piece.length;
        } catch (error) {
          if (!(error instanceof Deno.errors.WouldBlock)) throw error;
        }
      }
    },
    async write(bytes: Uint8Array): Promise<number> {
      const piece = firstPiece(bytes);
      if (!isBuffered(piece)) return await write(piece);
      for (let rest = piece;; rest = NOTHING, await sleep(1)) {
        try {
          await write(rest);
          return piece.length;
        } catch (error) {
          if (!(error instanceof Deno.errors.WouldBlock)) throw error;
        }
      }
    },
  };
}

/** Whole lines that a pipe takes at once, or else the start of a line. */
function firstPiece(bytes: Uint8Array): Uint8Array {
  const lines = bytes.lastIndexOf(NEWLINE, ATOMIC_BYTES - 1) + 1;
  if (lines) return bytes.subarray(0, lines);
  const end = bytes.indexOf(NEWLINE);
  return end < 0 ? bytes : bytes.subarray(0, end);
}

function isBuffered(piece: Uint8Array): boolean {
  return piece.length < BUFFER_BYTES && piece.at(-1) !== NEWLINE;
}
