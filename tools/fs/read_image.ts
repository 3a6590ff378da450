import { messageOf, ToolError, type ToolResult } from "../../core/kit/tool.ts";

/** Model APIs refuse more than 5 MB of base64 or 8,000 pixels, and one such image can spoil a whole conversation. */
const MAX_BYTES = 3_750_000;
const MAX_PIXELS = 8000;

const SIGNATURES: [string, RegExp][] = [
  ["image/png", /^\x89PNG\r\n/],
  ["image/jpeg", /^\xff\xd8\xff/],
  ["image/gif", /^GIF8[79]a.*[^\t\n\r -~]/s],
  ["image/webp", /^RIFF.{4}WEBPVP8/s],
];

/** Goes by content, since a name can be wrong. */
export function imageType(head: Uint8Array): string | undefined {
  const start = String.fromCharCode(...head.subarray(0, 16));
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}

export async function readImage(path: string, bytes: Uint8Array, size: number, mimeType: string): Promise<ToolResult> {
  const { width, height } = await dimensions(path, bytes);
  const summary = `${mimeType}, ${width}×${height}, ${size} bytes`;
  if (size > MAX_BYTES || Math.max(width, height) > MAX_PIXELS) {
    const limits = `An image may have ${MAX_BYTES} bytes and ${MAX_PIXELS} pixels a side.`;
    throw new ToolError("file_too_large", `${path} is too large to show (${summary}). ${limits} Scale a copy down.`);
  }
  return {
    text: `${path}: ${summary}`,
    data: { mime_type: mimeType, width, height, size },
    images: [{ data: bytes.toBase64(), mimeType }],
  };
}

async function dimensions(path: string, bytes: Uint8Array): Promise<{ width: number; height: number }> {
  const { imageMeta } = await import("image-meta");
  try {
    const { width, height } = imageMeta(bytes);
    if (width > 0 && height > 0) return { width, height };
    throw new Error("it has no size");
  } catch (error) {
    throw new ToolError("binary_file", `${path} is a damaged image: ${messageOf(error)}`, { cause: error });
  }
}
