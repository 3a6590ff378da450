import { gfm } from "@joplin/turndown-plugin-gfm";
import TurndownService from "turndown";

const UNREAD = ["head", "title", "script", "style", "noscript", "template", "svg", "iframe"];
const TABLE_PARTS = ["TABLE", "CAPTION", "TR", "TH", "TD"];
/** What no Markdown table can hold. The plugin would give such a table as raw HTML, scripts and all. */
const BLOCKS = "ul, ol, h1, h2, h3, h4, h5, h6, hr, blockquote";

interface Element {
  nodeName: string;
  /** A text node's. */
  nodeValue: string | null;
  childNodes: ArrayLike<Element>;
  getAttribute(name: string): string | null;
  querySelector(selector: string): Element | null;
  closest(selector: string): Element | null;
}

/** A page as Markdown, without what a reader never sees. Links are made absolute when the page's URL is given. */
export function htmlToMarkdown(html: string, pageUrl?: string): string {
  const service = new TurndownService({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" });
  service.use(gfm);
  const target = (node: Element, attribute: string): string => {
    const written = node.getAttribute(attribute) ?? "";
    // Inline data would flood the reader.
    if (/^\s*(data|javascript):/i.test(written) || written === "") return "";
    return (URL.parse(written, pageUrl)?.href ?? written).replace(/[()]/g, "\\$&");
  };
  service.addRule("unread", { filter: UNREAD, replacement: () => "" });
  service.addRule("link", {
    filter: "a",
    replacement: (text: string, node: Element) => {
      const href = target(node, "href");
      return href && text.trim() ? `[${text.trim().replace(/\s*\n\s*/g, " ")}](${href})` : text;
    },
  });
  service.addRule("image", {
    filter: "img",
    replacement: (_text: string, node: Element) =>
      `![${service.escape(node.getAttribute("alt") ?? "")}](${target(node, "src")})`,
  });
  service.addRule("layout", { filter: layoutFilter(), replacement: (text: string) => `\n\n${text}\n\n` });
  service.addRule("preformatted", {
    // Turndown fences only what starts with <code>. A listing of links is better off with its links.
    filter: (node: Element) =>
      node.nodeName === "PRE" && node.childNodes[0]?.nodeName !== "CODE" && !node.querySelector("a[href]"),
    replacement: (_text: string, node: Element) => fenced(plainText(node)),
  });
  return service.turndown(html);
}

/** Picks the parts of a table that lays out blocks. Each table is searched once. */
function layoutFilter(): (node: Element) => boolean {
  const known = new Map<Element, boolean>();
  return (node) => {
    const table = TABLE_PARTS.includes(node.nodeName) && node.closest("table");
    if (!table) return false;
    if (!known.has(table)) known.set(table, Boolean(table.querySelector(BLOCKS)));
    return known.get(table)!;
  };
}

function plainText({ nodeName, nodeValue, childNodes }: Element): string {
  if (nodeName === "#text") return nodeValue!;
  if (nodeName === "BR") return "\n";
  return UNREAD.includes(nodeName.toLowerCase()) ? "" : Array.from(childNodes, plainText).join("");
}

function fenced(code: string): string {
  const longest = (code.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `\n\n${fence}\n${code.replace(/\n$/, "")}\n${fence}\n\n`;
}
