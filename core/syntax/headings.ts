import MarkdownIt from "markdown-it";
import { Lines } from "./lines.ts";
import { dotted } from "./lookup.ts";
import type { CodeSymbol } from "./outline.ts";

const FRONT_MATTER = /^(---|\+\+\+)[ \t]*\r?\n[^]*?\n\1[ \t]*(?=\r?\n|$)/;
const MAX_TITLE = 200;

const parser = new MarkdownIt({ html: true }).disable(["inline", "text_join"]);

/** The sections of a Markdown text as symbols. Each runs to the next heading of its level or above. */
export function headingsOf(text: string): CodeSymbol[] {
  const lines = new Lines(text);
  const tokens = parser.parse(text.replace(FRONT_MATTER, (all) => all.replace(/[^\r\n]/g, "")), {});
  const symbols: CodeSymbol[] = [];
  const open: { rank: number; symbol: CodeSymbol }[] = [];
  const close = (rank: number, before: number): void => {
    let end = before;
    while (end > 0 && /\s/.test(text[end - 1])) end--;
    while (open.length && open.at(-1)!.rank >= rank) {
      Object.assign(open.pop()!.symbol, { end, endLine: lines.lineAt(end) + 1 });
    }
  };
  for (const [index, { type, level, tag, map }] of tokens.entries()) {
    // A heading in a quote or a list starts no section.
    if (type !== "heading_open" || level > 0) continue;
    const [rank, start] = [Number(tag[1]), lines.startOf(map![0])];
    close(rank, start);
    const title: string = tokens[index + 1].content.replace(/\s+/g, " ").slice(0, MAX_TITLE).toWellFormed();
    const name = title.replaceAll("`", "");
    const symbol: CodeSymbol = {
      name,
      qualifiedName: [open.at(-1)?.symbol.qualifiedName, dotted(name)].filter(Boolean).join("."),
      kind: "heading",
      signature: `${"#".repeat(rank)} ${title}`,
      depth: open.length,
      startLine: map![0] + 1,
      endLine: map![1],
      start,
      decoratorsStart: start,
      codeStart: start,
      nameStart: start + Math.max(0, lines.textOf(map![0]).indexOf(name)),
      end: start,
      shared: false,
    };
    symbols.push(symbol);
    open.push({ rank, symbol });
  }
  close(0, text.length);
  return symbols;
}
