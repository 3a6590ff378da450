export function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}

/** The nearest offset in that direction that does not split a UTF-8 character. */
export function characterStart(bytes: Uint8Array, offset: number, direction: 1 | -1): number {
  while (offset > 0 && offset < bytes.length && (bytes[offset] & 0xc0) === 0x80) offset += direction;
  return offset;
}

export function isUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return true;
  } catch (error) {
    if (error instanceof TypeError) return false;
    throw error;
  }
}

/** The start of `first` and the end of `last`, each within this many bytes and line breaks, in whole characters. */
export function ends(first: Uint8Array, last: Uint8Array, bytes: number, lines: number): [Uint8Array, Uint8Array] {
  const room = Math.max(0, bytes);
  let head = first.subarray(0, characterStart(first, Math.min(room, first.length), -1));
  let tail = last.subarray(characterStart(last, Math.max(0, last.length - room), 1));
  const breaks = (part: Uint8Array): number[] => lines < room ? [...part.keys()].filter((at) => part[at] === 10) : [];
  head = head.subarray(0, breaks(head).at(Math.max(0, lines)));
  tail = tail.subarray((breaks(tail).at(-Math.max(0, lines) - 1) ?? -1) + 1);
  // Where both are one text, its ends must not meet.
  return [head, first === last ? last.subarray(Math.max(head.length, last.length - tail.length)) : tail];
}
