import { decodeUnlabelled } from "../../core/kit/files.ts";

export function mediaType(headers: Headers): string {
  return (headers.get("content-type") ?? "").split(";")[0].trim().toLowerCase();
}

export function isHtml(headers: Headers): boolean {
  return ["text/html", "application/xhtml+xml"].includes(mediaType(headers));
}

/** The text whose bytes in this charset are exactly these, if there is one. */
export function exactText(bytes: Uint8Array, charset = "utf-8"): string | undefined {
  try {
    return new TextDecoder(charset, { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch (error) {
    if (error instanceof TypeError) return undefined;
    throw error;
  }
}

export interface BodyText {
  text: string;
  /** Its UTF-8 is the body itself. */
  isExact: boolean;
  /** The charset that was named, if some bytes do not fit it. */
  unfit?: string;
}

/** A body as text, in the charset that the response or the page names. `undefined` if it is not text. */
export function bodyText(bytes: Uint8Array, headers: Headers): BodyText | undefined {
  const type = mediaType(headers);
  const start = new TextDecoder("latin1").decode(bytes.subarray(0, 2048));
  const textual = /^text\/|json|xml|javascript|yaml/.test(type) && !type.includes("officedocument");
  if (!textual && (start.includes("\0") || /^(image|audio|video|font)\/|pdf|zip/.test(type))) return undefined;
  const named = /charset=["']?([\w-]+)/i.exec(headers.get("content-type") ?? "") ??
    (isHtml(headers) ? /<meta[^>]+charset=["']?([\w-]+)/i.exec(start) : null);
  const charset = named ? knownCharset(named[1]) : undefined;
  // Without a label, a NUL among the first two bytes means UTF-16.
  const utf8 = charset === "utf-8" || (!charset && !start.slice(0, 2).includes("\0")) ? exactText(bytes) : undefined;
  if (utf8 !== undefined) return { text: utf8.replace(/^\ufeff/, ""), isExact: !utf8.startsWith("\ufeff") };
  const text = charset ? new TextDecoder(charset).decode(bytes) : decodeUnlabelled(bytes);
  const isUnfit = charset && text.includes("\ufffd") && exactText(bytes, charset) === undefined;
  return { text, isExact: text.length === bytes.length && exactText(bytes) === text, ...isUnfit && { unfit: charset } };
}

function knownCharset(label: string): string | undefined {
  try {
    return new TextDecoder(label).encoding;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
