import { Readable } from "node:stream";
import * as lsp from "vscode-languageserver-protocol/node";
import type { Child } from "../../core/kit/processes.ts";
import { concatBytes } from "../../core/kit/system.ts";
import { abortable, settlesWithin, sleep, ToolError } from "../../core/kit/tool.ts";

const STDERR_KEPT = 1500;
const EXIT_WAIT_MS = 500;
/** The server was interrupted by a change, and asks for the request again. */
const TRANSIENT: number[] = [lsp.LSPErrorCodes.ContentModified, lsp.LSPErrorCodes.ServerCancelled];
const MAX_ATTEMPTS = 20;

/** JSON-RPC with a server's process. Once that has ended, every request fails and says so. */
export class Connection {
  readonly rpc: lsp.MessageConnection;
  readonly #lifetime = new AbortController();
  #stderr = "";

  constructor(readonly name: string, readonly child: Child) {
    const reader = new lsp.StreamMessageReader(Readable.from(child.stdout, { objectMode: false }));
    // Its timer would keep hanzo alive after a server died in mid-message.
    reader.partialMessageTimeout = 0;
    this.rpc = lsp.createMessageConnection(reader, this.#writer());
    this.rpc.onError(([error]) => this.#end(`sent something that is not LSP (${error.message.slice(0, 200)})`));
    const drained = this.#keepStderr();
    child.exitCode.then(async (code) => {
      await settlesWithin(drained, EXIT_WAIT_MS);
      this.#end(`exited with ${code}`);
    });
    this.rpc.onClose(async () => {
      if (!await settlesWithin(child.exitCode, EXIT_WAIT_MS)) this.#end("closed its output");
    });
  }

  /** Aborts when the server has ended. */
  get signal(): AbortSignal {
    return this.#lifetime.signal;
  }

  async request<Result>(method: string, params: object, signal: AbortSignal): Promise<Result> {
    const either = AbortSignal.any([signal, this.signal]);
    for (let attempt = 1;; attempt++) {
      const cancellation = new lsp.CancellationTokenSource();
      try {
        either.throwIfAborted();
        return await abortable(this.rpc.sendRequest<Result>(method, params, cancellation.token), either);
      } catch (error) {
        if (signal.aborted && !this.signal.aborted) cancellation.cancel();
        // The exit code is on its way, and tells more.
        if (error instanceof lsp.ConnectionError) await sleep(10 * EXIT_WAIT_MS, either);
        if (!(error instanceof lsp.ResponseError)) throw error;
        if (!TRANSIENT.includes(error.code) || attempt === MAX_ATTEMPTS) throw this.#refusal(method, error);
        await sleep(25 * attempt, either);
      }
    }
  }

  notify(method: string, params: object): void {
    try {
      this.rpc.sendNotification(method, params);
    } catch (error) {
      // The next request reports that the server has gone.
      if (!(error instanceof lsp.ConnectionError)) throw error;
    }
  }

  async close(): Promise<void> {
    if (!this.signal.aborted) {
      // Some servers leave temporary files unless they are asked to exit.
      const farewell = async (): Promise<void> => {
        await this.rpc.sendRequest("shutdown");
        await this.rpc.sendNotification("exit");
        await this.child.exitCode;
      };
      await settlesWithin(farewell(), EXIT_WAIT_MS);
    }
    this.#end("was stopped");
    await this.child.stop();
  }

  #refusal(method: string, { code, message }: lsp.ResponseError): ToolError {
    if (code === lsp.ErrorCodes.MethodNotFound) return new ToolError("unsupported", `${this.name} lacks ${method}.`);
    return new ToolError("server_refused", `${this.name} refused: ${message}`);
  }

  #end(how: string): void {
    if (this.signal.aborted) return;
    const message = `The language server ${this.name} ${how}. The next call starts it again.`;
    this.#lifetime.abort(new ToolError("server_crashed", message, { text: this.#stderr.trim() }));
    this.rpc.dispose();
    this.child.stop();
  }

  /**
   * The library's writer waits a turn and sends the header apart, which wakes the server twice.
   * It would also leave the error of a failed write unhandled.
   */
  #writer(): lsp.MessageWriter {
    const writer = this.child.stdin.getWriter();
    const encoder = new TextEncoder();
    const write = async (message: lsp.Message): Promise<void> => {
      const body = encoder.encode(JSON.stringify(message));
      await writer.write(concatBytes([encoder.encode(`Content-Length: ${body.length}\r\n\r\n`), body])).catch(
        async () => {
          if (!await settlesWithin(this.child.exitCode, EXIT_WAIT_MS)) this.#end("closed its input");
        },
      );
    };
    return { write, onError: lsp.Event.None, onClose: lsp.Event.None, end(): void {}, dispose(): void {} };
  }

  async #keepStderr(): Promise<void> {
    const decoder = new TextDecoder();
    for await (const chunk of this.child.stderr) {
      this.#stderr = (this.#stderr + decoder.decode(chunk, { stream: true })).slice(-STDERR_KEPT);
    }
  }
}
