import { childOf, isWithin } from "../../core/kit/system.ts";
import { Pace, type ToolContext, ToolError, toToolError } from "../../core/kit/tool.ts";
import { bodyText, isHtml, mediaType } from "./body_text.ts";
import { MAX_FILE_BYTES, refuseStatus, save, type Saved, UNCOMPRESSED } from "./download.ts";
import { type Link, linksInCss, linksInHtml, linkTo, pathFor } from "./links.ts";
import { bodyWithin, type HttpReply, type HttpRequest, parseUrl, send } from "./request.ts";

export interface Mirrored {
  files: Saved[];
  failed: { url: string; error: string }[];
  /** How many addresses were linked to and not fetched. */
  skipped: { too_deep: number; outside: number };
}

const MAX_URLS = 20_000;
const MAX_PAGE_BYTES = 32_000_000;

/** Saves a page, the pages below it on the same origin, and what they need to display. */
export async function mirror(
  context: ToolContext,
  request: HttpRequest,
  output: string,
  depth: number,
): Promise<Mirrored> {
  const folder = context.files.resolve(output, "write");
  const asked = parseUrl(request.url);
  const first = await send(context.network, { ...request, headers: { ...request.headers, ...UNCOMPRESSED } });
  if (!first.response.ok) await refuseStatus(first);
  const { origin, pathname } = first.url;
  const below = pathname.replace(/[^/]*$/, "");
  const ownOrigin = asked.origin === origin;
  const fetchOne = (url: URL): Promise<HttpReply> => {
    const target = new URL(url);
    if (ownOrigin) [target.username, target.password] = [asked.username, asked.password];
    const headers = { ...ownOrigin ? request.headers : {}, ...UNCOMPRESSED };
    return send(context.network, { url: target.href, headers, followRedirects: false });
  };

  const result: Omit<Mirrored, "skipped"> = { files: [], failed: [] };
  const passed = new Map<string, keyof Mirrored["skipped"]>();
  const pace = new Pace(context.signal);
  const queue = [{ url: first.url, asset: false, level: 0 }];
  const seen = new Set([first.url.href]);
  for (const [index, { url, asset, level }] of queue.entries()) {
    context.progress(index, queue.length, url.pathname);
    try {
      const reply = index === 0 ? first : await fetchOne(url);
      const moved = !reply.response.ok && reply.response.status < 400 && reply.response.headers.get("location");
      if (moved) await reply.response.body?.cancel();
      else if (!reply.response.ok) await refuseStatus(reply);
      const links = moved ? linkTo(moved, url, asset) : await saveInto(context, folder, reply, result.files, pace);
      for (const link of links) {
        const next = moved ? level : level + 1;
        if (pace.due) await pace.rest();
        if (seen.has(link.url.href) || !/^https?:$/.test(link.url.protocol)) continue;
        const isInside = link.url.origin === origin && (link.asset || link.url.pathname.startsWith(below));
        if (!isInside || (next > depth && !link.asset)) {
          passed.set(link.url.href, isInside ? "too_deep" : "outside");
          continue;
        }
        passed.delete(link.url.href);
        if (seen.size >= MAX_URLS) {
          throw new ToolError("too_many_files", `A mirror takes at most ${MAX_URLS} addresses.`);
        }
        seen.add(link.url.href);
        queue.push({ ...link, level: next });
      }
    } catch (thrown) {
      context.signal.throwIfAborted();
      result.failed.push({ url: url.href, error: toToolError(thrown).message });
    }
  }
  const skipped = { too_deep: 0, outside: 0 };
  for (const reason of passed.values()) skipped[reason]++;
  // `/docs/` and `/docs/index.html` are one file.
  return { ...result, skipped, files: [...new Map(result.files.map((file) => [file.path, file])).values()] };
}

/** Saves one response, and returns the links in it. */
async function saveInto(
  context: ToolContext,
  folder: string,
  reply: HttpReply,
  saved: Saved[],
  pace: Pace,
): Promise<Link[]> {
  const { response: { headers }, url } = reply;
  const page = isHtml(headers);
  const hasLinks = page || mediaType(headers) === "text/css";
  const limit = hasLinks ? MAX_PAGE_BYTES : MAX_FILE_BYTES;
  const path = context.files.resolve(childOf(folder, pathFor(url, page)), "write");
  if (!isWithin(folder, path)) {
    throw new ToolError("permission_denied", `${pathFor(url, page)} leads out of the folder by a link.`);
  }
  saved.push(await save(context, url.href, path, bodyWithin(limit, reply, context.signal), true));
  const text = hasLinks && bodyText(context.files.readBytes(path), headers)?.text;
  return !text ? [] : await (page ? linksInHtml : linksInCss)(text, url, pace);
}
