import type * as lsp from "vscode-languageserver-protocol";
import { type Change, editOfUnchanged } from "../../core/kit/files.ts";
import { applySplices, Lines, type Splice } from "../../core/kit/syntax.ts";
import { isWithin } from "../../core/kit/system.ts";
import { ToolError } from "../../core/kit/tool.ts";
import type { Inquiry } from "../lsp/inquiry.ts";
import type { Covers } from "../lsp/locations.ts";
import { offsetAt, pathOf } from "../lsp/positions.ts";
import { serves } from "../lsp/servers.ts";
import { readSource } from "../lsp/source.ts";
import type { Survey } from "../lsp/survey.ts";

/** One file's text before and after. */
export interface Revision {
  kind: "revision";
  path: string;
  /** Absent for a new file. */
  original?: string;
  text: string;
  /** The last round of edits, and the text that they were made to. */
  last?: { base: string; splices: Splice[] };
}

type Operation = NonNullable<lsp.WorkspaceEdit["documentChanges"]>[number];

/** A server's edits, gathered in memory so that they can be checked, added to, and written as one change. */
export class Draft {
  /** What a search of the workspace found beside the server's edits. */
  survey?: Survey;
  readonly notes: string[] = [];
  readonly #steps: (Revision | Change)[] = [];

  constructor(readonly inquiry: Inquiry) {}

  get revisions(): Revision[] {
    return this.#steps.filter((step) => step.kind === "revision");
  }

  /** Adds the edits that `produce` gets from the server. */
  async add(produce: () => Promise<(lsp.WorkspaceEdit | null)[]>): Promise<void> {
    const ask = async (): Promise<Operation[]> => (await produce()).map(operationsOf).flatMap(inFileOrder);
    let operations = await ask();
    if (await this.#openIrregular(operations)) operations = await ask();
    for (const operation of operations) await this.#apply(operation);
  }

  /** Adds to the last round of edits. The offsets are those of the text before that round. */
  async splice(path: string, splices: Splice[]): Promise<void> {
    const revision = await this.#revision(path);
    const { base, splices: made } = revision.last ?? { base: revision.text, splices: [] };
    revision.last = { base, splices: [...made, ...splices] };
    revision.text = applySplices(base, revision.last.splices);
  }

  clear(): void {
    this.#steps.length = 0;
  }

  /** Says which places of the files, as they are on disk, an edit touches. `length` is that of what stands there. */
  coverage(length: number): Covers {
    const edited = new Map(this.revisions.map(({ path, last }) => [path, last?.splices ?? []]));
    return (path, _lines, offset) =>
      edited.get(path)?.some(({ start, end }) => start <= offset + length && end >= offset) ?? false;
  }

  get movesFiles(): boolean {
    return this.#steps.some(({ kind }) => kind === "move");
  }

  move(path: string, destination: string, overwrite?: boolean): void {
    this.#steps.push({ kind: "move", path, destination, overwrite });
  }

  /** Lets the server see the draft in place of the files. */
  show(): void {
    for (const { path, text } of this.revisions) {
      if (serves(this.inquiry.session.spec, path)) this.inquiry.pretend(path, text);
    }
  }

  changes(): Change[] {
    return this.#steps.flatMap((step): Change[] => {
      if (step.kind !== "revision") return [step];
      const { path, original, text, last } = step;
      if (original === undefined) return [{ kind: "write", path, content: text, expectedSha256: null }];
      // Whole lines hide the line endings that some servers change, but only exact edits keep a byte that is not text.
      const exact = original.includes("\ufffd") && last?.base === original;
      return original === text ? [] : [editOfUnchanged(path, original, exact ? last.splices : text)];
    });
  }

  /** A server that reads a file by itself may count a BOM, or misread its encoding. An open text leaves no doubt. */
  async #openIrregular(operations: Operation[]): Promise<boolean> {
    const { context: { files }, session: { documents, spec } } = this.inquiry;
    let opened = false;
    for (const path of operations.flatMap((it) => "edits" in it ? [localPath(it.textDocument.uri)] : [])) {
      if (documents.get(path) || !serves(spec, path) || !files.stat(path)) continue;
      const { encoding, text } = await readSource(files, path);
      if (encoding.name === "utf-8" && !encoding.bom) continue;
      documents.set(path, text);
      opened = true;
    }
    return opened;
  }

  async #apply(operation: Operation): Promise<void> {
    if ("edits" in operation) return await this.#edit(localPath(operation.textDocument.uri), operation.edits);
    if (operation.kind === "rename") {
      return this.move(localPath(operation.oldUri), localPath(operation.newUri), operation.options?.overwrite);
    }
    const path = localPath(operation.uri);
    const exists = this.inquiry.context.files.stat(path) !== undefined;
    if (operation.kind === "delete") {
      if (exists || !operation.options?.ignoreIfNotExists) this.#steps.push({ kind: "remove", path });
    } else if (exists && operation.options?.overwrite) {
      Object.assign(await this.#revision(path), { text: "", last: undefined });
    } else if (!exists || !operation.options?.ignoreIfExists) this.#steps.push({ kind: "revision", path, text: "" });
  }

  async #edit(path: string, edits: lsp.TextDocumentEdit["edits"]): Promise<void> {
    const revision = await this.#revision(path);
    const lines = new Lines(revision.text);
    const all = edits.map((edit) => {
      if (!("newText" in edit)) {
        throw new ToolError("unsupported", `${this.inquiry.server} sent a snippet, not an edit.`);
      }
      return { start: offsetAt(lines, edit.range.start), end: offsetAt(lines, edit.range.end), text: edit.newText };
    });
    // A file that belongs to two projects may get the same replacement twice.
    const splices = [...new Map(all.map((it, index) => [it.start < it.end ? JSON.stringify(it) : index, it])).values()];
    revision.last = { base: revision.text, splices };
    revision.text = applySplices(revision.text, splices);
  }

  /** The revision that holds the file's text at this point, following it back through any move. */
  async #revision(path: string): Promise<Revision> {
    let source = path;
    let original: string | undefined;
    for (const step of this.#steps.toReversed()) {
      if (step.kind === "move" && isWithin(step.destination, source)) {
        source = step.path + source.slice(step.destination.length);
      }
      // Editing it before the move comes to the same.
      if (step.kind === "revision" && step.path === source) return step;
    }
    const { context: { files }, session: { documents } } = this.inquiry;
    if (files.stat(source)) original = documents.get(source)?.lines.text ?? (await readSource(files, source)).text;
    const revision: Revision = { kind: "revision", path, original, text: original ?? "" };
    this.#steps.push(revision);
    return revision;
  }
}

function operationsOf(edit: lsp.WorkspaceEdit | null): Operation[] {
  return edit?.documentChanges ??
    Object.entries(edit?.changes ?? {}).map(([uri, edits]) => ({ textDocument: { uri, version: null }, edits }));
}

/** Servers list files in any order, and an approval needs the same diff twice. No edit passes a move, nor its own file's. */
function inFileOrder(operations: Operation[]): Operation[] {
  let run = 0;
  const placed = operations.map((operation) =>
    "edits" in operation ? { operation, run, uri: operation.textDocument.uri } : { operation, run: ++run, uri: "" }
  );
  return placed.sort((a, b) => a.run - b.run || Number(a.uri > b.uri) - Number(a.uri < b.uri)).map((it) =>
    it.operation
  );
}

function localPath(uri: string): string {
  const path = pathOf(uri);
  if (path) return path;
  throw new ToolError("unsupported", `The server wants to change ${uri}, which is not a file. Nothing was written.`);
}
