/** Decodes a document as editors save it: UTF-8 or UTF-16, with or without a BOM, or else Windows-1252. */
export function decodeDocument(bytes: Uint8Array): string {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return decodeAs("utf-16le", bytes);
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) return decodeAs("utf-16be", bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    return decodeAs("windows-1252", bytes);
  }
}

function decodeAs(encoding: string, bytes: Uint8Array): string {
  return new TextDecoder(encoding).decode(bytes);
}
