import * as z from "zod";
import { type Change, MAX_EDITED_IN_THREAD, type Rewrite, type TextEdit } from "../../core/kit/files.ts";
import { statIfPresent } from "../../core/kit/system.ts";
import { changeResult, counted, defineTool, Pace, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { FileTree } from "../../core/kit/tree.ts";
import { PREVIEW_SUMMARY } from "./changing.ts";
import { pattern, preview } from "./fields.ts";
import { countMatches, ripgrepPattern } from "./pattern.ts";
import { REPLACE_JOBS } from "./replace_jobs.ts";
import { rewriting } from "./rewriting.ts";
import {
  editsFrom,
  ripgrepReplacement,
  searchedText,
  searchText,
  splitsCharacter,
  substitutionsIn,
  substitutionsOf,
} from "./substitutions.ts";
import { skippedNote } from "./tree_notes.ts";

const MAX_FILES = 10_000;

const jobs = rewriting(REPLACE_JOBS);

const input = z.strictObject({
  pattern: pattern.describe("As for search."),
  replacement: z.string().refine(
    (text) => text.length <= 32_768 && !text.includes("\0"),
    "must be under 32 KB, with no NUL",
  )
    .describe("$1 is a group, and $$ is $."),
  path: z.string().optional().describe("A file or folder."),
  glob: z.array(z.string()).optional().describe("As for search."),
  literal: z.boolean().optional().describe("Both are plain text."),
  preview,
});

/** The `replace` tool: replace a pattern across files, all or none. */
export const ReplaceTool = defineTool({
  name: "replace",
  description: "Replace a pattern across files, all or none. Returns the diff.",
  effect: "write",
  title: "Replace across files",
  keywords: "sed, substitute, find and replace, rename everywhere, regex, bulk edit, replace everywhere, " +
    "all files, mass",
  joinsKeeper: true,
  timeout: 600,
  input,
  cli: {
    positionals: ["pattern", "replacement", "path"],
    aliases: { F: "literal", g: "glob" },
    examples: [
      "hanzo fs replace 'get_(\\w+)_id' 'find_$1' src --preview",
      "hanzo fs replace -F 'a.com' 'b.org' -g '*.md'",
    ],
  },
  access: ({ path = ".", ...rest }) =>
    rest.preview ? { read: [path] } : { write: [path], previewInput: { ...rest, path, preview: true } },
  async call(context, { pattern, replacement, path, glob, literal, preview }) {
    const { files } = context;
    const tree = new FileTree(context, { path });
    const { flags: patternFlags, multiline } = ripgrepPattern(pattern, literal);
    const mayBeEmpty = !literal && !multiline && /[$*?|]|\\[bBzZK]|\{0|\(\)/.test(pattern);
    const matching = [...patternFlags, ...tree.file ? ["--text"] : []];
    const { found, skipped } = await countMatches(tree, matching, glob);
    const flags = [...matching, `--replace=${ripgrepReplacement(replacement, pattern, literal)}`];
    const names = found.map(({ name }) => name).filter((name) => !tree.skipped.unreadable.has(name));
    if (names.length > MAX_FILES) {
      throw new ToolError(
        "invalid_input",
        `${names.length} files match. The limit is ${MAX_FILES}: narrow path or glob.`,
      );
    }
    const counts = new Map<string, number>();
    const changed = await files.change(await changesOf(tree, names, flags, counts, mayBeEmpty), {
      preview,
      checkSyntax: true,
    });
    const changedFiles = changed.files.filter(({ operation }) => operation !== "unchanged")
      .map((file) => ({ ...file, replacements: counts.get(file.path)! }));
    const replacements = changedFiles.reduce((sum, file) => sum + file.replacements, 0);
    const done = `${counted(replacements, "replacement")} in ${counted(changedFiles.length, "file")}`;
    const summary = replacements === 0
      ? `${names.length > 0 ? "Each match is already as it should be" : "No matches"}, so nothing was changed.`
      : preview
      ? `${PREVIEW_SUMMARY} It would make ${done}.`
      : `Made ${done}`;
    changed.notes.push(...skippedNote(skipped));
    return changeResult(
      changed,
      summary,
      { files: changedFiles, replacements, skipped, diff: changed.diff },
      changed.diff,
    );
  },
});

/** `counts` gets each file's number of replacements, once the changes are planned. */
async function changesOf(
  tree: FileTree<ToolContext>,
  names: string[],
  flags: string[],
  counts: Map<string, number>,
  mayBeEmpty: boolean,
): Promise<Change[]> {
  const { files } = tree.context;
  // The digests come first, so that a file which changes while ripgrep reads it fails the whole change.
  const digests: string[] = [];
  const pace = new Pace(files.signal);
  for (const name of names) {
    digests.push(await files.sha256(tree.realPath(name)));
    if (pace.due) await pace.rest();
  }
  const large = new Set(names.filter((name) => (statIfPresent(tree.realPath(name))?.size ?? 0) > MAX_EDITED_IN_THREAD));
  const found = await substitutionsIn(tree, names.filter((name) => !large.has(name)), flags);
  return names.map((name, index): Change => {
    const path = files.display(tree.realPath(name));
    const edit = async (text: string): Promise<TextEdit[]> => {
      // ripgrep has read the bytes, which in a legacy encoding are not the text.
      const isSameText = !/[^\0-\x7f]/.test(text) || (await files.readText(path)).encoding.name === "utf-8";
      const searched = searchedText(text, mayBeEmpty);
      const own = isSameText && searched === text && !text.includes("\ufffd") && editsFrom(text, found.get(name) ?? []);
      const edits = own ||
        editsFrom(text, await substitutionsOf(await searchText(tree, searched, flags), files.signal));
      if (!edits) throw splitsCharacter(path);
      counts.set(path, edits.length);
      return edits;
    };
    const rewrite: Rewrite["rewrite"] = async (bytes, means) => {
      const printed = await searchText(tree, (await jobs.searchable(means, bytes, path, mayBeEmpty)).bytes, flags);
      const edited = await jobs.substitute(means, bytes, path, printed);
      counts.set(path, edited.count);
      return edited;
    };
    const target = { path, expectedSha256: digests[index] };
    return large.has(name) ? { kind: "rewrite", ...target, rewrite } : { kind: "edit", ...target, edit };
  });
}
