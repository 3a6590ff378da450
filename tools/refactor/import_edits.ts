import type * as lsp from "vscode-languageserver-protocol";
import { sleep, ToolError } from "../../core/kit/tool.ts";
import type { Inquiry } from "../lsp/inquiry.ts";

const WILL_RENAME = "workspace/willRenameFiles";
const MAX_ATTEMPTS = 5;

export function updatesImports({ session: { abilities } }: Inquiry): boolean {
  return Boolean(abilities.workspace?.fileOperations?.willRename) || abilities.registered.has(WILL_RENAME);
}

/** The edits that must go with these moves. */
export async function importEdits(inquiry: Inquiry, params: lsp.RenameFilesParams): Promise<lsp.WorkspaceEdit | null> {
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const edit = await inquiry.ask<lsp.WorkspaceEdit>(WILL_RENAME, params);
    // A Rust file is always named by a `mod`, so no edit means that the server was interrupted, or lacks the file.
    if (edit || !inquiry.session.spec.movesInPlace) return edit;
    await sleep(200 * attempt, inquiry.context.signal);
  }
  throw new ToolError(
    "unsupported",
    `${inquiry.server} knows no module there, so nothing was moved. move moves it as it is.`,
  );
}
