import { checkSelection, documentKind } from "../../core/kit/documents.ts";
import { binaryFileError, detectEncoding, SeenFiles } from "../../core/kit/files.ts";
import { linesThatFit, type ToolContext, ToolError, type ToolResult, type ToolReturn } from "../../core/kit/tool.ts";
import { LineFile, readHead } from "./line_file.ts";
import { DEFAULT_LINES, fitLines, numberLines, pageBytes } from "./page.ts";
import type { ReadInput } from "./read.ts";
import { imageType, readImage } from "./read_image.ts";

/** Lines further from the start than this are numbered from the end, since counting them would take too long. */
const COUNTED_BYTES = 2 * 1024 * 1024 * 1024;

interface Start {
  position: number;
  /** Negative when it counts from the end. */
  line: number;
}

export async function readPage(context: ToolContext, input: ReadInput): Promise<ToolReturn> {
  const { files, caller, signal } = context;
  using file = files.open(input.path);
  const info = file.statSync();
  const settling = files.settle(info);
  if (settling) return await settling.then(() => readPage(context, input));
  const { head, size } = readHead(file, info.size);
  const kind = documentKind(head, input.path);
  checkSelection(input.path, kind, input);
  // With an encoding, the caller wants the file's own text, which a plain PDF has.
  if (kind && input.encoding === undefined) {
    return await (await import("./read_document.ts")).readDocumentPage(context, input);
  }
  if (imageType(head) && !caller.output) return await readImage(input.path, head, size);
  const encoding = await detectEncoding(head, input.encoding, head.length === size);
  if (!encoding) throw binaryFileError(input.path);
  const lines = new LineFile(file, head, size, encoding, signal);
  const start = await findStart(lines, input, !caller.output || caller.flags?.number === true);
  if (input.encoding === undefined) await lines.detectAgainAt(start.position);
  if (caller.output) return await print(context, lines, start, input);
  const sha256 = lines.isWhole ? await context.files.sha256(head) : null;
  SeenFiles.of(context.runtime).set(files.resolve(input.path), sha256 ?? info);
  return await page(context, lines, start, input, sha256);
}

async function findStart(lines: LineFile, { path, offset }: ReadInput, numbered: boolean): Promise<Start> {
  const { bom } = lines.encoding;
  // Callers that count from 0 mean the first line too.
  offset ||= 1;
  if (offset < 0) {
    const { position, passed } = await lines.backward(-offset);
    const counted = numbered && position <= COUNTED_BYTES;
    return { position, line: counted ? (await lines.forward(bom, Infinity, position)).passed + 1 : -passed };
  }
  const { position } = await lines.forward(bom, offset - 1);
  if (offset === 1 || position < lines.size) return { position, line: offset };
  // One past the end is how a reader of a growing file asks whether there is more.
  const total = await lines.countLines();
  if (offset === total + 1) return { position, line: offset };
  throw new ToolError("offset_out_of_range", `${path} has ${total} lines, so there is no line ${offset}.`);
}

/** The command line gets every line that it asked for, and as the file's own bytes where it can. */
async function print(
  context: ToolContext,
  lines: LineFile,
  start: Start,
  input: ReadInput,
): Promise<string> {
  const { caller, signal } = context;
  const write = (bytes: Uint8Array): Promise<void> | undefined => {
    caller.output!("stdout", bytes);
    signal.throwIfAborted();
    return context.drain();
  };
  const end = input.limit === undefined ? lines.size : (await lines.forward(start.position, input.limit)).position;
  const { name, bom } = lines.encoding;
  if (!caller.flags?.number && !input.column && !input.encoding && !name.startsWith("utf-16")) {
    for await (const chunk of lines.bytes(start.position === bom ? 0 : start.position, end)) await write(chunk.slice());
    return "";
  }
  const terminator = lines.ending.at(-1)!;
  let [line, atLineStart] = [start.line, true];
  for await (const piece of fromColumn(lines, start, input, end)) {
    const parts = piece.split(terminator === "\n" ? /(?<=\n)/ : /(?<=\r)/).filter(Boolean).map((part) => {
      const label = atLineStart && caller.flags?.number ? `${String(line++).padStart(6)}\t` : "";
      atLineStart = part.endsWith(terminator);
      return label + part;
    });
    await write(new TextEncoder().encode(parts.join("")));
  }
  return "";
}

async function* fromColumn(
  lines: LineFile,
  start: Start,
  { column = 1 }: ReadInput,
  end?: number,
): AsyncGenerator<string> {
  let skip = column - 1;
  for await (const piece of lines.text(start.position, end)) {
    if (piece.slice(0, skip).includes(lines.ending.at(-1)!)) break;
    if (skip <= piece.length) yield piece.slice(piece.codePointAt(skip - 1)! > 0xffff ? skip - 1 : skip);
    skip = Math.max(0, skip - piece.length);
  }
  if (skip > 0) throw new ToolError("offset_out_of_range", `Line ${start.line} ends before column ${column}.`);
}

async function page(
  context: ToolContext,
  lines: LineFile,
  start: Start,
  input: ReadInput,
  sha256: string | null,
): Promise<ToolResult> {
  const room = pageBytes(context);
  const short = input.column === undefined ? lines.shortText(start.position) : undefined;
  let text = short ?? "";
  if (short === undefined) {
    for await (const piece of fromColumn(lines, start, input)) if ((text += piece).length > room) break;
  }
  const limit = linesThatFit(context.scope, input.limit ?? DEFAULT_LINES);
  const { shown, length, cut } = fitLines(text, lines.ending.at(-1)!, limit, room);
  const truncated = length < text.length;
  const end_line = start.line + shown.length - 1;
  const next_offset = !truncated ? null : cut ? end_line : end_line + 1;
  const next_column = cut ? (input.column ?? 1) + length : undefined;
  const total_lines = !truncated && end_line >= 0 ? end_line : lines.isWhole ? await lines.countLines() : null;
  const { name: encoding } = lines.encoding;
  const facts = [
    shown.length === 0
      ? total_lines ? `No more lines after line ${total_lines}` : "The file is empty"
      : `Lines ${start.line}-${end_line} of ${total_lines ?? `a file of ${lines.size} bytes`}`,
    ...cut
      ? [`The line goes on: use offset ${next_offset} and column ${next_column}, or offset ${end_line + 1} to skip it`]
      : truncated
      ? [`More follows: use offset ${next_offset}`]
      : [],
    ...encoding === "utf-8" ? [] : [`Read as ${encoding}`],
    ...lines.ending === "\r\n" ? ["CRLF line endings"] : [],
    .../\.ipynb$/i.test(input.path) ? ["This is a notebook's JSON: jupyter_read gives its cells and outputs"] : [],
    ...sha256 ? [`sha256 ${sha256}`] : [],
  ];
  const numbered = numberLines(shown, start.line);
  const content = text.slice(0, length);
  const position = { start_line: start.line, end_line, total_lines, next_offset, next_column, truncated };
  return { text: `${numbered}[${facts.join(". ")}]`, data: { content, sha256, ...position, encoding } };
}
