import { Lines } from "../../core/kit/syntax.ts";
import type { Activity } from "./activity.ts";
import type { Connection } from "./connection.ts";
import { uriOf } from "./positions.ts";
import { languageId, type ServerSpec } from "./servers.ts";

/** A file as the server has been told it. */
export interface Document {
  readonly path: string;
  readonly uri: string;
  lines: Lines;
  version: number;
  /** The project's generation and the server's tick when it was last sent. */
  generation: number;
  tick: number;
}

const MAX_KEPT_OPEN = 250;

/** The files that a server has open, from the least recently used. */
export class Documents {
  /** Grows whenever any file of the project changes. */
  generation = 0;
  readonly #open = new Map<string, Document>();
  #version = 0;

  constructor(readonly connection: Connection, readonly activity: Activity, readonly spec: ServerSpec) {}

  get paths(): string[] {
    return [...this.#open.keys()];
  }

  get(path: string): Document | undefined {
    return this.#open.get(path);
  }

  /** Opens the file with this text, or changes it to that. */
  set(path: string, text: string): Document {
    const document = this.#open.get(path) ?? this.#announce(path, text);
    this.#open.delete(path);
    this.#open.set(path, document);
    if (document.lines.text === text) return document;
    document.lines = new Lines(text);
    this.generation++;
    this.resend(document);
    return document;
  }

  /** Sends the text as a new version, which makes the server check it again. */
  resend(document: Document): void {
    Object.assign(document, this.#nextVersion());
    this.connection.notify("textDocument/didChange", {
      textDocument: { uri: document.uri, version: document.version },
      contentChanges: [{ text: document.lines.text }],
      // clangd would otherwise skip a text that it has seen, though its headers have changed.
      ...this.spec.indexesOnCheck && { wantDiagnostics: true, forceRebuild: true },
    });
  }

  close(path: string): void {
    if (this.#open.delete(path)) {
      this.connection.notify("textDocument/didClose", { textDocument: { uri: uriOf(path) } });
    }
  }

  trim(): void {
    if (this.#open.size > MAX_KEPT_OPEN) this.paths.slice(0, -MAX_KEPT_OPEN).forEach((path) => this.close(path));
  }

  #announce(path: string, text: string): Document {
    const document = { path, uri: uriOf(path), lines: new Lines(text), ...this.#nextVersion() };
    const { uri, version } = document;
    this.connection.notify("textDocument/didOpen", {
      textDocument: { uri, version, languageId: languageId(this.spec, path), text },
    });
    return document;
  }

  #nextVersion(): Pick<Document, "version" | "generation" | "tick"> {
    return { version: ++this.#version, generation: this.generation, tick: this.activity.tick };
  }
}
