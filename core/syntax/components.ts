import { isComponent } from "./languages.ts";
import { anyKind, kindOf, parse } from "./parser.ts";
import type { Span } from "./splice.ts";

/** A `type` that makes the element data, such as JSON-LD. */
const DATA_TYPE = /\stype=["']?(?!module|\w+\/(java|type)script)\w/;

/** What a file's grammar should read: its text, with all but the scripts of a component turned to spaces. */
export function codeOf(path: string, text: string): string {
  if (!isComponent(path)) return text;
  let code = "";
  const blankUntil = (end: number): string => text.slice(code.length, end).replace(/[^\r\n]/g, " ");
  for (const { start, end } of scriptsOf(text)) code += blankUntil(start) + text.slice(start, end);
  return code + blankUntil(text.length);
}

/** Where the scripts of a Vue or Svelte file lie, in order. */
export function scriptsOf(text: string): Span[] {
  const scripts: Span[] = [];
  // Templates are not HTML, and one that the grammar stumbles over could swallow a script. So it gets each by itself.
  for (let next, openings = /<!--|<script(?=[\s>])/g; (next = openings.exec(text));) {
    const closing = next[0] === "<!--" ? "-->" : "</script";
    const end = text.indexOf(closing, next.index);
    if (end === -1) break;
    const opensLine = /(^|[\n>])[ \t]*$/.test(text.slice(Math.max(0, next.index - 200), next.index));
    if (closing === "-->") openings.lastIndex = end;
    if (closing === "-->" || !opensLine) continue;
    const element = parse("html", `${text.slice(next.index, end)}</script>`).find(anyKind(["script_element"]));
    const [tag, content] = element?.children() ?? [];
    if (kindOf(content) !== "raw_text") continue;
    if (!DATA_TYPE.test(tag.text())) scripts.push({ start: next.index + tag.range().end.index, end });
    openings.lastIndex = end;
  }
  return scripts;
}
