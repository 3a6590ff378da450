import { setImmediate } from "node:timers";
import type { ConnectOverCDPTransport } from "playwright-core";
import type { Child } from "../../../core/kit/processes.ts";

/**
 * The DevTools protocol over a child's pipes, as JSON texts that each end in NUL. Unlike a debugging port, no other
 * program can reach it, and Chromium exits when it closes, however hanzo ended.
 */
export class PipeTransport implements ConnectOverCDPTransport {
  onmessage?: (message: object) => void;
  onclose?: (reason?: string) => void;
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;
  readonly #encoder = new TextEncoder();
  #closed = false;

  constructor(readonly child: Child) {
    this.#writer = child.stdin.getWriter();
    this.#read().then(() => this.#end("The browser exited."), (error) => this.#end(String(error)));
  }

  send(message: object): void {
    this.#writer.write(this.#encoder.encode(`${JSON.stringify(message)}\0`)).catch((error) => this.#end(String(error)));
  }

  close(): void {
    this.#end("hanzo closed the browser.");
  }

  async #read(): Promise<void> {
    const decoder = new TextDecoder();
    let unfinished = "";
    for await (const chunk of this.child.stdout) {
      const messages = decoder.decode(chunk, { stream: true }).split("\0");
      messages[0] = unfinished + messages[0];
      unfinished = messages.pop()!;
      for (const message of messages) {
        // Playwright counts on each message's promises being settled before the next message arrives.
        await new Promise((resolve) => setImmediate(resolve));
        if (!this.#closed) this.onmessage?.(JSON.parse(message));
      }
    }
  }

  #end(reason: string): void {
    if (this.#closed) return;
    this.#closed = true;
    this.onclose?.(reason);
  }
}
