import * as z from "zod";
import { type ChangedFile, Files, type PastChange } from "../../core/kit/files.ts";
import { changeResult, defineTool, type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { describeFile, PREVIEW_SUMMARY } from "./changing.ts";
import { preview } from "./fields.ts";
import { Page } from "./page.ts";

const LISTED_CHANGES = 30;
const LISTED_FILES = 3;
/** A command may change thousands of files. */
const REPORTED_FILES = 50;

const changeNumber = z.string().regex(/^\d{1,15}$/, "must be a change's number").optional();

const input = z.strictObject({
  id: changeNumber.describe("A change's number."),
  since: changeNumber.describe("This change and all later ones."),
  list: z.boolean().optional().describe("Only list recent changes."),
  preview,
});

/** The `undo` tool: revert the last change that a file tool made here, or a chosen one, without git. */
export const UndoTool = defineTool({
  name: "undo",
  description: "Revert the last change by a file tool, or by id any change, also a command's. It refuses if the " +
    "files have changed since.",
  effect: "write",
  title: "Undo change",
  keywords: "revert, roll back, restore, take back, mistake, checkpoint, history, go back, reverse, " +
    "previous version, last change, cancel a change",
  timeout: 600,
  input,
  cli: {
    positionals: ["id"],
    examples: ["hanzo fs undo", "hanzo fs undo --list", "hanzo fs undo 12 --preview", "hanzo fs undo --since 12"],
  },
  async access(input, scope) {
    if (input.list || input.preview) return {};
    const files = new Files(scope, new AbortController().signal);
    return {
      write: await files.pathsToUndo(targetOf(input)),
      preview: async () => (await files.undo(targetOf(input), { preview: true })).diff,
    };
  },
  async call(context, input) {
    const { list, preview, since } = input;
    if (list) return await listChanges(context);
    const undone = await context.files.undo(targetOf(input), { preview });
    const { reverted, diff } = undone;
    const files = since === undefined ? undone.files : netOf(undone.files);
    if (preview) return changeResult(undone, PREVIEW_SUMMARY, { reverted, files, diff }, diff);
    const summary = `Undid change ${reverted}${since === undefined ? "" : " and all later ones"}`;
    return changeResult(undone, summary, { reverted, files }, describeFiles(files, REPORTED_FILES).join("\n"));
  },
});

/** A stretch may have made, changed and removed one path. */
function netOf(files: ChangedFile[]): ChangedFile[] {
  return [...Map.groupBy(files, ({ path }) => path).values()].flatMap((all): ChangedFile[] => {
    const [{ operation: first, previous_sha256 }, last] = [all[0], all.at(-1)!];
    if (all.length === 1 || all.some(({ operation }) => operation === "moved")) return all;
    if (last.operation === "removed") return first === "created" ? [] : [last];
    return [{ ...last, previous_sha256, operation: first === "created" ? "created" : "overwritten" }];
  });
}

function targetOf({ id, since }: z.output<typeof input>): { id?: number; since?: number } {
  if (id !== undefined && since !== undefined) throw new ToolError("invalid_input", "Give either id or since.");
  return since !== undefined ? { since: Number(since) } : id !== undefined ? { id: Number(id) } : {};
}

async function listChanges(context: ToolContext): Promise<ToolResult> {
  const page = new Page<PastChange>(context, {}, LISTED_CHANGES);
  (await context.files.history()).every((change) => page.add(change, describeChange(change)));
  return { text: page.items.map(describeChange).join("\n") || "No changes.", data: { changes: page.items } };
}

function describeFiles(files: PastChange["files"], most: number): string[] {
  return [...files.slice(0, most).map(describeFile), ...files.length > most ? [`${files.length - most} more`] : []];
}

function describeChange({ id, time, tool, command, files, undone, reverts }: PastChange): string {
  const who = tool + (reverts ? ` of ${reverts}` : "") + (command ? `: ${command}` : "");
  const what = describeFiles(files, LISTED_FILES).join(", ") || "No file that is shown";
  return `${id}\t${time.slice(0, 19)}Z\t${who}\t${what}${undone ? " (undone)" : ""}`;
}
