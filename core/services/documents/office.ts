import { Buffer } from "node:buffer";
import { strFromU8, unzipSync } from "fflate";
import { ToolError } from "../../base/error.ts";
import type { DocumentJob, DocumentText } from "./document.ts";
import { isCompoundFile } from "./kind.ts";

const MAX_XML_BYTES = 256 * 1024 * 1024;
const EXCEL_EPOCH = Date.UTC(1899, 11, 30);
const DAY_MS = 86_400_000;
/** A cell with an error, or a formula whose result was never stored. The parser gives both as empty. */
const VALUELESS_CELL = /<c r="(\w+)"(?:[^>]* t="e"|[^>]*><f\b[^>]*(?:\/>|>[^<]*<\/f>)(?:<v ?\/>|<v><\/v>)?<\/c>)/g;

export async function readDocx({ name }: DocumentJob, bytes: Uint8Array): Promise<DocumentText> {
  const names = archiveNames(name, bytes);
  // mammoth 1.13 assigns to `__proto__`, which Deno does not have.
  const [{ default: mammoth }, { htmlToMarkdown }] = await Promise.all([
    import("mammoth"),
    import("../../syntax/markdown.ts"),
  ]);
  let images = 0;
  const convertImage = mammoth.images.imgElement(() => (images++, Promise.resolve({ src: "" })));
  const styleMap = ["comment-reference => sup", "p[style-name='Title'] => h1:fresh"];
  const { value } = await mammoth.convertToHtml({ buffer: Buffer.from(bytes.buffer) }, { convertImage, styleMap });
  const text = htmlToMarkdown(value);
  const notes = [
    ...text ? [] : ["This document has no text"],
    ...images ? [`Images are not shown (${images})`] : [],
    ...names.some((it) => /^word\/(header|footer)\d*\.xml$/.test(it)) ? ["Headers and footers are not shown"] : [],
  ];
  return { kind: "docx", parts: [{ number: 1, text }], total: 1, unread: [], notes };
}

export async function readXlsx({ name, sheet }: DocumentJob, bytes: Uint8Array<ArrayBuffer>): Promise<DocumentText> {
  archiveNames(name, bytes);
  const { default: readWorkbook } = await import("read-excel-file/node");
  const sheets = await readWorkbook(Buffer.from(bytes.buffer), { trim: false, parseNumber: shortestNumber });
  const names = sheets.map(({ sheet }) => sheet);
  const chosen = sheet === undefined ? undefined : names.indexOf(sheet) + 1 || Number(sheet);
  if (chosen !== undefined && names[chosen - 1] === undefined) {
    throw new ToolError("not_found", `${name} has no sheet ${sheet}. Its sheets are ${JSON.stringify(names)}.`);
  }
  const parts = sheets.map(({ sheet: name, data }, index) => ({ number: index + 1, name, data }))
    .filter(({ number }) => number === (chosen ?? number))
    .map(({ data, ...part }) => ({ ...part, text: (data ?? []).map((row) => row.map(csvField).join(",")).join("\n") }));
  // The parser gives no data for a sheet that is only a chart.
  const charts = sheets.filter(({ data }) => !data).map(({ sheet }) => sheet);
  const valueless = countValueless(bytes);
  const notes = [
    ...names.length > 1 ? [`Sheets: ${JSON.stringify(names)}`] : [],
    ...charts.length ? [`Charts are not shown: ${JSON.stringify(charts)}`] : [],
    ...valueless ? [`Cells with an error, or a formula that was never computed, are empty here (${valueless})`] : [],
  ];
  return { kind: "xlsx", parts, total: names.length, unread: [], notes };
}

/** Refuses at once an archive that admits to being too large. One that lies runs into the limit on memory. */
function archiveNames(name: string, bytes: Uint8Array): string[] {
  if (isCompoundFile(bytes)) {
    throw new ToolError("unsupported", `${name} needs a password, or is in the old format. Save a plain copy.`);
  }
  const names: string[] = [];
  let size = 0;
  unzipSync(bytes, {
    filter: (file) => {
      names.push(file.name);
      if (/\.(xml|rels)$/.test(file.name)) size += file.originalSize;
      return false;
    },
  });
  if (size <= MAX_XML_BYTES) return names;
  throw new ToolError("file_too_large", `${name} unpacks to ${size} bytes. The limit is ${MAX_XML_BYTES}.`);
}

function countValueless(bytes: Uint8Array): number {
  const sheets = unzipSync(bytes, { filter: ({ name }) => /^xl\/worksheets\/[^/]+\.xml$/.test(name) });
  return Object.values(sheets).reduce((count, xml) => count + (strFromU8(xml).match(VALUELESS_CELL)?.length ?? 0), 0);
}

/** Excel stores 0.1 as 0.10000000000000001. An integer stays as it is, however long. */
function shortestNumber(stored: string): string {
  return /^-?\d+$/.test(stored) ? stored : String(Number(stored));
}

/** As Excel's formula bar has it. The parser rounds down, and knows nothing of times of day or of Excel's 1900-02-29. */
function dateText(parsed: number): string {
  const time = (parsed + 1) % 1000 === 0 ? parsed + 1 : parsed;
  const days = (time - EXCEL_EPOCH) / DAY_MS;
  const text = new Date(days >= 1 && days < 60 ? time + DAY_MS : time).toISOString().replace(/(\.000)?Z$/, "");
  return days >= 0 && days < 1 ? text.slice(11) : text.replace(/T00:00:00$/, "");
}

function csvField(value: unknown): string {
  if (value instanceof Date) return dateText(value.getTime());
  const text = typeof value === "boolean" ? String(value).toUpperCase() : String(value ?? "");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
