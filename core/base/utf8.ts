export function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}

/** The nearest offset in that direction that does not split a UTF-8 character. */
export function characterStart(bytes: Uint8Array, offset: number, direction: 1 | -1): number {
  while (offset > 0 && offset < bytes.length && (bytes[offset] & 0xc0) === 0x80) offset += direction;
  return offset;
}
