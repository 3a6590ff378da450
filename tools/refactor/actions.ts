import type * as lsp from "vscode-languageserver-protocol";
import type { Span } from "../../core/kit/syntax.ts";
import { NoPreview, ToolError } from "../../core/kit/tool.ts";
import type { Document } from "../lsp/documents.ts";
import type { Inquiry } from "../lsp/inquiry.ts";
import { rangeAt } from "../lsp/positions.ts";
import { reachesTsserver, tsserverRefactoring } from "../lsp/tsserver.ts";
import type { Draft } from "./draft.ts";

/** These open a page or a panel in an editor. */
const FOR_DISPLAY = /^(info|gopls\.|source\.(doc|assembly|freesymbols|splitPackage|toggleCompilerOptDetails))/;
const INVOKED_BY_USER = 1;

export async function actionsAt(
  inquiry: Inquiry,
  { uri, lines }: Document,
  { start, end }: Span,
  only?: string,
  diagnostics: lsp.Diagnostic[] = [],
): Promise<lsp.CodeAction[]> {
  await inquiry.loaded();
  const context = { diagnostics, only: only && [only], triggerKind: INVOKED_BY_USER };
  const params = { textDocument: { uri }, range: rangeAt(lines, start, end), context };
  const found = await inquiry.askIfAble<(lsp.CodeAction | lsp.Command)[]>(
    "codeActionProvider",
    "textDocument/codeAction",
    params,
  );
  return (found ?? [])
    .map((it) =>
      typeof it.command === "string" ? { title: it.title, command: it as lsp.Command } : it as lsp.CodeAction
    )
    .filter((it: lsp.CodeAction) => !FOR_DISPLAY.test(it.kind ?? ""));
}

/** The error for a refactoring that the server does not offer. It names what the server does offer. */
export function notOffered(
  inquiry: Inquiry,
  what: string,
  offered: lsp.CodeAction[],
  refused: lsp.CodeAction[],
): ToolError {
  const reasons = [...new Set(refused.map((it) => it.disabled?.reason))].join(" ");
  const titles = offered.filter((it) => !it.disabled).map((it) => it.title);
  return new ToolError(
    "unsupported",
    `${inquiry.server} cannot ${what} there, so nothing was changed. ${reasons}`.trim(),
    {
      text: titles.length ? `refactor_action can apply: ${titles.join("; ")}` : "",
    },
  );
}

/** Adds an action's edits to the draft. It may carry them, or yield them when it is resolved or its command is run. */
export function addAction(draft: Draft, offered: lsp.CodeAction, preview?: boolean): Promise<void> {
  const { inquiry } = draft;
  const { codeActionProvider: provider, executeCommandProvider } = inquiry.session.abilities;
  const resolves = typeof provider === "object" && provider.resolveProvider && offered.data !== undefined;
  return draft.add(async () => {
    const action = !offered.edit && resolves && await inquiry.ask<lsp.CodeAction>("codeAction/resolve", offered) ||
      offered;
    const { edit, command, title, kind } = action;
    if (edit) return [edit];
    if (!command || !executeCommandProvider?.commands.includes(command.command)) {
      throw new ToolError("unsupported", `"${title}" gives no edit, and needs an editor.`);
    }
    // The command would create the new file by itself, even for a preview.
    if (kind?.startsWith("refactor.move") && reachesTsserver(inquiry)) {
      return [await tsserverRefactoring(inquiry, command.arguments?.[0])];
    }
    if (preview && !kind?.startsWith("refactor")) {
      throw new NoPreview(`"${title}" runs a command of the server, which cannot be previewed.`);
    }
    return await editsOfCommand(inquiry, command);
  });
}

/** Runs a command, and keeps the edits that the server asks its client to make meanwhile. */
export async function editsOfCommand(
  inquiry: Inquiry,
  command: Omit<lsp.Command, "title">,
): Promise<lsp.WorkspaceEdit[]> {
  const edits: lsp.WorkspaceEdit[] = [];
  const handler = inquiry.session.connection.rpc.onRequest(
    "workspace/applyEdit",
    ({ edit }: lsp.ApplyWorkspaceEditParams) => {
      edits.push(edit);
      return { applied: true };
    },
  );
  try {
    const params = { command: command.command, arguments: command.arguments };
    const result = await inquiry.ask<lsp.WorkspaceEdit>("workspace/executeCommand", params);
    return !edits.length && (result?.changes || result?.documentChanges) ? [result] : edits;
  } finally {
    handler.dispose();
  }
}
