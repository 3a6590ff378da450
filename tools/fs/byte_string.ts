// A patch is worked on as a string with one character for each byte, so that no byte is ever reinterpreted.
import { Buffer } from "node:buffer";
import { decode } from "../../core/kit/files.ts";

export function toByteString(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
}

export function fromByteString(text: string): Uint8Array {
  // Deno's `Buffer.from` takes five times as long.
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** What those bytes say. */
export function textOf(bytes: string, encoding = "utf-8"): string {
  return /[\x80-\xff]/.test(bytes) ? decode(fromByteString(bytes), encoding) : bytes;
}
