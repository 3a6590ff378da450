import { decodeUnlabelled } from "../../core/kit/files.ts";

export function mediaType(headers: Headers): string {
  return (headers.get("content-type") ?? "").split(";")[0].trim().toLowerCase();
}

export function isHtml(headers: Headers): boolean {
  return ["text/html", "application/xhtml+xml"].includes(mediaType(headers));
}

/** The text whose UTF-8 is exactly these bytes, if there is one. */
export function exactText(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch (error) {
    if (error instanceof TypeError) return undefined;
    throw error;
  }
}

/** A body as text, in the charset that the response or the page names. `undefined` if it is not text. */
export function bodyText(bytes: Uint8Array, headers: Headers): string | undefined {
  const type = mediaType(headers);
  const start = new TextDecoder("latin1").decode(bytes.subarray(0, 2048));
  const textual = /^text\/|json|xml|javascript|yaml/.test(type) && !type.includes("officedocument");
  if (!textual && (start.includes("\0") || /^(image|audio|video|font)\/|pdf|zip/.test(type))) return undefined;
  const named = /charset=["']?([\w-]+)/i.exec(headers.get("content-type") ?? "") ??
    (isHtml(headers) ? /<meta[^>]+charset=["']?([\w-]+)/i.exec(start) : null);
  try {
    return named ? new TextDecoder(named[1]).decode(bytes) : decodeUnlabelled(bytes);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return decodeUnlabelled(bytes);
  }
}
