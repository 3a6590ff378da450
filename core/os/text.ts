import { ToolError } from "../base/error.ts";

/**
 * Decodes a script or document as editors save it: UTF-8 or UTF-16, with or without a BOM, or else Windows-1252.
 * One that mixes UTF-8 with other bytes is refused, since either reading would spoil a part of it.
 */
export function decodeDocument(bytes: Uint8Array, name = "The text"): string {
  const text = decodeUnicode(bytes);
  if (text === undefined) refuseMixed(bytes, name);
  return text ?? decodeAs("windows-1252", bytes);
}

/** The same for text that its reader cannot repair, such as a web page, so nothing is refused. */
export function decodeUnlabelled(bytes: Uint8Array): string {
  return decodeUnicode(bytes) ?? decodeAs("windows-1252", bytes);
}

function decodeUnicode(bytes: Uint8Array): string | undefined {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return decodeAs("utf-16le", bytes);
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) return decodeAs("utf-16be", bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    return undefined;
  }
}

function refuseMixed(bytes: Uint8Array, name: string): void {
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  const utf8At = text.search(/[\u0080-\ufffc]/);
  if (utf8At === -1) return;
  const rewritten = new TextEncoder().encode(text);
  const strayAt = bytes.findIndex((byte, index) => byte !== rewritten[index]);
  const lineOf = (before: string): number => before.split("\n").length;
  const [stray, utf8] = [lineOf(decodeAs("utf-8", bytes.subarray(0, strayAt))), lineOf(text.slice(0, utf8At))];
  throw new ToolError(
    "invalid_input",
    `${name} mixes encodings: line ${stray} has a byte that is not UTF-8, while line ${utf8} has UTF-8 beyond ASCII. ` +
      "Save all of it as UTF-8.",
  );
}

function decodeAs(encoding: string, bytes: Uint8Array): string {
  return new TextDecoder(encoding).decode(bytes);
}

/** Text as a C function takes it. */
export function cString(text: string): Uint8Array<ArrayBuffer> {
  return new TextEncoder().encode(`${text}\0`);
}
