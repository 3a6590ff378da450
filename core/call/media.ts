// The last check of what a result holds beside text, whichever tool, plugin or other server it came from.
import { messageOf } from "../base/error.ts";
import { checkImage } from "../base/image.ts";
import type { Attachment, Image, Success } from "../base/result.ts";
import type { ReplyLimits } from "../protocol/caller.ts";

/** With more in one request, an API may lower its limit on each one's size. */
const MAX_IMAGES = 20;

/** Leaves out what a model's API would refuse, and says so at the start of the text. */
export function withValidMedia(result: Success, { mediaTypes }: ReplyLimits = {}): Success {
  const notes: string[] = [];
  const kept = <T>(items: T[] | undefined, check: (item: T, index: number) => T): T[] | undefined =>
    items?.flatMap((item, index) => {
      try {
        return [check(item, index)];
      } catch (error) {
        notes.push(`[Not shown: ${messageOf(error)}]\n`);
        return [];
      }
    });
  const checked = (name: string, data: string, mimeType: string): Image => {
    const bytes = decoded(name, data);
    if (mimeType.startsWith("image/")) mimeType = checkImage(name, bytes).mimeType;
    if (mediaTypes?.test(mimeType) === false) throw new Error(`${name} is ${mimeType}, which this client cannot take.`);
    return { data: bytes.toBase64(), mimeType };
  };
  const images = kept(result.images, ({ data }, index) => {
    if (index >= MAX_IMAGES) throw new Error(`image ${index + 1}, since a reply may have ${MAX_IMAGES}.`);
    return checked(`image ${index + 1}`, data, "image/");
  });
  const attachments = kept(result.attachments, (it): Attachment => {
    if (it.type === "audio") return { ...it, ...checked("the audio", it.data, it.mimeType) };
    if ("text" in it.resource) return { ...it, resource: { ...it.resource, text: it.resource.text.toWellFormed() } };
    const { uri, blob, mimeType: claimed = "application/octet-stream" } = it.resource;
    const { data, mimeType } = checked(uri, blob, claimed);
    return { ...it, resource: { ...it.resource, blob: data, mimeType } };
  });
  return { ...result, text: notes.join("") + result.text, images, attachments };
}

function decoded(name: string, base64: string): Uint8Array {
  try {
    return Uint8Array.fromBase64(base64);
  } catch (cause) {
    throw new Error(`${name} is not base64.`, { cause });
  }
}
