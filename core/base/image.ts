// What a model's API takes as an image. It refuses a whole request over any other, and every request after it.
import { crc32 } from "node:zlib";
import { imageMeta } from "image-meta";
import { messageOf, ToolError } from "./error.ts";

export interface ImageFacts {
  mimeType: string;
  width: number;
  height: number;
}

/** 5 MB of base64. */
const MAX_BYTES = 3_750_000;
const MAX_PIXELS = 8000;

/** Each format that models take, and whether a file of it goes on to its proper end. */
const FORMATS = new Map<string | undefined, [mimeType: string, isWhole: (bytes: Uint8Array) => boolean]>([
  ["png", ["image/png", isWholePng]],
  ["jpg", ["image/jpeg", isWholeJpeg]],
  ["gif", ["image/gif", isWholeGif]],
  ["webp", ["image/webp", (bytes) => viewOf(bytes).getUint32(4, true) + 8 <= bytes.length]],
]);

/** Goes by content, since a name or a header can be wrong. `size` is the file's, where `bytes` are only its start. */
export function checkImage(name: string, bytes: Uint8Array, size: number = bytes.length): ImageFacts {
  const damaged = (why: string): ToolError => new ToolError("binary_file", `${name} is a damaged image: ${why}`);
  let meta: ReturnType<typeof imageMeta>;
  try {
    meta = imageMeta(bytes);
  } catch (error) {
    throw damaged(messageOf(error));
  }
  const { type, width, height } = meta;
  if (!FORMATS.has(type)) throw new ToolError("binary_file", `${name} is ${type}, and not PNG, JPEG, GIF or WebP.`);
  if (!(width > 0 && height > 0)) throw damaged("it has no size");
  const [mimeType, isWhole] = FORMATS.get(type)!;
  if (size > MAX_BYTES || Math.max(width, height) > MAX_PIXELS) {
    const summary = `${mimeType}, ${width}×${height}, ${size} bytes`;
    const limits = `An image may have ${MAX_BYTES} bytes and ${MAX_PIXELS} pixels a side.`;
    throw new ToolError("file_too_large", `${name} is too large to show (${summary}). ${limits} Scale a copy down.`);
  }
  if (!isWhole(bytes)) throw damaged("it is cut short, or fails its checksum. Make or fetch it again.");
  return { mimeType, width, height };
}

function isWholePng(bytes: Uint8Array): boolean {
  const view = viewOf(bytes);
  let hasPixels = false;
  for (let at = 8; at + 12 <= bytes.length;) {
    const end = at + 8 + view.getUint32(at);
    if (end + 4 > bytes.length) return false;
    const kind = String.fromCharCode(...bytes.subarray(at + 4, at + 8));
    if (kind === "IEND") return hasPixels;
    // Decoders skip a damaged chunk whose name starts in lower case.
    if (kind < "a" && crc32(bytes.subarray(at + 4, end)) !== view.getUint32(end)) return false;
    hasPixels ||= kind === "IDAT";
    at = end + 4;
  }
  return false;
}

/** A thumbnail has an end marker too, so the segments before the picture's first scan are passed over. */
function isWholeJpeg(bytes: Uint8Array): boolean {
  let at = 2;
  while (at + 4 <= bytes.length && bytes[at] === 0xff && bytes[at + 1] !== 0xda) {
    at += bytes[at + 1] === 0xff ? 1 : 2 + viewOf(bytes).getUint16(at + 2);
  }
  while ((at = bytes.indexOf(0xff, at) + 1) > 0) if (bytes[at] === 0xd9) return true;
  return false;
}

/** An empty block and the trailer, which some programs follow with padding. */
function isWholeGif(bytes: Uint8Array): boolean {
  const last = bytes.findLastIndex((byte) => byte > 0x20);
  return bytes[last] === 0x3b && bytes[last - 1] === 0;
}

function viewOf({ buffer, byteOffset, byteLength }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, byteLength);
}
