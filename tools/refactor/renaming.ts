import type * as lsp from "vscode-languageserver-protocol";
import * as z from "zod";
import { parsing, refuseFault } from "../../core/kit/syntax.ts";
import { ToolError } from "../../core/kit/tool.ts";
import { locationsOf } from "../lsp/locations.ts";
import { pathOf, placeKey } from "../lsp/positions.ts";
import { serves } from "../lsp/servers.ts";
import { definitionsAt, positionParams, type Spot } from "../lsp/target.ts";
import { occurrences } from "../lsp/words.ts";
import type { Draft, Revision } from "./draft.ts";
import { importEdits, updatesImports } from "./import_edits.ts";

export const nameInput = z.string().max(500).regex(/^[^\s.,;()[\]{}"]+$/, "must be one name, without spaces or dots");

const MAX_COMPARED = 300;

export async function addRename(draft: Draft, spot: Spot, newName: string): Promise<void> {
  const { inquiry } = draft;
  const params = { ...positionParams(spot), newName };
  await draft.add(async () => {
    const edit = await inquiry.askIfAble<lsp.WorkspaceEdit>("renameProvider", "textDocument/rename", params);
    const files = edit?.documentChanges?.filter((it) => "kind" in it && it.kind === "rename") ?? [];
    // To rename a module, a server may give only the moves, and wait to be asked what goes with them.
    if (files.length && files.length === edit?.documentChanges?.length && updatesImports(inquiry)) {
      return [await importEdits(inquiry, { files }), edit];
    }
    if (edit?.documentChanges?.length || Object.keys(edit?.changes ?? {}).length) return [edit];
    const what = spot.word
      ? `"${spot.word}", which may be a keyword or belong to a library`
      : "there: no name stands at that position";
    throw new ToolError("server_refused", `${inquiry.server} cannot rename ${what}.`);
  });
  for (const { path, last, text } of draft.revisions) {
    const fault = last && await parsing.newFault(inquiry.context, path, last.base, text);
    refuseFault(inquiry.context.files.display(path), fault, `Is "${newName}" a valid name?`);
  }
}

/** clangd renames by its index, which lacks a header that it has read with other flags than the files that include it. */
export async function requireDeclarations(draft: Draft, spot: Spot): Promise<void> {
  const { inquiry, revisions } = draft;
  for (const { uri } of locationsOf(await inquiry.ask("textDocument/declaration", positionParams(spot)))) {
    const path = pathOf(uri) ?? uri;
    if (revisions.some((it) => it.path === path)) continue;
    inquiry.caveats.add(
      `${inquiry.server} left out ${inquiry.context.files.display(path)}. Give it a compile_commands.json.`,
    );
  }
}

/**
 * Most servers will rename into a name that is taken, and the code may then still build and mean something else.
 * That shows as a renamed place and an untouched one that lead to the same definition.
 */
export async function refuseCapture(draft: Draft, newName: string): Promise<void> {
  const { inquiry } = draft;
  if (inquiry.session.spec.findsConflicts || !inquiry.can("definitionProvider", "textDocument/definition")) return;
  const atRisk = draft.revisions.filter(({ path, last }) =>
    serves(inquiry.session.spec, path) && last?.base.includes(newName)
  );
  if (atRisk.length) draft.show();
  for (const revision of atRisk) {
    const document = inquiry.pretend(revision.path, revision.text);
    const { renamed = [], untouched = [] } = Object.groupBy(
      await occurrences(inquiry.context, document, newName),
      (offset) => isWritten(revision, offset) ? "renamed" : "untouched",
    );
    const meanings = async (offset: number): Promise<string[]> =>
      (await definitionsAt(inquiry, { document, offset, word: newName }))
        .map(({ uri, range }) => placeKey(uri, range.start));
    const taken = new Map<string, number>();
    for (const offset of untouched.slice(0, MAX_COMPARED)) {
      for (const meaning of await meanings(offset)) if (!taken.has(meaning)) taken.set(meaning, offset);
    }
    for (const offset of taken.size ? renamed.slice(0, MAX_COMPARED) : []) {
      const clash = (await meanings(offset)).find((meaning) => taken.has(meaning));
      if (!clash) continue;
      const place = `${inquiry.context.files.display(revision.path)}:${document.lines.placeOf(taken.get(clash)!).line}`;
      throw new ToolError(
        "name_conflict",
        `"${newName}" already means something else at ${place}, and the two would merge. Choose another name.`,
      );
    }
  }
}

/** Whether an offset in the new text lies in what an edit wrote. */
function isWritten({ last }: Revision, offset: number): boolean {
  let shift = 0;
  return last!.splices.toSorted((a, b) => a.start - b.start).some(({ start, end, text }) => {
    const from = start + shift;
    shift += text.length - (end - start);
    return from <= offset && offset < from + text.length;
  });
}
