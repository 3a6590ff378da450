// What every refactoring shares: a turn with the server, checks on what it proposed, and one write.
import * as z from "zod";
import type { Change } from "../../core/kit/files.ts";
import { type Access, counted, diffResult, type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import type { Document } from "../lsp/documents.ts";
import type { Inquiry } from "../lsp/inquiry.ts";
import { inquireAbout } from "../lsp/pool.ts";
import { reportOf } from "../lsp/survey.ts";
import { Draft } from "./draft.ts";

export const REFACTORING = { effect: "write", timeout: 180, stateful: true } as const;

export const commonInput = {
  path: z.string().describe("A source file."),
  preview: z.boolean().optional().describe("Return the diff, and write nothing."),
};

export const allowIncomplete = z.boolean().optional().describe(
  "Write even if some code could not be judged, and list it.",
);

interface Common {
  allow_incomplete?: boolean;
  path: string;
  preview?: boolean;
}

export function accessOf(given: Common & { destination?: string }): Access {
  const paths = given.destination === undefined ? [given.path] : [given.path, given.destination];
  return given.preview ? { read: paths } : { write: paths, previewInput: { ...given, preview: true } };
}

interface Plan {
  summary: string;
  changes: Change[];
  notes: string[];
  data: Record<string, unknown> & { server: string };
}

/** `fill` fills the draft, and says what it did. */
export async function carryOut(
  context: ToolContext,
  given: Common,
  fill: (draft: Draft, document: Document) => Promise<string>,
): Promise<ToolResult> {
  const plan = await inquireAbout(
    context,
    given.path,
    (inquiry, document) => planWith(inquiry, given, (draft) => fill(draft, document)),
  );
  return await write(context, plan, given);
}

/** The changes of a draft, unless they may be partial or out of date. */
export async function planWith(
  inquiry: Inquiry,
  given: Common,
  fill: (draft: Draft) => Promise<string>,
): Promise<Plan> {
  const draft = new Draft(inquiry);
  const summary = await fill(draft);
  const { unjudged = [], notes = [], data = {} } = draft.survey ? reportOf(inquiry, draft.survey) : {};
  const caveats = [...inquiry.caveats];
  if (caveats.length && !given.allow_incomplete) {
    const way = draft.survey ? " To go on without them, set allow_incomplete, and then change them yourself." : "";
    throw new ToolError(
      "incomplete_index",
      `Nothing was written, since some uses could be missed. ${caveats.join(" ")}${way}`,
      {
        text: unjudged.join("\n"),
        data,
      },
    );
  }
  const moved = await inquiry.session.refresh(inquiry.context.files);
  const stale = draft.revisions.find(({ path, original }) => original && moved.includes(path));
  if (stale) throw new ToolError("stale_file", `${stale.path} changed meanwhile, so nothing was written. Try again.`);
  return {
    summary,
    changes: draft.changes(),
    notes: [...caveats.map((reason) => `[Incomplete: ${reason}]`), ...unjudged, ...draft.notes, ...notes],
    data: {
      server: inquiry.server,
      ...draft.survey && { complete: !caveats.length },
      ...caveats.length > 0 && { caveats },
      ...data,
    },
  };
}

/** The turn with the server has to be over: the write itself asks it for new errors. */
export async function write(
  context: ToolContext,
  { summary, changes, notes, data }: Plan,
  { preview }: Common,
): Promise<ToolResult> {
  const changed = await context.files.change(changes, { preview });
  changed.notes.unshift(...notes);
  const touched = new Set(changed.files.map((file) => file.path)).size;
  return diffResult(changed, `${summary}: ${counted(touched, "file")}, through ${data.server}`, data, preview);
}
