import * as z from "zod";
import { encodingName } from "../../core/kit/files.ts";
import { globFilter } from "../../core/kit/glob.ts";
import { defineTool, type ToolContext, type ToolResult } from "../../core/kit/tool.ts";
import { FileTree, withoutDot } from "../../core/kit/tree.ts";
import { includeIgnored, paging } from "./fields.ts";
import { Page, printable } from "./page.ts";
import { type FileCount, fillPage, type Match, showMatches } from "./search_lines.ts";
import { treeNotes } from "./tree_notes.ts";

const DEFAULT_LIMIT = 100;

const input = z.strictObject({
  pattern: z.string().min(1).max(32_768).refine((text) => !text.includes("\0"), "must not hold a NUL")
    .describe("A regular expression."),
  path: z.string().optional().describe("A file or folder. The workspace by default."),
  glob: z.array(z.string()).optional().describe("Only such files, as in *.ts. A leading ! excludes."),
  literal: z.boolean().optional().describe("The pattern is plain text."),
  case_insensitive: z.boolean().optional().describe("Ignore case."),
  multiline: z.boolean().optional().describe("Let a match span lines."),
  context: z.int().min(0).max(100).optional().describe("Lines to show around each match."),
  output_mode: z.enum(["content", "files_with_matches", "count"]).default("content").describe("What to list."),
  encoding: z.string().optional().describe("For files in a legacy encoding."),
  include_ignored: includeIgnored,
  ...paging,
});

type Input = z.output<typeof input>;

/** The `search` tool: search the text of files with ripgrep. */
export const GrepTool = defineTool({
  name: "search",
  description: "Search the text of files with ripgrep. Returns path:line:text in path order, a page at a time. " +
    "Dotfiles are searched, and ignored or binary files only if path names them.",
  effect: "read",
  title: "Search text",
  keywords: "grep, rg, find text, string, word, regex, occurrences, mentions, contains, codebase",
  input,
  cli: {
    positionals: ["pattern", "path"],
    aliases: { i: "case_insensitive", F: "literal", g: "glob", C: "context", U: "multiline" },
    examples: ["hanzo fs search 'TODO|FIXME' src", "hanzo fs search -F 'user.name(' -g '*.ts' -C 2"],
  },
  access: ({ path = "." }) => ({ read: [path] }),
  // A parallel pass counts the matches. The files are then put in order, and only those on the page are read again.
  async call(context, input) {
    const tree = new FileTree(context, { path: input.path, includeIgnored: input.include_ignored });
    const { multiline, flags: matching } = ripgrepPattern(input.pattern, input.literal, input.multiline);
    const flags = [...readingFlags(input, tree), ...matching];
    const found = await countMatches(tree, flags, input.glob ?? []);
    if (input.output_mode !== "content") return listFiles(tree, found, input);
    // A name that is not UTF-8 cannot be opened again, and counting its matches would shift the pages.
    const counts = found.filter(({ name }) => !name.includes("\ufffd") || context.files.stat(tree.realPath(name)));
    tree.incomplete ||= counts.length < found.length;
    const page = new Page<Match>(context, input, DEFAULT_LIMIT);
    await fillPage(page, tree, counts, flags, { context: input.context, multiline });
    // In this mode ripgrep counts matches, and not the lines that they cover.
    const total = multiline ? undefined : counts.reduce((sum, { count }) => sum + count, 0);
    const notes = treeNotes(tree, page, counts.length, input.include_ignored);
    return page.result(showMatches(page.items, input.context), { matches: page.items }, notes, total);
  },
});

function readingFlags({ case_insensitive, encoding }: Input, tree: FileTree<ToolContext>): string[] {
  return [
    "--null",
    "--with-filename",
    ...case_insensitive ? ["--ignore-case"] : [],
    ...encoding === undefined ? [] : [`--encoding=${encodingName(encoding)}`],
    ...tree.file ? ["--text"] : [],
  ];
}

async function countMatches(tree: FileTree<ToolContext>, flags: string[], globs: string[]): Promise<FileCount[]> {
  // ripgrep's own --glob would override .gitignore. A file type does not, and spares it the other files.
  const wanted = tree.file || globs.length === 0 ? undefined : globFilter(globs);
  const byName = globs.length > 0 && globs.every((glob) => /^(\*\*\/)?\*\.(\w+|\{\w+(,\w+)+\})$/.test(glob));
  const types = byName ? [...globs.map((glob) => `--type-add=wanted:${glob.replace("**/", "")}`), "--type=wanted"] : [];
  const printed = await tree.run([...flags, ...types, "--count"]);
  // The NUL sorts first, so whole entries fall in the order of their names.
  return (printed.match(/[^\0]+\0\d+\r?\n/gy) ?? []).sort()
    .map((entry) => {
      const end = entry.lastIndexOf("\0");
      return { name: withoutDot(entry.slice(0, end)), count: Number(entry.slice(end + 1)) };
    })
    .filter(({ name }) =>
      (wanted?.(name, tree.context.files.display(tree.realPath(name))) ?? true) && tree.allows(name)
    );
}

function listFiles(tree: FileTree<ToolContext>, counts: FileCount[], input: Input): ToolResult {
  const page = new Page<{ path: string; count: number }>(tree.context, input, DEFAULT_LIMIT);
  for (const { name, count } of counts.slice(page.offset)) {
    const file = { path: tree.context.files.display(tree.realPath(name)), count };
    if (!page.add(file, JSON.stringify(file))) break;
  }
  const lines = page.items.map(({ path, count }) =>
    printable(path) + (input.output_mode === "count" ? `:${count}` : "")
  );
  return page.result(
    lines,
    { matches: page.items },
    treeNotes(tree, page, counts.length, input.include_ignored),
    counts.length,
  );
}

/** An escape, a class, or a line break. */
const TOKEN = /\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\r?\n/gs;

interface Pattern {
  flags: string[];
  multiline: boolean;
}

/** A pattern that holds a line break could never match one line, so it spans lines, and fits LF and CRLF alike. */
function ripgrepPattern(pattern: string, literal = false, multiline = false): Pattern {
  const source = literal ? pattern.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&") : pattern;
  const regex = source.replace(TOKEN, (token) => /^(\\n|\r?\n)$/.test(token) ? "(?:\\r?\\n)" : token);
  multiline ||= regex !== source;
  // PCRE2 accepts much that is a mistake, so only look-around and back-references may fall back on it.
  const engine = !literal && /\(\?(<?[=!]|>)|\\[1-9Kk]/.test(pattern) ? "auto" : "default";
  return {
    flags: ["--crlf", `--engine=${engine}`, ...multiline ? ["--multiline"] : [], `--regexp=${regex}`],
    multiline,
  };
}
