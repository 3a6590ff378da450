import * as z from "zod";
import type { Lines, Span } from "../../core/kit/syntax.ts";
import { ToolError } from "../../core/kit/tool.ts";
import { offsetOfPlace } from "../lsp/target.ts";

const MAX_LISTED = 20;

export const selectionInput = {
  text: z.string().min(1).max(100_000).optional().describe(
    "The exact code. It must occur once, in the given lines if any.",
  ),
  line: z.int().min(1).optional().describe("The first line."),
  column: z.int().min(1).optional().describe("The first character, from 1. Without it, whole lines are taken."),
  end_line: z.int().min(1).optional().describe("The last line, if it is not the first."),
  end_column: z.int().min(1).optional().describe("The column just past the last character."),
};

export type Selection = z.output<z.ZodObject<typeof selectionInput>>;

/** The whole file when nothing narrows it. A line and a column alone are a point. */
export function selectedSpan(lines: Lines, { text, line, column, end_line, end_column }: Selection): Span {
  if (line === undefined && (column ?? end_line ?? end_column)) throw new ToolError("invalid_input", "Give line too.");
  const span = { start: 0, end: lines.text.length };
  if (line !== undefined) {
    const last = end_line ?? line;
    span.start = offsetOfPlace(lines, line, column);
    span.end = offsetOfPlace(lines, last, end_column);
    if (!end_column) span.end = column && !end_line && !text ? span.start : lines.endOf(last - 1);
  }
  if (span.end < span.start) throw new ToolError("invalid_position", "The selection ends before it starts.");
  if (text !== undefined) return spanOfText(lines, span, text);
  const selected = lines.text.slice(span.start, span.end);
  const start = span.end - selected.trimStart().length;
  return { start, end: start + selected.trim().length };
}

function spanOfText(lines: Lines, { start, end }: Span, text: string): Span {
  const within = lines.text.slice(start, end);
  // A line break matches either ending. A regex would do that, but cannot be as long as the text may.
  const [flat, wanted] = [within, text.trim()].map((it) => it.replaceAll("\r\n", "\n"));
  const restored = (offset: number): number => {
    for (let at = -1; (at = within.indexOf("\r\n", at + 1)) >= 0 && at < offset;) offset++;
    return start + offset;
  };
  const found: Span[] = [];
  for (let at = 0; found.length < MAX_LISTED && (at = flat.indexOf(wanted, at)) >= 0; at += wanted.length) {
    found.push({ start: restored(at), end: restored(at + wanted.length) });
  }
  if (found.length === 1) return found[0];
  if (!found.length) throw new ToolError("no_match", "That text is not there. Copy it exactly, or give lines.");
  const places = found.map((it) => lines.placeOf(it.start)).map(({ line, column }) => `${line}:${column}`);
  throw new ToolError("ambiguous_match", `That text occurs at ${places.join(", ")}. Add line, or give columns.`);
}
