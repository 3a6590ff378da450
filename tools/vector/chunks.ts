import { inProcessIfLarge } from "../../core/kit/offload.ts";
import { languageOf, outline, PARSING_SIZES } from "../../core/kit/syntax.ts";
import type { ToolContext } from "../../core/kit/tool.ts";

/** About what fits the default model's window. */
export const MAX_CHUNK_LENGTH = 1000;
const MAX_TITLE_LENGTH = 200;

export interface Chunk {
  start_line: number;
  end_line: number;
  /** The symbol, or the headings, that it lies under. */
  title: string;
  content: string;
}

const chunking = inProcessIfLarge("tools/vector/chunking.entry.ts", { chunksOf }, PARSING_SIZES);

/** `chunksOf` for a text that may be code, and too large to parse in this thread. */
export async function chunksOfSource(
  context: ToolContext,
  text: string,
  name: string,
  isDocument = false,
): Promise<Chunk[]> {
  return languageOf(name, text)
    ? await chunking.chunksOf(context, text, name, isDocument)
    : chunksOf(text, name, isDocument);
}

/** Cuts text at its symbols or headings, and longer parts at blank lines, then lines, then spaces. */
export function chunksOf(text: string, name: string, isDocument = false): Chunk[] {
  text = withoutBase64(text);
  const lines = text.split(/\r?\n/);
  const titles = symbolTitles(text, name, lines) ??
    (isDocument || /\.(md|mdx|markdown|rst)$/i.test(name) ? headingTitles(lines) : []);
  const chunks: Chunk[] = [];
  for (let start = 0; start < lines.length;) {
    if (!lines[start].trim()) {
      start++;
      continue;
    }
    const end = endOfChunk(lines, titles, start);
    const title = (titles[start] ?? "").slice(0, MAX_TITLE_LENGTH).toWellFormed();
    for (const content of piecesOf(lines.slice(start, end).join("\n"))) {
      chunks.push({ start_line: start + 1, end_line: end, title, content });
    }
    start = end;
  }
  return chunks;
}

/** An embedded image or font means nothing to a search, and would fill hundreds of chunks. Lines keep their numbers. */
function withoutBase64(text: string): string {
  return text.replace(/(?<=;base64,)[A-Za-z\d+/=]{64}[A-Za-z\d+/=]*/g, "…");
}

function endOfChunk(lines: string[], titles: string[], start: number): number {
  let end = start + 1;
  let lastBlank = 0;
  for (let length = lines[start].length; end < lines.length && titles[end] === titles[start]; end++) {
    if (!lines[end].trim() && length > MAX_CHUNK_LENGTH / 3) lastBlank = end;
    if ((length += lines[end].length + 1) > MAX_CHUNK_LENGTH) {
      end = lastBlank || end;
      break;
    }
  }
  while (!lines[end - 1].trim()) end--;
  return end;
}

function* piecesOf(text: string): Generator<string> {
  for (let start = 0, end; start < text.length; start = end) {
    end = start + MAX_CHUNK_LENGTH;
    if (end < text.length) {
      const space = text.slice(start, end).lastIndexOf(" ") + 1;
      end = space > MAX_CHUNK_LENGTH / 2 ? start + space : end - Number(text.codePointAt(end - 1)! > 0xffff);
    }
    if (text.slice(start, end).trim()) yield text.slice(start, end);
  }
}

/** Each line's symbol. One that fits a chunk stays whole, and a larger one is cut at its members. */
function symbolTitles(text: string, name: string, lines: string[]): string[] | undefined {
  const symbols = outline(text, name);
  if (!symbols) return undefined;
  const titles = new Array<string>(lines.length).fill("");
  let wholeUntil = 0;
  for (const { qualifiedName, start, end, startLine, endLine } of symbols) {
    if (end <= wholeUntil) continue;
    // One-line declarations say little alone, so they stay with their neighbours.
    if (endLine > startLine) titles.fill(qualifiedName, startLine - 1, endLine);
    if (end - start <= MAX_CHUNK_LENGTH) wholeUntil = end;
  }
  return titles;
}

/** Each line's headings, outermost first. */
function headingTitles(lines: string[]): string[] {
  const headings: string[] = [];
  let title = "";
  let fence: string | undefined;
  return lines.map((line, index) => {
    const marker = /^ {0,3}(`{3,}|~{3,})/.exec(line)?.[1];
    if (marker && (!fence || marker.startsWith(fence))) fence = fence ? undefined : marker;
    const hashes = /^ {0,3}(#{1,6})[ \t]/.exec(line);
    const underline = line.trim() && !lines[index - 1]?.trim() && /^(={3,}|-{3,})\s*$/.exec(lines[index + 1] ?? "");
    const level = hashes?.[1].length ?? (underline ? (underline[1][0] === "=" ? 1 : 2) : 0);
    if (level && !fence && !marker) {
      headings.length = level;
      headings[level - 1] = line.slice(hashes?.[0].length).trim();
      title = headings.filter(Boolean).join(" > ");
    }
    return title;
  });
}
