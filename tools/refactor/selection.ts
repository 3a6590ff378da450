import * as z from "zod";
import type { Lines, Span } from "../../core/kit/syntax.ts";
import { ToolError } from "../../core/kit/tool.ts";
import { offsetOfPlace } from "../lsp/target.ts";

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
  const exact = new RegExp(text.trim().split(/\r?\n/).map((line) => RegExp.escape(line)).join("\\r?\\n"), "g");
  const found = [...lines.text.slice(start, end).matchAll(exact)]
    .map(({ index, 0: match }) => ({ start: start + index, end: start + index + match.length }));
  if (found.length === 1) return found[0];
  if (!found.length) throw new ToolError("no_match", "That text is not there. Copy it exactly, or give lines.");
  const places = found.slice(0, 20).map((it) => lines.placeOf(it.start)).map(({ line, column }) => `${line}:${column}`);
  throw new ToolError("ambiguous_match", `That text occurs at ${places.join(", ")}. Add line, or give columns.`);
}
