// typescript-language-server passes requests on to TypeScript's own server, whose protocol counts from 1.
import type * as lsp from "vscode-languageserver-protocol";
import type { Inquiry } from "./inquiry.ts";
import { uriOf } from "./positions.ts";

type Stretch = Record<"start" | "end", { line: number; offset: number }>;
type Diagnostic = Stretch & { text: string; code: number; category: string };
type FileEdits = { fileName: string; textChanges: (Stretch & { newText: string })[] };

const PASS_ON = "typescript.tsserverRequest";

export function reachesTsserver({ session: { abilities } }: Inquiry): boolean {
  return abilities.executeCommandProvider?.commands.includes(PASS_ON) ?? false;
}

/** The diagnostics that it pushes come in several rounds, and none says that it is the last. */
export async function tsserverDiagnostics(inquiry: Inquiry, uri: string): Promise<lsp.Diagnostic[]> {
  const found: Diagnostic[] = [];
  for (const kind of ["syntactic", "semantic", "suggestion"]) {
    found.push(...await ask<Diagnostic[]>(inquiry, `${kind}DiagnosticsSync`, { file: uri }) ?? []);
  }
  return found.map((it) => ({
    range: rangeOf(it),
    message: it.text,
    code: it.code,
    source: "typescript",
    severity: it.category === "error" ? 1 : it.category === "warning" ? 2 : 4,
  }));
}

/** The edits of a refactoring, given the argument of its command. */
export async function tsserverRefactoring(inquiry: Inquiry, argument: unknown): Promise<lsp.WorkspaceEdit> {
  const { edits = [] } = await ask<{ edits: FileEdits[] }>(inquiry, "getEditsForRefactor", argument) ?? {};
  const changes = edits.map(({ fileName, textChanges }) =>
    [uriOf(fileName), textChanges.map((it) => ({ range: rangeOf(it), newText: it.newText }))] as const
  );
  return { changes: Object.fromEntries(changes) };
}

async function ask<Body>(inquiry: Inquiry, command: string, argument: unknown): Promise<Body | undefined> {
  const params = { command: PASS_ON, arguments: [command, argument] };
  return (await inquiry.ask<{ body?: Body }>("workspace/executeCommand", params))?.body;
}

/** An edit to a new file lies at line 0. */
function rangeOf(stretch: Stretch): lsp.Range {
  const [start, end] = [stretch.start, stretch.end]
    .map(({ line, offset }) => ({ line: Math.max(0, line - 1), character: Math.max(0, offset - 1) }));
  return { start, end };
}
