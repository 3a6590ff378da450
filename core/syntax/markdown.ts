import { gfm } from "@joplin/turndown-plugin-gfm";
import TurndownService from "turndown";

const UNREAD = ["head", "title", "script", "style", "noscript", "template", "svg", "iframe"];
const TABLE_PARTS = ["TABLE", "CAPTION", "TR", "TH", "TD"];
/** What no Markdown table can hold. The plugin would give such a table as raw HTML, scripts and all. */
const BLOCKS = "ul, ol, h1, h2, h3, h4, h5, h6, hr, blockquote";
/** As in a browser. */
const MAX_SPAN = 1000;

interface Element {
  nodeName: string;
  /** A table's. */
  rows: ArrayLike<Element>;
  /** A text node's. */
  nodeValue: string | null;
  childNodes: ArrayLike<Element>;
  getAttribute(name: string): string | null;
  querySelector(selector: string): Element | null;
  querySelectorAll(selector: string): ArrayLike<Element>;
  closest(selector: string): Element | null;
  setAttribute(name: string, value: string): void;
  insertBefore(child: Element, next: Element | null): Element;
  nextSibling: Element | null;
  ownerDocument: { createElement(name: string): Element };
}

/** A page as Markdown, without what a reader never sees. Links are made absolute when the page's URL is given. */
export function htmlToMarkdown(html: string, pageUrl?: string): string {
  const service = new TurndownService({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" });
  service.use(gfm);
  keepDoubleBars(service.rules.array);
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
  service.addRule("raised or lowered", {
    // Without its tags, 10³ would read as 103. A footnote's link stands apart as it is.
    filter: (node: Element) => ["SUP", "SUB"].includes(node.nodeName) && !node.querySelector("a[href]"),
    replacement: (text: string, { nodeName }: Element) =>
      text && `<${nodeName.toLowerCase()}>${text}</${nodeName.toLowerCase()}>`,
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

/** The plugin would turn a cell's `a || b` into `a \| b`. Parsed HTML holds no NUL, so that can keep the bars apart. */
function keepDoubleBars(rules: { filter: unknown; replacement(text: string, node: Element): string }[]): void {
  const cell = rules.find(({ filter }) => Array.isArray(filter) && filter.includes("td"))!;
  const { replacement } = cell;
  cell.replacement = (text, node) => replacement(text.replace(/\|(?=\|)/g, "|\0"), node).replaceAll("\0", "");
}

/** Picks the parts of a table that lays out blocks. Each table is searched once. */
function layoutFilter(): (node: Element) => boolean {
  const known = new Map<Element, boolean>();
  return (node) => {
    const table = TABLE_PARTS.includes(node.nodeName) && node.closest("table");
    if (!table) return false;
    if (!known.has(table)) {
      known.set(table, Boolean(table.querySelector(BLOCKS)));
      tidyTable(table);
    }
    return known.get(table)!;
  };
}

/** Prepares a table for the plugin, whose time would otherwise grow with the square of its rows. */
function tidyTable(table: Element): void {
  // Each row of a head would get a rule below it, and Markdown has one.
  const head = Array.from(table.childNodes).find(({ nodeName }) => nodeName === "THEAD");
  const laterRows = Array.from(head?.childNodes ?? []).filter(({ nodeName }) => nodeName === "TR").slice(1);
  if (laterRows.length) {
    const body = table.insertBefore(table.ownerDocument.createElement("tbody"), head!.nextSibling);
    for (const row of laterRows) body.insertBefore(row, null);
  }
  for (const cell of Array.from(table.querySelectorAll("[colspan]"))) {
    if (Number(cell.getAttribute("colspan")) > MAX_SPAN) cell.setAttribute("colspan", String(MAX_SPAN));
  }
  // The parser searches the table again each time that it is asked for them.
  Object.defineProperty(table, "rows", { value: Array.from(table.rows) });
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
