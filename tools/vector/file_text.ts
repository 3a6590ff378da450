// What is indexed of a file: its text, or the text inside a document or a notebook.
import { hash } from "node:crypto";
import { documentKind, partText, readDocument } from "../../core/kit/documents.ts";
import { type Files, splitLines, TextFile } from "../../core/kit/files.ts";
import { Pace, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { type Chunk, chunksOf, chunksOfSource } from "./chunks.ts";

export const MAX_SOURCE_BYTES = 4 * 1024 * 1024;
/** Most of such a file is images and fonts, so it may be larger than the text that it holds. */
const MAX_CONTAINER_BYTES = 64 * 1024 * 1024;
const CONTAINER = /\.(ipynb|pdf|doc[xm]|dotx|xls[xm]|xltx)$/i;
const MAX_OUTPUT_LENGTH = 2000;

export function readSource(files: Files, path: string): Uint8Array<ArrayBuffer> {
  return files.readBytes(path, CONTAINER.test(path) ? MAX_CONTAINER_BYTES : MAX_SOURCE_BYTES);
}

/** The first release indexed containers as they are stored. Another digest has them indexed again, as their text. */
export async function digestOf(files: Files, bytes: Uint8Array, name: string, metadata: string): Promise<string> {
  const content = bytes.length > MAX_SOURCE_BYTES ? await files.sha256(bytes) : hash("sha256", bytes);
  return hash("sha256", content + metadata) + (CONTAINER.test(name) ? " text" : "");
}

/** Whether two digests are of the same bytes and metadata, however those were read. */
export function isSameSource(digest: string, other: string): boolean {
  return digest.split(" ")[0] === other.split(" ")[0];
}

/** The file's chunks, or why it has none. */
export async function chunksOfFile(
  context: ToolContext,
  bytes: Uint8Array<ArrayBuffer>,
  name: string,
): Promise<Chunk[] | "binary_file" | "no_text"> {
  if (documentKind(bytes, name)) return await documentChunks(context, bytes, name);
  if (/\.ipynb$/i.test(name)) return await notebookChunks(context, bytes, name);
  const file = await TextFile.from(bytes);
  if (!file) return "binary_file";
  return await chunksOfSource(context, withinLimit([file.text], name)[0], name);
}

/** Lines are counted as `read` counts them, and a chunk stays within its page or sheet. */
async function documentChunks(context: ToolContext, bytes: Uint8Array, name: string): Promise<Chunk[] | "no_text"> {
  const { kind, parts } = await readDocument(context, bytes, { name });
  withinLimit(parts.map(({ text }) => text), name);
  let linesBefore = 0;
  const chunks = parts.flatMap((part) => {
    const heading = { pdf: `Page ${part.number}`, xlsx: `Sheet ${part.name}`, docx: "" }[kind];
    const shift = linesBefore + Number(heading !== "");
    linesBefore += splitLines(partText(kind, part)).length;
    return chunksOf(part.text, "", kind === "docx").map((it) => ({
      ...it,
      start_line: it.start_line + shift,
      end_line: it.end_line + shift,
      title: heading || it.title,
    }));
  });
  return chunks.length ? chunks : "no_text";
}

/** Each cell's source and the text of its outputs. Lines are counted from the top of the cell. */
async function notebookChunks(context: ToolContext, bytes: Uint8Array, name: string): Promise<Chunk[]> {
  const [{ hasSource, isKnownCell, isKnownOutput, joined }, { notebookJobs }, { Renderer }] = await Promise.all([
    import("../jupyter/notebook.ts"),
    import("../jupyter/jobs.ts"),
    import("../jupyter/render.ts"),
  ]);
  const [, ...cells] = await notebookJobs.parse(context, bytes, name, context.signal);
  const texts = await new Pace(context.signal).map(cells, (cell) => {
    const outputs = isKnownCell(cell) ? cell.outputs?.filter(isKnownOutput) ?? [] : [];
    return `${hasSource(cell) ? joined(cell.source) : ""}\n${new Renderer(MAX_OUTPUT_LENGTH).outputs(outputs)}`;
  });
  return withinLimit(texts, name).flatMap((text, index) =>
    chunksOf(text, "", cells[index].cell_type === "markdown").map((it) => ({
      ...it,
      title: [`Cell ${index + 1}`, it.title].filter(Boolean).join(" > "),
    }))
  );
}

function withinLimit(texts: string[], name: string): string[] {
  if (texts.reduce((length, text) => length + text.length, 0) <= MAX_SOURCE_BYTES) return texts;
  throw new ToolError("file_too_large", `${name} has over ${MAX_SOURCE_BYTES} characters of text.`);
}
