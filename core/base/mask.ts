// Replaces known secret values. `redact.ts` guesses by a value's look instead.

export const MASK = "***";

const encoder = new TextEncoder();
const MASK_BYTES = encoder.encode(MASK);
const NOTHING = new Uint8Array(0);

/** Masks values in one stream of bytes, however it is cut into chunks. Values that overlap become one mask. */
export class Masker {
  /** The values by their first byte, longest first. */
  readonly #byFirstByte: (Uint8Array[] | undefined)[] = new Array(256).fill(undefined);
  #held: Uint8Array = NOTHING;
  /** How many of the held bytes belong to a mask that has been given out. */
  #covered = 0;

  constructor(values: Iterable<string>) {
    const all = [...new Set(values)].filter(Boolean).map((value) => encoder.encode(value));
    for (const bytes of all.sort((a, b) => b.length - a.length)) (this.#byFirstByte[bytes[0]] ??= []).push(bytes);
  }

  /** What can be shown now, which may be a view of the chunk. Only an end that could begin a value is held back. */
  push(chunk: Uint8Array): Uint8Array {
    return this.#mask(this.#held.length ? join([this.#held, chunk]) : chunk, false);
  }

  /** What was held back, once the stream has ended. */
  flush(): Uint8Array {
    return this.#mask(this.#held, true);
  }

  #mask(bytes: Uint8Array, isLast: boolean): Uint8Array {
    const parts: Uint8Array[] = [];
    const byFirstByte = this.#byFirstByte;
    let done = this.#covered;
    let at = 0;
    for (; at < bytes.length; at++) {
      const values = byFirstByte[bytes[at]];
      const value = values && valueAt(bytes, at, values, isLast);
      if (!value) continue;
      if (at + value.length > bytes.length) break;
      if (at >= done) parts.push(bytes.subarray(done, at), MASK_BYTES);
      done = Math.max(done, at + value.length);
    }
    parts.push(bytes.subarray(done, at));
    this.#held = bytes.slice(at);
    this.#covered = Math.max(0, done - at);
    return parts.length === 1 ? parts[0] : join(parts);
  }
}

/** A whole text with the values masked. */
export function maskText(text: string, values: readonly string[]): string {
  if (!values.some((value) => text.includes(value))) return text;
  const masker = new Masker(values);
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(
    join([masker.push(encoder.encode(text)), masker.flush()]),
  );
}

/** The first value that starts here. Before the last chunk, it may run past the end. */
function valueAt(bytes: Uint8Array, at: number, values: Uint8Array[], isLast: boolean): Uint8Array | undefined {
  for (const value of values) {
    const length = Math.min(value.length, bytes.length - at);
    let same = 1;
    while (same < length && bytes[at + same] === value[same]) same++;
    if (same === (isLast ? value.length : length)) return value;
  }
}

function join(parts: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
