import type { ToolResult } from "../../core/kit/tool.ts";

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

export async function readImage(path: string, bytes: Uint8Array, size: number): Promise<ToolResult> {
  const { mimeType, width, height } = (await import("../../core/kit/image.ts")).checkImage(path, bytes, size);
  return {
    text: `${path}: ${mimeType}, ${width}×${height}, ${size} bytes`,
    data: { mime_type: mimeType, width, height, size },
    images: [{ data: bytes.toBase64(), mimeType }],
  };
}
