import {
  INTERNAL_ERROR,
  INVALID_REQUEST,
  isJSONRPCRequest,
  type JSONRPCMessage,
  PARSE_ERROR,
  parseJSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/server";
import { nextTurn, settlesWithin } from "../base/sleep.ts";
import { readLines } from "../os/stdio.ts";

export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
/** How long quick requests get to finish once input ends, so that piping requests in works. */
const LAST_REPLIES_MS = 1000;

/** One JSON-RPC message a line. The SDK's own transport needs Node's streams, which slow the start by a third. */
export class LineTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #closed = Promise.withResolvers<void>();
  readonly #unanswered = new Set<unknown>();
  #allAnswered?: () => void;
  #open = true;

  constructor(readonly input: AsyncIterable<Uint8Array>, readonly write: (line: string) => void) {}

  /** Resolves when the input has ended or the output is closed. */
  get closed(): Promise<void> {
    return this.#closed.promise;
  }

  start(): Promise<void> {
    this.#readAll().catch((error) => this.onerror?.(error)).finally(() => this.close());
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    if (!("method" in message)) this.#answered(message.id);
    try {
      if (this.#open) this.write(serializeMessage(message));
      return Promise.resolve();
    } catch (error) {
      return error instanceof Deno.errors.BrokenPipe ? this.close() : Promise.reject(error);
    }
  }

  close(): Promise<void> {
    if (this.#open) {
      this.#open = false;
      this.onclose?.();
      this.#closed.resolve();
    }
    return Promise.resolve();
  }

  async #readAll(): Promise<void> {
    for await (const line of readLines(this.input, MAX_MESSAGE_BYTES)) {
      if (line === null) await this.#refuse(INVALID_REQUEST, `A message may have at most ${MAX_MESSAGE_BYTES} bytes.`);
      else if (line.trim()) await this.#receive(line);
    }
    if (this.#unanswered.size) {
      await settlesWithin(new Promise<void>((resolve) => this.#allAnswered = resolve), LAST_REPLIES_MS);
    }
    for (const id of [...this.#unanswered]) {
      await this.#refuse(INTERNAL_ERROR, "The input ended before this request finished. Keep stdin open.", id);
    }
  }

  #receive(line: string): void | Promise<void> {
    let message: JSONRPCMessage;
    try {
      const parsed: unknown = JSON.parse(line);
      message = isJSONRPCRequest(parsed) ? parsed : parseJSONRPCMessage(parsed);
    } catch (error) {
      if (error instanceof SyntaxError) return this.#refuse(PARSE_ERROR, "The line is not JSON.");
      return this.#refuse(INVALID_REQUEST, "The line is not a JSON-RPC 2.0 message.", JSON.parse(line)?.id);
    }
    if ("method" in message) {
      if ("id" in message) this.#unanswered.add(message.id);
      else if (message.method === "notifications/cancelled") this.#answered(message.params?.requestId);
    }
    this.onmessage?.(message);
    // Reading on wakes another thread, which a call that is answered at once need not wait for.
    if ("method" in message && message.method === "tools/call") return nextTurn();
  }

  #answered(id: unknown): void {
    if (this.#unanswered.delete(id) && this.#unanswered.size === 0) this.#allAnswered?.();
  }

  #refuse(code: number, message: string, id?: unknown): Promise<void> {
    const known = typeof id === "string" || typeof id === "number" ? id : null;
    return this.send({ jsonrpc: "2.0", id: known, error: { code, message } } as JSONRPCMessage);
  }
}
