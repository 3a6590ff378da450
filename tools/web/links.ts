import domino from "@mixmark-io/domino";
import { fingerprint } from "../../core/kit/system.ts";
import { decodePercents } from "./request.ts";

export interface Link {
  url: URL;
  /** The page needs it to display, as it does an image or a style sheet. */
  asset: boolean;
}

interface Element {
  localName: string;
  textContent: string;
  getAttribute(name: string): string | null;
}

const MAX_NAME_BYTES = 200;

export function linksInHtml(html: string, page: URL): Link[] {
  const document = domino.createDocument(html);
  const all = (selector: string): Element[] => Array.from(document.querySelectorAll(selector));
  const base = URL.parse(all("base[href]")[0]?.getAttribute("href") ?? "", page) ?? page;
  const isAsset = (it: Element) =>
    /stylesheet|icon|preload/i.test(it.getAttribute("rel") ?? "") && it.localName === "link";
  return [
    ...all("a[href], area[href], link[href]").flatMap((it) => linkTo(it.getAttribute("href")!, base, isAsset(it))),
    ...all("[src]").flatMap((it) => linkTo(it.getAttribute("src")!, base, !it.localName.endsWith("frame"))),
    ...all("[srcset]").flatMap((it) => it.getAttribute("srcset")!.split(","))
      .flatMap((choice) => linkTo(choice.trim().split(/\s/)[0], base, true)),
    ...all("style").flatMap((it) => linksInCss(it.textContent, base)),
  ];
}

export function linksInCss(css: string, base: URL): Link[] {
  const references = css.matchAll(/url\(\s*["']?([^"')]{1,2000})|@import\s+["']([^"']{1,2000})/g);
  return [...references].flatMap((match) => linkTo((match[1] ?? match[2]).trim(), base, true));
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
