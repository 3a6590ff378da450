import * as z from "zod";
import { Lines, type Span } from "../../core/kit/syntax.ts";
import { defineTool } from "../../core/kit/tool.ts";
import type { Match } from "./matches.ts";
import { search, searchInput } from "./search.ts";
import { Sources } from "./sources.ts";

interface Hit {
  path: string;
  line: number;
  column: number;
  end_line: number;
  text: string;
  captures: Record<string, string>;
}

const MAX_TEXT = 2000;
const SHOWN_LINES = 4;

/** The `editor_find` tool. */
export const EditorFindTool = defineTool({
  name: "editor_find",
  description: "Search code by its structure, whatever its spacing, and never inside strings or comments. " +
    "Use it for shapes that a regex gets wrong, such as calls with two arguments. Returns each match with its place.",
  effect: "read",
  title: "Search by syntax",
  keywords: "structural, AST, ast-grep, code pattern, shape, arguments, find calls, blocks, statements, " +
    "expressions, loops, construct, matching code",
  input: z.strictObject({
    ...searchInput,
    limit: z.int().min(1).max(1_000_000).default(200).describe("The most matches to return."),
    offset: z.int().min(0).default(0).describe("How many matches to skip."),
  }),
  cli: {
    positionals: ["pattern", "path"],
    aliases: { l: "language", g: "glob" },
    examples: ["hanzo editor find 'console.log($$$ARGS)' src", "hanzo editor find 'if $A == None: $$$' -l python"],
  },
  access: ({ path }) => ({ read: [path] }),
  async call(context, { pattern, limit, offset, ...selection }) {
    const sources = new Sources(context, selection);
    const matches: Hit[] = [];
    const shown: string[] = [];
    let seen = 0;
    const wanted = { extent: "node", most: offset + limit + 1 } as const;
    for await (const { path, text, matches: found } of search(sources, pattern, wanted)) {
      const lines = new Lines(text);
      const hits = found.slice(Math.max(0, offset - seen), offset + limit - seen).map((it) => hitOf(it, path, lines));
      for (const hit of hits) matches.push(hit);
      // Now, while the later files are searched, and joined, which leaves the garbage collector one string to keep.
      if (hits.length) shown.push(hits.map(describe).join("\n"));
      if ((seen += found.length) > offset + limit) break;
    }
    if (seen === 0) await sources.countExcluded();
    const truncated = seen > offset + limit;
    const ending = truncated ? [`[More follow: use offset ${offset + limit}.]`] : matches.length ? [] : ["No matches."];
    return {
      text: [...shown, ...ending, ...sources.notes].join("\n"),
      data: { matches, truncated, ...sources.omissions },
    };
  },
});

function hitOf(match: Match, path: string, lines: Lines): Hit {
  const { line, column } = lines.placeOf(match.start);
  const captures: Hit["captures"] = {};
  for (const name in match.captures) captures[name] = cut(lines.text, match.captures[name]);
  return { path, line, column, end_line: lines.lineAt(match.end) + 1, text: cut(lines.text, match), captures };
}

function cut(text: string, { start, end }: Span): string {
  return end - start > MAX_TEXT ? `${text.slice(start, start + MAX_TEXT).toWellFormed()}…` : text.slice(start, end);
}

function describe({ path, line, column, end_line, text }: Hit): string {
  const shown = end_line === line ? text : text.split(/\r?\n/, SHOWN_LINES).join("\n  ");
  return `${path}:${line}:${column}: ${shown}${end_line - line >= SHOWN_LINES ? `\n  … to line ${end_line}` : ""}`;
}
