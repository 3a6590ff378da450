// A patch is worked on as a string with one character for each byte, so that no byte is ever reinterpreted.
import { Buffer } from "node:buffer";
import { decode } from "../../core/kit/files.ts";

export function toByteString(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
}

export function fromByteString(text: string): Uint8Array {
  return Buffer.from(text, "latin1");
}

/** What those bytes say. */
export function textOf(bytes: string, encoding = "utf-8"): string {
  return /[\x80-\xff]/.test(bytes) ? decode(fromByteString(bytes), encoding) : bytes;
}
