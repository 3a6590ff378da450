const NEWLINE = 10;
const RETURN = 13;
/** A longer line is broken, so that a step which prints no newline cannot fill the memory. */
const MAX_LINE_BYTES = 1024 * 1024;
/** A line up to this long is emitted in one piece. */
const WHOLE_LINE_BYTES = 128 * 1024;
/** Shared by all, since each one's bytes are written out before the next runs. */
const scratch = new Uint8Array(2 * WHOLE_LINE_BYTES);

/** Turns a stream into whole lines with a prefix, so that steps which run at once never share a line. */
export class PrefixedLines {
  readonly #prefix: Uint8Array;
  #partial: Uint8Array[] = [];
  #partialBytes = 0;

  /** The bytes that `emit` gets are valid only during the call. */
  constructor(prefix: string, readonly emit: (bytes: Uint8Array) => void) {
    this.#prefix = new TextEncoder().encode(prefix);
  }

  write(bytes: Uint8Array): void {
    const end = bytes.lastIndexOf(NEWLINE) + 1;
    if (end > 0) this.#emitLines([...this.#partial, bytes.subarray(0, end)]);
    if (end < bytes.length) this.#partial.push(bytes.slice(end));
    if ((this.#partialBytes += bytes.length - end) > MAX_LINE_BYTES) this.end();
  }

  end(): void {
    if (this.#partial.length) this.#emitLines([...this.#partial, Uint8Array.of(NEWLINE)]);
  }

  #emitLines(pieces: Uint8Array[]): void {
    const prefix = this.#prefix;
    this.#partial = [];
    this.#partialBytes = 0;
    let used = 0;
    let previous = NEWLINE;
    for (const piece of pieces) {
      for (let at = 0; at < piece.length; at++) {
        const byte = piece[at];
        // A progress bar goes back to the start of its line, and would write over the prefix.
        const atStart = previous === NEWLINE || (previous === RETURN && byte !== NEWLINE && byte !== RETURN);
        if (used + prefix.length >= scratch.length || (atStart && used > WHOLE_LINE_BYTES)) {
          this.emit(scratch.subarray(0, used));
          used = 0;
        }
        if (atStart) { for (let index = 0; index < prefix.length; index++) scratch[used++] = prefix[index]; }
        previous = scratch[used++] = byte;
      }
    }
    this.emit(scratch.subarray(0, used));
  }
}
