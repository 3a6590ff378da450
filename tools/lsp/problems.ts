// Gets a file's diagnostics, from a server that is asked for them or from one that sends them when it likes.
import type * as lsp from "vscode-languageserver-protocol";
import { ToolError } from "../../core/kit/tool.ts";
import type { Document } from "./documents.ts";
import type { Inquiry } from "./inquiry.ts";
import { offsetAt } from "./positions.ts";
import { reachesTsserver, tsserverDiagnostics } from "./tsserver.ts";

export const SEVERITIES = ["error", "warning", "information", "hint"] as const;

export interface Problem {
  path: string;
  line: number;
  column: number;
  severity: typeof SEVERITIES[number];
  message: string;
  code?: string;
  /** The source line. */
  text: string;
}

/** A push that names no version may be one of several, so it counts once the server has fallen silent. */
const QUIET_MS = 400;
/** Some servers send nothing about a file that has no problems. */
const FIRST_PUSH_MS = 15_000;
const MAX_LINE = 200;

/** `compiled` also waits for the compiler that some servers run on what is saved. */
export async function diagnose(inquiry: Inquiry, documents: Document[], compiled = false): Promise<lsp.Diagnostic[][]> {
  const { spec, activity } = inquiry.session;
  await inquiry.loaded();
  const pushed = ({ path }: Document): lsp.Diagnostic[] => activity.published.get(path)?.diagnostics ?? [];
  const usesTsserver = reachesTsserver(inquiry);
  if (!usesTsserver && !inquiry.can("diagnosticProvider", "textDocument/diagnostic")) {
    await awaitPublished(inquiry, documents, true);
    return documents.map(pushed);
  }
  const withCompiler = compiled && spec.saveCheck && documents.length > 0;
  if (withCompiler) await awaitCompiler(inquiry, documents[0]);
  const all = [];
  for (const document of documents) {
    const pulled = usesTsserver ? await tsserverDiagnostics(inquiry, document.uri) : await pull(inquiry, document);
    all.push(withCompiler ? merged(pushed(document), pulled) : pulled);
  }
  return all;
}

export function problemOf(inquiry: Inquiry, { path, lines }: Document, diagnostic: lsp.Diagnostic): Problem {
  const place = lines.placeOf(offsetAt(lines, diagnostic.range.start));
  const { message, code, severity = 1 } = diagnostic;
  return {
    path: inquiry.context.files.display(path),
    ...place,
    severity: SEVERITIES[severity - 1] ?? "error",
    message: typeof message === "string" ? message : message.value,
    code: code?.toString(),
    text: lines.textOf(place.line - 1).trim().slice(0, MAX_LINE).toWellFormed(),
  };
}

export function describeProblem({ path, line, column, severity, message, code, text }: Problem): string {
  const explained = message.trim().replaceAll("\n", "\n  ") + (code ? ` [${code}]` : "");
  return `${path}:${line}:${column}: ${severity}: ${explained}${text && `\n    ${text}`}`;
}

/** Waits for a push about each text as it stands. With `current`, that must also follow every change elsewhere. */
export async function awaitPublished(inquiry: Inquiry, wanted: Document[], current = false): Promise<void> {
  const { activity, documents, spec } = inquiry.session;
  for (const document of wanted) if (current && document.generation < documents.generation) documents.resend(document);
  const isAnswered = ({ path, version, tick }: Document): boolean => {
    const push = activity.published.get(path);
    return push !== undefined && (Number.isInteger(push.version) ? push.version === version : push.tick > tick);
  };
  if (!await inquiry.until(() => wanted.every(isAnswered), spec.indexesOnCheck ? Infinity : FIRST_PUSH_MS)) {
    const silent = wanted.filter((it) => !isAnswered(it)).map(({ path }) => path);
    for (const path of silent) activity.published.delete(path);
    inquiry.caveats.add(
      `${inquiry.server} has not reported on ${
        silent.slice(0, 5).map((it) => inquiry.context.files.display(it)).join(", ")
      }.`,
    );
  } else if (wanted.some(({ path }) => !Number.isInteger(activity.published.get(path)!.version))) {
    await awaitQuiet(inquiry);
  }
}

async function awaitQuiet(inquiry: Inquiry): Promise<void> {
  const { activity } = inquiry.session;
  for (let { tick } = activity; await inquiry.until(() => activity.tick > tick, QUIET_MS);) tick = activity.tick;
}

async function awaitCompiler(inquiry: Inquiry, { uri }: Document): Promise<void> {
  const { session } = inquiry;
  const { activity, documents: { generation } } = session;
  if (session.saved.generation !== generation) {
    session.saved = { generation, tick: activity.tick };
    session.connection.notify("textDocument/didSave", { textDocument: { uri } });
  }
  const finished = (): boolean => activity.checkedFrom > session.saved.tick && !activity.checking;
  const started = await inquiry.until(() => activity.checking || finished(), FIRST_PUSH_MS);
  // A run that was cancelled also ends, just before the next one begins.
  while (started && await inquiry.until(finished)) {
    await awaitQuiet(inquiry);
    if (finished()) return;
  }
  inquiry.caveats.add(`The compiler that ${inquiry.server} runs has not ${started ? "finished" : "started"}.`);
}

async function pull(inquiry: Inquiry, { uri, path }: Document): Promise<lsp.Diagnostic[]> {
  try {
    const params = { textDocument: { uri } };
    return (await inquiry.ask<lsp.FullDocumentDiagnosticReport>("textDocument/diagnostic", params))?.items ?? [];
  } catch (error) {
    // Such as a Go file behind a build tag, which must not hide what is wrong in the others.
    if (!(error instanceof ToolError) || error.code !== "server_refused") throw error;
    inquiry.caveats.add(`${inquiry.context.files.display(path)} was not checked. ${error.message}`);
    return [];
  }
}

/** The server and its compiler often find the same fault. */
function merged(first: lsp.Diagnostic[], second: lsp.Diagnostic[]): lsp.Diagnostic[] {
  const keyOf = ({ range, code }: lsp.Diagnostic): string => `${range.start.line}:${code}`;
  const known = new Set(first.map(keyOf));
  return [...first, ...second.filter((it) => !known.has(keyOf(it)))];
}
