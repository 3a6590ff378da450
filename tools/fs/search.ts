import * as z from "zod";
import { encodingName } from "../../core/kit/files.ts";
import { defineTool, type ToolContext, type ToolResult } from "../../core/kit/tool.ts";
import { FileTree } from "../../core/kit/tree.ts";
import { includeIgnored, paging, pattern } from "./fields.ts";
import { Page, printable } from "./page.ts";
import { countMatches, ripgrepPattern } from "./pattern.ts";
import { type FileCount, fillPage, MARK_MATCHES, type Match, showMatches } from "./search_lines.ts";
import { type Skipped, treeNotes } from "./tree_notes.ts";

const DEFAULT_LIMIT = 100;

const input = z.strictObject({
  pattern: pattern.describe("A regular expression."),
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
  keywords: "grep, rg, find text, string, word, regex, occurrences, mentions, contains, codebase, " +
    "search the code, search files, look for, appears, phrase, keyword",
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
    const { found, skipped } = await countMatches(tree, flags, input.glob);
    if (input.output_mode !== "content") return listFiles(tree, found, input, skipped);
    // Counting matches that cannot be shown would shift the pages.
    const counts = found.filter(({ name }) => !tree.skipped.unreadable.has(name));
    const page = new Page<Match>(context, input, DEFAULT_LIMIT);
    const { colour } = context.caller;
    await fillPage(page, tree, counts, colour ? [...flags, MARK_MATCHES] : flags, {
      context: input.context,
      multiline,
    });
    // In this mode ripgrep counts matches, and not the lines that they cover.
    const total = multiline ? undefined : counts.reduce((sum, { count }) => sum + count, 0);
    const notes = treeNotes(skipped, page, counts.length);
    return page.result(showMatches(page.items, input.context, colour), { matches: page.items, skipped }, notes, total);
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

function listFiles(tree: FileTree<ToolContext>, counts: FileCount[], input: Input, skipped?: Skipped): ToolResult {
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
    { matches: page.items, skipped },
    treeNotes(skipped, page, counts.length),
    counts.length,
  );
}
