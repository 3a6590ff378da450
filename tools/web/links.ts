import domino from "@mixmark-io/domino";
import { fingerprint } from "../../core/kit/system.ts";
import type { Pace } from "../../core/kit/tool.ts";
import { decodePercents } from "./request.ts";

export interface Link {
  url: URL;
  /** The page needs it to display, as it does an image or a style sheet. */
  asset: boolean;
}

interface Node {
  /** An element's. */
  localName?: string;
  textContent: string;
  firstChild: Node | null;
  nextSibling: Node | null;
  parentNode: Node | null;
  getAttribute(name: string): string | null;
}

const MAX_NAME_BYTES = 200;

export async function linksInHtml(html: string, page: URL, pace: Pace): Promise<Link[]> {
  const parser = domino.createIncrementalHTMLParser();
  parser.end(html);
  while (parser.process(() => pace.due)) await pace.rest();
  const elements: Node[] = [];
  for (let node: Node | null = parser.document(); node; node = following(node)) {
    if (node.localName) elements.push(node);
    if (pace.due) await pace.rest();
  }
  const written = elements.find((it) => it.localName === "base" && it.getAttribute("href") !== null);
  const base = URL.parse(written?.getAttribute("href") ?? "", page) ?? page;
  const links: Link[] = [];
  for (const element of elements) {
    const found = element.localName === "style"
      ? await linksInCss(element.textContent, base, pace)
      : linksOf(element, base);
    for (const link of found) links.push(link);
    if (pace.due) await pace.rest();
  }
  return links;
}

/** The next node in document order. */
function following(node: Node): Node | null {
  if (node.firstChild) return node.firstChild;
  let last: Node | null = node;
  while (last && !last.nextSibling) last = last.parentNode;
  return last && last.nextSibling;
}

function linksOf(element: Node, base: URL): Link[] {
  const name = element.localName!;
  const [href, src, srcset, rel] = ["href", "src", "srcset", "rel"].map((it) => element.getAttribute(it));
  const isAsset = name === "link" && /stylesheet|icon|preload/i.test(rel ?? "");
  return [
    ...href !== null && ["a", "area", "link"].includes(name) ? linkTo(href, base, isAsset) : [],
    ...src !== null ? linkTo(src, base, !name.endsWith("frame")) : [],
    ...srcset?.split(",").flatMap((choice) => linkTo(choice.trim().split(/\s/)[0], base, true)) ?? [],
  ];
}

export async function linksInCss(css: string, base: URL, pace: Pace): Promise<Link[]> {
  const references = css.matchAll(/url\(\s*["']?([^"')]{1,2000})|@import\s+["']([^"']{1,2000})/g);
  return (await pace.map(references, (match) => linkTo((match[1] ?? match[2]).trim(), base, true))).flat();
}

export function linkTo(written: string, base: URL, asset: boolean): Link[] {
  const url = URL.parse(written, base);
  if (url) url.hash = "";
  return url ? [{ url, asset }] : [];
}

/** The relative path that a URL is saved under. No segment can leave the folder, whatever the server sends. */
export function pathFor(url: URL, isPage = false): string {
  const segments = url.pathname.split("/").slice(1);
  const last = (segments.pop() || "index.html") + (url.search && `@${url.search.slice(1)}`);
  // Without its ending, the page /docs would stand in the way of the folder /docs/.
  const name = safeName(last) + (isPage && !/\.x?html?$/i.test(last) ? ".html" : "");
  return [...segments.filter(Boolean).map(safeName), name].join("/");
}

function safeName(segment: string): string {
  const name = decodePercents(segment).replace(/[/\p{Cc}]/gu, encodeURIComponent).replace(/^(\.\.?|~)$/, "_$1");
  return new TextEncoder().encode(name).length > MAX_NAME_BYTES
    ? `${[...name].slice(0, 40).join("")}-${fingerprint(name)}`
    : name;
}
