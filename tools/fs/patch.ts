import * as z from "zod";
import type { Change } from "../../core/kit/files.ts";
import { changeResult, defineTool, ToolError } from "../../core/kit/tool.ts";
import { parseBeginPatch } from "./begin_patch.ts";
import { accessFor, describeFile, PREVIEW_SUMMARY } from "./changing.ts";
import { preview } from "./fields.ts";
import { addedText, editsOf, type FilePatch, type Hunk, invalidPatch } from "./hunks.ts";
import { parseUnifiedDiff } from "./unified_diff.ts";

/** The `patch` tool: apply a patch that adds, changes, moves or deletes any number of files, all or none. */
export const PatchTool = defineTool({
  name: "patch",
  description: "Apply a patch that adds, changes, moves or deletes any number of files, all or none. It keeps " +
    "encodings and line endings. Returns the files changed.",
  effect: "write",
  title: "Apply patch",
  keywords: "diff, hunk, git apply, change several files",
  joinsKeeper: true,
  input: z.strictObject({
    patch: z.string().describe("A unified diff, or the `*** Begin Patch` format."),
    strip: z.int().min(0).optional().describe("Leading folders to drop from names. a/ and b/ go by default."),
    preview,
  }),
  cli: {
    positionals: ["patch"],
    stdin: "patch",
    aliases: { p: "strip" },
    examples: ["hanzo fs patch < fix.diff", "git diff main topic | hanzo fs patch --preview"],
  },
  access: ({ patch, strip, preview }, scope) => accessFor(changesOf(patch, strip), scope, preview),
  async call({ files }, { patch, strip, preview }) {
    const changed = await files.change(changesOf(patch, strip), { preview });
    const touched = new Set(changed.files.filter((file) => file.operation !== "unchanged").map((file) => file.path));
    const listed = changed.files.filter((file) => file.operation !== "unchanged" || !touched.has(file.path));
    const data = { files: listed, diff: preview ? changed.diff : undefined };
    if (preview) return changeResult(changed, PREVIEW_SUMMARY, data, changed.diff);
    return changeResult(changed, "Applied the patch", data, listed.map(describeFile).join("\n"));
  },
});

function changesOf(given: string, strip?: number): Change[] {
  // A CR on the headings too means that the patch itself was saved with CRLF.
  const patch =
    (/^(@@|\*\*\* ).*\r\n/m.test(given) && !/^\+\+\+ .*[^\r]\n@@/m.test(given) ? given.replaceAll("\r\n", "\n") : given)
      .replace(/^\ufeff/, "");
  const first = /^(?:\s*(\*\*\* Begin Patch)\s*$|@@|diff )/m.exec(patch);
  const files = first?.[1] ? parseBeginPatch(patch) : parseUnifiedDiff(patch, strip);
  if (files.length === 0) throw invalidPatch("The patch changes nothing. Give a unified diff, or `*** Begin Patch`.");
  // git writes a copy against its source as it was before the patch.
  return files.toSorted((a, b) => Number(b.action === "copy") - Number(a.action === "copy")).flatMap(changesOfFile);
}

function changesOfFile({ action, path, destination = path, hunks, mode }: FilePatch): Change[] {
  if (action === "add") return [{ kind: "write", path, content: addedText(hunks!), expectedSha256: null, mode }];
  if (action === "delete") return [...hunks ? [checkContent(path, hunks)] : [], { kind: "remove", path }];
  const edit = (target: string): Change[] =>
    hunks!.length > 0 || mode !== undefined
      ? [{ kind: "edit", path: target, mode, edit: (text) => editsOf(path, text, hunks!) }]
      : [];
  if (action === "copy") return [{ kind: "copy", path, destination }, ...edit(destination)];
  return destination === path ? edit(path) : [{ kind: "move", path, destination }, ...edit(destination)];
}

/** A deletion goes ahead only if the file holds just what the patch says. */
function checkContent(path: string, hunks: Hunk[]): Change {
  const edit = (text: string): [] => {
    if (editsOf(path, text, hunks).reduce((removed, { start, end }) => removed + end - start, 0) === text.length) {
      return [];
    }
    throw new ToolError("patch_conflict", `${path} holds more than the patch deletes, so nothing was changed.`);
  };
  return { kind: "edit", path, edit };
}
