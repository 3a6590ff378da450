import { decode, isMostlyUtf8 } from "../../core/kit/files.ts";
import { concatBytes } from "../../core/kit/system.ts";
import { characterStart, settlesWithin } from "../../core/kit/tool.ts";
import { type FileTree, withoutDot } from "../../core/kit/tree.ts";
import { type Page, printable } from "./page.ts";

/** A longer line is shown as a window of this many bytes, which starts shortly before the match. */
const WINDOW_BYTES = 500;
const LEAD_BYTES = 150;
/** Keeps one command line well within what the system takes. */
const BATCH_LENGTH = 60_000;
const EXIT_MS = 20;
const [MATCH_START, MATCH_END] = ["\x02", "\x03"];
/** Has ripgrep put a mark on each side of a match, for a page that is to be coloured. */
export const MARK_MATCHES = `--replace=${MATCH_START}\${0}${MATCH_END}`;

export interface FileCount {
  name: string;
  count: number;
}

export interface Match {
  path: string;
  line: number;
  column: number;
  text: string;
  /** The text is only a window on its line. */
  line_truncated?: true;
  before?: string[];
  after?: string[];
}

/** One line that ripgrep printed. Context has no column. */
interface Printed extends Pick<Match, "line" | "text" | "line_truncated"> {
  name: string;
  column?: number;
}

/** Reads the matching lines of the files that the page covers. */
export async function fillPage(
  page: Page<Match>,
  tree: FileTree,
  counts: readonly FileCount[],
  flags: string[],
  { context = 0, multiline }: { context?: number; multiline?: boolean },
): Promise<void> {
  let [next, skip] = [0, page.offset];
  for (; !multiline && next < counts.length && counts[next].count <= skip; next++) skip -= counts[next].count;
  const format = ["--threads=1", "--line-number", "--column", "--no-heading", "--no-context-separator", "--text"];
  while (next < counts.length) {
    const names: string[] = [];
    // One match more than the page takes shows whether it is the last.
    let [needed, length] = [skip + page.limit + 1 - page.items.length, 0];
    for (; next < counts.length && needed > 0 && length < BATCH_LENGTH; next++) {
      names.push(counts[next].name);
      needed -= counts[next].count;
      length += counts[next].name.length + 16;
    }
    const printed = printedLines(tree, [...flags, ...format, `--context=${context}`], names);
    for await (const match of withContext(printed, tree, context)) {
      if (skip > 0) skip--;
      else if (!page.add(match, JSON.stringify(match) + match.path.repeat(2 * context))) return;
    }
  }
}

/** In the form of `grep -n`, with each line once. */
export function showMatches(matches: readonly Match[], context = 0, colour = false): string[] {
  const shown: string[] = [];
  let last = { path: "", line: 0 };
  for (const [index, { path, line, text, before = [], after = [] }] of matches.entries()) {
    const following = matches[index + 1]?.path === path ? matches[index + 1].line : Infinity;
    for (const [at, content] of [...before, text, ...after].entries()) {
      const number = line - before.length + at;
      if ((last.path === path && number <= last.line) || number >= following) continue;
      if (context > 0 && shown.length > 0 && (last.path !== path || number > last.line + 1)) shown.push("--");
      const fields = [printable(path), String(number), content];
      shown.push((colour ? coloured(fields) : fields).join(number === line ? ":" : "-"));
      last = { path, line: number };
    }
  }
  return shown;
}

/** In ripgrep's colours. A window on a long line may end inside a match, and a match may span lines. */
function coloured([path, number, text]: string[]): string[] {
  const [start, end] = ["\x1b[1;31m", "\x1b[0m"];
  const isInside = text.includes(MATCH_END) && !text.split(MATCH_END)[0].includes(MATCH_START);
  const marked = text.replaceAll(MATCH_START, start).replaceAll(MATCH_END, end);
  return [`\x1b[35m${path}${end}`, `\x1b[32m${number}${end}`, (isInside ? start : "") + marked + end];
}

/** Gives each match once the lines after it have come. */
async function* withContext(lines: AsyncIterable<Printed>, tree: FileTree, context: number): AsyncGenerator<Match> {
  let recent: Printed[] = [];
  const open: Match[] = [];
  for await (const printed of lines) {
    const { name, line, column, text, line_truncated } = printed;
    if (recent.at(-1)?.name !== name || recent.at(-1)?.line !== line - 1) {
      recent = [];
      yield* open.splice(0);
    }
    for (const match of open) match.after!.push(text);
    if (column !== undefined) {
      const around = context > 0 ? { before: recent.map((it) => it.text), after: [] } : {};
      open.push({
        path: tree.context.files.display(tree.realPath(name)),
        line,
        column,
        text,
        line_truncated,
        ...around,
      });
    }
    if (recent.push(printed) > context) recent.shift();
    while (open.length > 0 && (open[0].after?.length ?? 0) >= context) yield open.shift()!;
  }
  yield* open;
}

async function* printedLines(tree: FileTree, flags: string[], names: string[]): AsyncGenerator<Printed> {
  const child = await tree.start(flags, names);
  const stderr = new Response(child.stderr).text();
  let finished = false;
  try {
    // A name ends with a NUL and the rest with a newline, and each may hold the other.
    let [pieces, name]: [Uint8Array[], string | undefined] = [[], undefined];
    for await (const chunk of child.stdout) {
      let start = 0;
      for (let end; (end = chunk.indexOf(name === undefined ? 0 : 10, start)) !== -1; start = end + 1) {
        const field = pieces.length === 0
          ? chunk.subarray(start, end)
          : concatBytes([...pieces, chunk.subarray(start, end)]);
        pieces = [];
        if (name !== undefined) yield parseLine(name, field);
        name = name === undefined ? withoutDot(decode(field, "utf-8")) : undefined;
      }
      if (start < chunk.length) pieces.push(chunk.subarray(start));
    }
    finished = true;
  } finally {
    // With its output closed it ends by itself, unless it is deep in a large file.
    if (!finished && !await settlesWithin(child.exitCode, EXIT_MS)) await child.stop();
  }
  const exitCode = await child.exitCode;
  tree.context.signal.throwIfAborted();
  tree.judge(exitCode, await stderr);
}

function parseLine(name: string, field: Uint8Array): Printed {
  const [label, line, byteColumn] = /^(\d+)(?:-|:(\d+):)/.exec(String.fromCharCode(...field.subarray(0, 44)))!;
  const bytes = field.subarray(label.length, field.at(-1) === 13 ? -1 : undefined);
  const matchStart = Number(byteColumn ?? 1) - 1;
  const cut = bytes.length > WINDOW_BYTES;
  const start = cut ? characterStart(bytes, Math.max(0, matchStart - LEAD_BYTES), -1) : 0;
  const end = cut ? characterStart(bytes, Math.min(bytes.length, start + WINDOW_BYTES), 1) : bytes.length;
  const window = bytes.subarray(start, end);
  const encoding = isMostlyUtf8(window, true) ? "utf-8" : "windows-1252";
  return {
    name,
    line: Number(line),
    column: byteColumn === undefined ? undefined : decode(bytes.subarray(0, matchStart), encoding).length + 1,
    text: (start > 0 ? "…" : "") + decode(window, encoding) + (end < bytes.length ? "…" : ""),
    line_truncated: end - start < bytes.length || undefined,
  };
}
