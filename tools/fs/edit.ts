import * as z from "zod";
import type { Rewrite } from "../../core/kit/files.ts";
import { changeResult, counted, defineTool, ToolError } from "../../core/kit/tool.ts";
import { accessFor, PREVIEW_SUMMARY } from "./changing.ts";
import { preview, sha256 } from "./fields.ts";
import { printable } from "./page.ts";
import type { Replacement } from "./find_replacements.ts";
import { EDIT_JOBS } from "./edit_jobs.ts";
import { rewriting } from "./rewriting.ts";

const MAX_EDITS = 1000;

const replacement = z.strictObject({
  old_string: z.string().describe("The exact text, without line numbers."),
  new_string: z.string().describe("What replaces it."),
  replace_all: z.boolean().optional().describe("Replace every occurrence."),
});

const jobs = rewriting(EDIT_JOBS);

const input = z.strictObject({
  path: z.string().describe("The file."),
  ...replacement.partial().shape,
  edits: z.array(replacement).max(MAX_EDITS).optional().describe("Several edits, applied in order, all or none."),
  expected_sha256: sha256.optional().describe("Fail unless the file has this digest."),
  encoding: z.string().optional().describe("As for read."),
  preview,
});

type Input = z.output<typeof input>;

/** The `edit` tool: replace exact text in a file. */
export const EditTool = defineTool({
  name: "edit",
  description: "Replace exact text in a file. old_string must occur once, unless replace_all. All other bytes " +
    "are kept. Returns the diff, or the nearest lines when nothing matches.",
  effect: "write",
  title: "Edit file",
  keywords: "change, modify, fix, correct, update a line, string replace, substitute, edit a file, " +
    "modify a file, change a file, typo, line",
  joinsKeeper: true,
  timeout: 60,
  input,
  cli: {
    positionals: ["path", "old_string", "new_string"],
    flags: {
      old: { type: "string", description: "OLD_STRING, as a flag." },
      new: { type: "string", description: "NEW_STRING, as a flag." },
    },
    rename: { old: "old_string", new: "new_string" },
    prepare: (input, flags) => ({ old_string: flags.old, new_string: flags.new, ...input }),
    examples: [
      "hanzo fs edit config.ini 'port = 80' 'port = 8080'",
      "hanzo fs edit a.ts oldName newName --replace-all --preview",
    ],
  },
  access: (input, scope) => accessFor(changesOf(input), scope, input.preview),
  async call({ files }, input) {
    let replacements = 0;
    const changes = changesOf(input, (count) => replacements += count);
    const changed = await files.change(changes, { preview: input.preview, checkSyntax: true });
    const { files: [file], diff } = changed;
    const done = counted(replacements, "replacement");
    const summary = input.preview ? PREVIEW_SUMMARY : `Edited ${printable(file.path)}: ${done}, sha256 ${file.sha256}`;
    return changeResult(changed, summary, { ...file, replacements, diff }, diff);
  },
});

function changesOf(input: Input, onMatch?: (count: number) => void): Rewrite[] {
  const { path, encoding, expected_sha256: expectedSha256 } = input;
  const all = replacementsOf(input);
  const rewrite: Rewrite["rewrite"] = async (bytes, means) => {
    const edited = await jobs.replaceStrings(means, bytes, { path, encoding }, all, means.signal);
    onMatch?.(edited.count);
    return edited;
  };
  return [{ kind: "rewrite", path, expectedSha256, rewrite }];
}

function replacementsOf({ old_string, new_string, replace_all, edits = [] }: Input): Replacement[] {
  if (edits.length === 0 && old_string !== undefined && new_string !== undefined) {
    return [{ old_string, new_string, replace_all }];
  }
  if (edits.length > 0 && !old_string && !new_string) return edits.map((edit) => ({ replace_all, ...edit }));
  throw new ToolError("invalid_input", "Give either old_string and new_string, or edits.");
}
