import * as z from "zod";
import { globMatcher } from "../../core/kit/glob.ts";
import { defineTool, Pace, type ToolContext } from "../../core/kit/tool.ts";
import { FileTree } from "../../core/kit/tree.ts";
import { includeIgnored, paging } from "./fields.ts";
import { Page, printable } from "./page.ts";
import { countSkipped, type Skipped, treeNotes } from "./tree_notes.ts";

const DEFAULT_LIMIT = 200;

const input = z.strictObject({
  pattern: z.string().describe("Such as src/**/*.{ts,tsx}. Only ** crosses folders."),
  path: z.string().optional().describe("Where it starts. The workspace by default."),
  include_ignored: includeIgnored,
  ...paging,
});

type Input = z.output<typeof input>;

/** The `glob` tool: find files by name. */
export const GlobTool = defineTool({
  name: "glob",
  description: "Find files by name. Returns sorted paths, with dotfiles and without what .gitignore leaves out.",
  effect: "read",
  title: "Find files",
  keywords: "locate, file name, extension, wildcard, where is a file, all files, named, ending, matching, " +
    "files called",
  input,
  cli: {
    positionals: ["pattern", "path"],
    examples: ["hanzo fs glob '**/*.md'", "hanzo fs glob '*.log' build --include-ignored"],
  },
  access: (input) => ({ read: [splitPattern(input).folder] }),
  async call(context, input) {
    const { paths, skipped } = await findMatches(context, input);
    const page = new Page<string>(context, input, DEFAULT_LIMIT);
    paths.values().drop(page.offset).every((path) => page.add(path, path));
    const hint = input.pattern.includes("**") ? "" : " Start the pattern with **/ to look in every folder.";
    const notes = treeNotes(skipped, page, paths.length, hint);
    return page.result(page.items.map(printable), { matches: page.items, skipped }, notes, paths.length);
  },
});

/** The folders that a pattern spells out are named outright, so they are entered even if they are ignored. */
function splitPattern({ pattern, path = "." }: Input): { folder: string; rest: string } {
  const [named] = /^(?:[^*?[\]{}()!\\/]*\/)*/.exec(pattern)!;
  const folder = /^~?\//.test(named) ? named : named === "" ? path : `${path}/${named}`;
  return { folder, rest: pattern.slice(named.length) || (named && "*") };
}

async function findMatches(context: ToolContext, input: Input): Promise<{ paths: string[]; skipped?: Skipped }> {
  const { files, scope } = context;
  const { folder, rest } = splitPattern(input);
  const matches = globMatcher(rest);
  files.folder(input.path ?? ".");
  if (!files.stat(folder)?.isDirectory) return { paths: [] };
  const tree = new FileTree(context, { path: folder, includeIgnored: input.include_ignored });
  const depth = rest.includes("**") ? [] : [`--max-depth=${rest.split("/").length}`];
  const names = await tree.list(matches, depth);
  // A file that the pattern names outright is found even if it is ignored, or is a link.
  const literal = tree.realPath(rest);
  if (!names.includes(rest) && scope.permissions.isPathAllowed(literal) && files.stat(literal)?.isFile) {
    names.splice(names.findLastIndex((name) => name < rest) + 1, 0, rest);
  }
  if (names.length === 0) await tree.list(matches, [...depth, "--debug"]);
  return {
    paths: await new Pace(context.signal).map(names, (name) => files.display(tree.realPath(name))),
    skipped: countSkipped(tree, matches),
  };
}
