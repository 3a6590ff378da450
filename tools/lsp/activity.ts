import type * as lsp from "vscode-languageserver-protocol";
import { abortable, settlesWithin } from "../../core/kit/tool.ts";
import type { Connection } from "./connection.ts";
import { pathOf } from "./positions.ts";
import type { ServerSpec } from "./servers.ts";

export interface Published extends lsp.PublishDiagnosticsParams {
  /** Its place among everything that the server has announced. */
  tick: number;
}

/** What a server announces by itself: its loading, its work in progress and its diagnostics. */
export class Activity {
  readonly published = new Map<string, Published>();
  /** Counts announcements. */
  tick = 0;
  /** When the last compiler run that has finished began. */
  checkedFrom = -1;
  /** The server's own word that it could not load the project. */
  trouble?: string;
  readonly #work = new Map<lsp.ProgressToken, { title: string; tick: number; isCheck: boolean }>();
  #loading: boolean;
  #next = Promise.withResolvers<void>();

  constructor(readonly connection: Connection, spec: ServerSpec) {
    this.#loading = Boolean(spec.readyLog || spec.reportsStatus);
    this.#on<lsp.LogMessageParams>("window/logMessage", ({ message }) => {
      if (spec.readyLog?.test(message)) this.#loading = false;
    });
    this.#on<{ quiescent: boolean; health: string; message?: string }>("experimental/serverStatus", (status) => {
      this.#loading = !status.quiescent;
      this.trouble = status.health === "ok" ? undefined : status.message?.trim().slice(0, 400);
    });
    this.#on<lsp.PublishDiagnosticsParams>("textDocument/publishDiagnostics", (params) => {
      this.published.set(pathOf(params.uri) ?? params.uri, { ...params, tick: this.tick });
    });
    this.#on<{ token: lsp.ProgressToken; value: { kind: string; title: string } }>("$/progress", ({ token, value }) => {
      const isCheck = spec.saveCheck?.test(String(token)) ?? false;
      if (value.kind === "begin") this.#work.set(token, { title: value.title, tick: this.tick, isCheck });
      if (value.kind !== "end") return;
      if (isCheck) this.checkedFrom = this.#work.get(token)?.tick ?? this.checkedFrom;
      this.#work.delete(token);
    });
  }

  get loading(): boolean {
    return this.#loading;
  }

  /** What the server is doing that would make an answer partial. */
  get busyWith(): string | undefined {
    return this.#loading ? "loading the project" : [...this.#work.values()].find((it) => !it.isCheck)?.title;
  }

  get checking(): boolean {
    return [...this.#work.values()].some((it) => it.isCheck);
  }

  /** Whether the condition came to hold in time. It throws if the server ends. */
  async until(holds: () => boolean, milliseconds: number, signal: AbortSignal): Promise<boolean> {
    const end = Date.now() + milliseconds;
    while (!holds()) {
      const either = AbortSignal.any([signal, this.connection.signal]);
      if (!await settlesWithin(abortable(this.#next.promise, either), end - Date.now())) return false;
      either.throwIfAborted();
    }
    return true;
  }

  #on<Params>(method: string, handle: (params: Params) => void): void {
    this.connection.rpc.onNotification(method, (params: Params) => {
      this.tick++;
      handle(params);
      this.#next.resolve();
      this.#next = Promise.withResolvers();
    });
  }
}
