import { type DocumentText, formatPages, partText, readDocument } from "../../core/kit/documents.ts";
import { splitLines } from "../../core/kit/files.ts";
import { linesThatFit, type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { DEFAULT_LINES, fitLines, numberLines, pageBytes, replySize } from "./page.ts";
import type { ReadInput } from "./read.ts";

/** A page of a document's text. `offset` and `limit` count the lines of the pages or sheets that were asked for. */
export async function readDocumentPage(context: ToolContext, input: ReadInput): Promise<ToolResult> {
  const { path, pages, sheet, column = 1 } = input;
  const { output, flags } = context.caller;
  const [offset, limit] = [input.offset || 1, input.limit ?? (output ? Infinity : DEFAULT_LINES)];
  const maxLines = offset > 0 && limit < Infinity ? offset + limit : undefined;
  const document = await readDocument(context, path, { pages, sheet, maxLines });
  const parts = document.parts.map((part) => splitLines(partText(document.kind, part)));
  const lines = parts.flat();
  if (offset > lines.length + 1) {
    throw new ToolError("offset_out_of_range", `${path} has ${lines.length} lines, so there is no line ${offset}.`);
  }
  const first = offset < 0 ? Math.max(0, lines.length + offset) : offset - 1;
  const wanted = lines.slice(first, first + limit);
  if (column > (wanted[0]?.length ?? 1)) {
    throw new ToolError("offset_out_of_range", `Line ${first + 1} ends before column ${column}.`);
  }
  const text = wanted.join("").slice(column - 1);
  if (output) {
    document.notes.forEach((note) => context.info(`${note}.`));
    return { text: flags?.number ? numberLines(splitLines(text), first + 1) : text, data: { content: text } };
  }
  const notes = document.notes.map((note) => note.length > 1000 ? `${note.slice(0, 1000)}…` : note);
  const { shown, cut } = fitLines(
    text,
    "\n",
    linesThatFit(context.scope, limit),
    pageBytes(context) - replySize(notes.join()),
  );
  const nextPages = cut || input.limit ? undefined : endAtPage(document, parts, first, shown);
  const end_line = first + shown.length;
  const truncated = cut || end_line < lines.length || document.unread.length > 0;
  const next_offset = !truncated ? null : cut ? end_line : end_line + 1;
  const next_column = cut ? column + shown[0].length : undefined;
  const total_lines = document.unread.length ? null : lines.length;
  const way = nextPages ? `pages "${nextPages}"` : `offset ${next_offset}${cut ? ` and column ${next_column}` : ""}`;
  const { kind, total } = document;
  const facts = [
    { pdf: `A PDF with pages 1-${total}`, docx: "A DOCX as Markdown", xlsx: "An XLSX as CSV" }[kind],
    ...shown.length ? [`Lines ${first + 1}-${end_line}${total_lines === null ? "" : ` of ${total_lines}`}`] : [],
    ...truncated ? [`More follows: use ${way}`] : [],
    ...notes,
  ];
  const position = { start_line: first + 1, end_line, total_lines, next_offset, next_column, truncated };
  const counts = { pdf: { total_pages: total, next_pages: nextPages }, docx: {}, xlsx: { total_sheets: total } }[kind];
  return {
    text: `${numberLines(shown, first + 1)}[${facts.join(". ")}]`,
    data: { content: shown.join(""), format: kind, ...position, ...counts },
  };
}

/** Drops the lines of a PDF's page that is shown only in part, and gives the pages to go on with. */
function endAtPage(document: DocumentText, parts: string[][], first: number, shown: string[]): string | undefined {
  if (document.kind !== "pdf") return undefined;
  let [whole, end] = [0, 0];
  while (whole < parts.length && end + parts[whole].length <= first + shown.length) end += parts[whole++].length;
  if (end <= first) return undefined;
  shown.length = end - first;
  return formatPages([...document.parts.slice(whole).map(({ number }) => number), ...document.unread]) || undefined;
}
