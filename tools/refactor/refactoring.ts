// What every refactoring shares: a turn with the server, checks on what it proposed, and one write.
import * as z from "zod";
import { type Access, counted, diffResult, type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import type { Document } from "../lsp/documents.ts";
import { inquireAbout } from "../lsp/pool.ts";
import { Draft } from "./draft.ts";

export const REFACTORING = { effect: "write", timeout: 180, stateful: true } as const;

export const commonInput = {
  path: z.string().describe("A source file."),
  preview: z.boolean().optional().describe("Return the diff, and write nothing."),
};

interface Common {
  path: string;
  preview?: boolean;
}

export function accessOf(given: Common & { destination?: string }): Access {
  const paths = given.destination === undefined ? [given.path] : [given.path, given.destination];
  return given.preview ? { read: paths } : { write: paths, previewInput: { ...given, preview: true } };
}

/** `plan` fills the draft, and says what it did. */
export async function carryOut(
  context: ToolContext,
  { path, preview }: Common,
  plan: (draft: Draft, document: Document) => Promise<string>,
): Promise<ToolResult> {
  const { summary, changes, server } = await inquireAbout(context, path, async (inquiry, document) => {
    const draft = new Draft(inquiry);
    const summary = await plan(draft, document);
    if (inquiry.caveats.size) {
      const reasons = [...inquiry.caveats].join(" ");
      throw new ToolError("incomplete_index", `Nothing was written, since some uses could be missed. ${reasons}`);
    }
    const moved = await inquiry.session.refresh(context.files);
    const stale = draft.revisions.find(({ path, original }) => original && moved.includes(path));
    if (stale) throw new ToolError("stale_file", `${stale.path} changed meanwhile, so nothing was written. Try again.`);
    return { summary, changes: draft.changes(), server: inquiry.server };
  });
  // The turn is over by now, and has to be: the write itself asks the server for new errors.
  const changed = await context.files.change(changes, { preview });
  const touched = new Set(changed.files.map((file) => file.path)).size;
  return diffResult(changed, `${summary}: ${counted(touched, "file")}, through ${server}`, { server }, preview);
}
