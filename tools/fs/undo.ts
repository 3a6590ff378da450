import * as z from "zod";
import { Files, type PastChange } from "../../core/kit/files.ts";
import { changeResult, defineTool, type ToolContext, type ToolResult } from "../../core/kit/tool.ts";
import { describeFile, PREVIEW_SUMMARY } from "./changing.ts";
import { preview } from "./fields.ts";
import { Page } from "./page.ts";

const LISTED_CHANGES = 30;
const LISTED_FILES = 3;

/** The `undo` tool: revert the last change that a file tool made here, or a chosen one, without git. */
export const UndoTool = defineTool({
  name: "undo",
  description: "Revert the last change that a file tool made here, or a chosen one, without git. It refuses if the " +
    "files have changed since. Repeat it to go further back.",
  effect: "write",
  title: "Undo change",
  keywords: "revert, roll back, restore, take back, mistake, checkpoint, history",
  timeout: 600,
  input: z.strictObject({
    id: z.string().regex(/^\d{1,15}$/, "must be a change's number").optional().describe("A change's number."),
    list: z.boolean().optional().describe("Only list recent changes."),
    preview,
  }),
  cli: { positionals: ["id"], examples: ["hanzo fs undo", "hanzo fs undo --list", "hanzo fs undo 12 --preview"] },
  async access({ id, list, preview }, scope) {
    if (list || preview) return {};
    const files = new Files(scope, new AbortController().signal);
    return {
      write: await files.pathsToUndo(numberOf(id)),
      preview: async () => (await files.undo(numberOf(id), { preview: true })).diff,
    };
  },
  async call(context, { id, list, preview }) {
    if (list) return await listChanges(context);
    const undone = await context.files.undo(numberOf(id), { preview });
    const { reverted, files, diff } = undone;
    if (preview) return changeResult(undone, PREVIEW_SUMMARY, { reverted, files, diff }, diff);
    return changeResult(undone, `Undid change ${reverted}`, { reverted, files }, files.map(describeFile).join("\n"));
  },
});

function numberOf(id?: string): number | undefined {
  return id === undefined ? undefined : Number(id);
}

async function listChanges(context: ToolContext): Promise<ToolResult> {
  const page = new Page<PastChange>(context, {}, LISTED_CHANGES);
  (await context.files.history()).every((change) => page.add(change, describeChange(change)));
  return { text: page.items.map(describeChange).join("\n") || "No changes.", data: { changes: page.items } };
}

function describeChange({ id, time, tool, files, undone, reverts }: PastChange): string {
  const more = files.length > LISTED_FILES ? [`${files.length - LISTED_FILES} more`] : [];
  const what = [...files.slice(0, LISTED_FILES).map(describeFile), ...more].join(", ");
  return `${id}\t${time.slice(0, 19)}Z\t${tool}${reverts ? ` of ${reverts}` : ""}\t${what}${undone ? " (undone)" : ""}`;
}
