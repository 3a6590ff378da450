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
import { nextTurn, Pace, settlesWithin } from "../base/sleep.ts";
import { Outbox } from "../os/outbox.ts";
import { readLines } from "../os/stdio.ts";

export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
/** How long quick requests get to finish once input ends, so that piping requests in works. */
const LAST_REPLIES_MS = 1000;
/** With more than this unread by the client, no request is taken and no progress or log is sent until it has caught up. */
const MAX_UNREAD_BYTES = 8 * 1024 * 1024;
const encoder = new TextEncoder();

/** One JSON-RPC message a line. The SDK's own transport needs Node's streams, which slow the start by a third. */
export class LineTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #closed = Promise.withResolvers<void>();
  readonly #unanswered = new Set<unknown>();
  readonly #outbox: Outbox;
  #allAnswered?: () => void;
  #open = true;

  constructor(readonly input: AsyncIterable<Uint8Array>, write: (bytes: Uint8Array) => Promise<number>) {
    this.#outbox = new Outbox(write, (error) => {
      if (!(error instanceof Deno.errors.BrokenPipe)) this.onerror?.(error as Error);
      void this.close();
    });
  }

  /** Resolves when the input has ended and every reply is written, or when the output is closed. */
  get closed(): Promise<void> {
    return this.#closed.promise;
  }

  start(): Promise<void> {
    this.#readAll().catch((error) => this.onerror?.(error)).finally(() => this.close());
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    if (!("method" in message)) this.#answered(message.id);
    const isDispensable = "method" in message && /^notifications\/(progress|message)$/.test(message.method);
    if (this.#open && !(isDispensable && this.#isBehind)) this.#outbox.add(encoder.encode(serializeMessage(message)));
    return Promise.resolve();
  }

  close(): Promise<void> {
    if (this.#open) {
      this.#open = false;
      this.onclose?.();
      this.#closed.resolve(this.#outbox.emptied());
    }
    return Promise.resolve();
  }

  get #isBehind(): boolean {
    return this.#outbox.bytes > MAX_UNREAD_BYTES;
  }

  async #readAll(): Promise<void> {
    for await (const line of readLines(this.input, MAX_MESSAGE_BYTES)) {
      if (line === null) await this.#refuse(INVALID_REQUEST, `A message may have at most ${MAX_MESSAGE_BYTES} bytes.`);
      else if (line.trim()) await this.#receive(line);
      if (this.#isBehind) await this.#outbox.emptied();
    }
    if (this.#unanswered.size) {
      await settlesWithin(new Promise<void>((resolve) => this.#allAnswered = resolve), LAST_REPLIES_MS);
    }
    for (const id of [...this.#unanswered]) {
      await this.#refuse(INTERNAL_ERROR, "The input ended before this request finished. Keep stdin open.", id);
    }
  }

  #receive(line: string): void | Promise<void> {
    const pace = new Pace();
    let message: JSONRPCMessage;
    try {
      const parsed: unknown = JSON.parse(line);
      message = isJSONRPCRequest(parsed) ? parsed : parseJSONRPCMessage(parsed);
    } catch (error) {
      if (error instanceof SyntaxError) return this.#refuse(PARSE_ERROR, "The line is not JSON.");
      return this.#refuse(INVALID_REQUEST, "The line is not a JSON-RPC 2.0 message.", JSON.parse(line)?.id);
    }
    return pace.due ? pace.rest().then(() => this.#deliver(message)) : this.#deliver(message);
  }

  #deliver(message: JSONRPCMessage): void | Promise<void> {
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
