import { passedOn, ToolError } from "../../base/error.ts";
import { assetPath } from "../../os/assets.ts";
import { entryCommand } from "../../os/self.ts";
import type { ServiceContext } from "../context.ts";
import { PDF_CHARACTER_MAPS } from "./asset.ts";
import { type DocumentKind, documentKind, MAX_DOCUMENT_BYTES, MAX_MEMORY_BYTES } from "./kind.ts";

/** Which part of a document to read. All of it by default. */
export interface DocumentSelection {
  /** A PDF's pages, such as `3`, `2-5,9` or `12-`. */
  pages?: string;
  /** A workbook's sheet, by name or by number. */
  sheet?: string;
  /** A PDF is read no further than the page that brings its text past this many lines. */
  maxLines?: number;
}

/** A PDF's page, a workbook's sheet as CSV, or a whole DOCX as Markdown. */
export interface DocumentPart {
  /** From 1. */
  number: number;
  /** A sheet's. */
  name?: string;
  text: string;
}

/** The text of a document. */
export interface DocumentText {
  kind: DocumentKind;
  parts: DocumentPart[];
  /** How many pages or sheets the whole document has. */
  total: number;
  /** The pages that were asked for and not reached, because of `maxLines`. */
  unread: number[];
  /** Sentences about what the text leaves out. */
  notes: string[];
}

/** What the parser's process is asked. The document's bytes are its input. */
export interface DocumentJob extends DocumentSelection {
  kind: DocumentKind;
  name: string;
  characterMaps: string;
}

/**
 * The text of a PDF, DOCX or XLSX, given its path or its bytes. The parser runs in a process that ends with the call.
 * `name` is what errors call the document, and with a ZIP archive its ending tells the kind.
 */
export async function readDocument(
  { files, processes }: Pick<ServiceContext, "files" | "processes">,
  source: string | Uint8Array,
  { name = typeof source === "string" ? source : "The document", ...selection }: DocumentSelection & { name?: string } =
    {},
): Promise<DocumentText> {
  const input = typeof source === "string" ? await files.readLarge(source, MAX_DOCUMENT_BYTES) : source;
  if (input.length > MAX_DOCUMENT_BYTES) {
    throw new ToolError("file_too_large", `${name} has ${input.length} bytes. The limit is ${MAX_DOCUMENT_BYTES}.`);
  }
  const kind = documentKind(input, name);
  if (!kind) throw new ToolError("binary_file", `${name} is not a PDF, DOCX or XLSX file.`);
  checkSelection(name, kind, selection);
  const job: DocumentJob = { ...selection, kind, name, characterMaps: assetPath(PDF_CHARACTER_MAPS) };
  const command = entryCommand("core/services/documents/documents.entry.ts", [JSON.stringify(job)]);
  const { exitCode, stdout, stderr } = await processes.run({ ...command, trusted: true, input });
  if (exitCode > 128) {
    const way = kind === "pdf" ? "Ask for fewer pages." : "Split it, or convert it with another program.";
    throw new ToolError("file_too_large", `Reading ${name} takes over ${MAX_MEMORY_BYTES >> 20} MB of memory. ${way}`);
  }
  if (exitCode !== 0) throw new ToolError("internal_error", `The parser failed on ${name}: ${stderr.trim()}`);
  const answer = JSON.parse(new TextDecoder().decode(stdout));
  if (answer.error) throw passedOn(answer.error);
  return answer;
}

/** Refuses `pages` and `sheet` where they would be ignored. */
export function checkSelection(name: string, kind: DocumentKind | undefined, selection: DocumentSelection): void {
  if (selection.pages !== undefined && kind !== "pdf") {
    throw new ToolError("invalid_input", `pages is for a PDF, which ${name} is not. Use offset and limit.`);
  }
  if (selection.sheet !== undefined && kind !== "xlsx") {
    throw new ToolError("invalid_input", `sheet is for an XLSX workbook, which ${name} is not.`);
  }
}

/** A part's lines under its heading. */
export function partText(kind: DocumentKind, { number, name, text }: DocumentPart): string {
  const heading = { pdf: `--- Page ${number} ---\n`, xlsx: `--- Sheet ${number}: ${name} ---\n`, docx: "" }[kind];
  return heading + (text && `${text}\n`);
}

/** All that was read, as one text with a heading for each page or sheet. */
export function documentText({ kind, parts }: DocumentText): string {
  return parts.map((part) => partText(kind, part)).join("");
}
