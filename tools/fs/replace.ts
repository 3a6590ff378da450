import * as z from "zod";
import type { Change, TextEdit } from "../../core/kit/files.ts";
import { changeResult, counted, defineTool, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { FileTree } from "../../core/kit/tree.ts";
import { PREVIEW_SUMMARY } from "./changing.ts";
import { pattern, preview } from "./fields.ts";
import { printable } from "./page.ts";
import { countMatches, ripgrepPattern } from "./pattern.ts";
import { ripgrepReplacement, type Substitution, substitutionsIn, substitutionsInText } from "./substitutions.ts";
import { skippedNote } from "./tree_notes.ts";

const MAX_FILES = 10_000;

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
  for (const name of names) digests.push(await files.sha256(tree.realPath(name)));
  const found = await substitutionsIn(tree, names, flags);
  return names.map((name, index): Change => {
    const path = files.display(tree.realPath(name));
    const edit = async (text: string): Promise<TextEdit[]> => {
      // ripgrep has read the bytes, which in a legacy encoding are not the text.
      const isSameText = !/[^\0-\x7f]/.test(text) || (await files.readText(path)).encoding.name === "utf-8";
      // Nor does it report an empty match at the end of a last line that has no newline.
      const end = mayBeEmpty && !text.endsWith("\n") ? "\n" : "";
      const own = isSameText && !end && !text.includes("\ufffd") ? editsOf(text, found.get(name) ?? []) : undefined;
      const edits = own ?? editsOf(text, await substitutionsInText(tree, text + end, flags));
      if (!edits) throw new ToolError("unencodable_text", `A match in ${printable(path)} would split a character.`);
      counts.set(path, edits.length);
      return edits;
    };
    return { kind: "edit", path, expectedSha256: digests[index], edit };
  });
}

/** `undefined` if the text does not have those matches at those places. */
function editsOf(text: string, substitutions: Substitution[]): TextEdit[] | undefined {
  const bytes = new TextEncoder().encode(text);
  const edits: TextEdit[] = [];
  let [offset, start] = [0, 0];
  for (const { at, match, replacement } of substitutions) {
    // Each character has one first byte, and one of four bytes takes two units.
    for (; offset < at; offset++) start += bytes[offset] >= 0xf0 ? 2 : Number((bytes[offset] & 0xc0) !== 0x80);
    const isInside = (bytes[at] & 0xc0) === 0x80;
    if (isInside && match === "") continue;
    if (match === undefined || replacement === undefined || isInside || !text.startsWith(match, start)) {
      return undefined;
    }
    if (match !== replacement) edits.push({ start, end: start + match.length, text: replacement });
  }
  return edits;
}
