import { gfm } from "@joplin/turndown-plugin-gfm";
import TurndownService from "turndown";

const UNREAD = ["head", "title", "script", "style", "noscript", "template", "svg", "iframe"];

interface Element {
  getAttribute(name: string): string | null;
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
  return service.turndown(html);
}
