import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import type { Child } from "../../core/kit/processes.ts";
import { readLines } from "../../core/kit/system.ts";
import { messageOf, Pace, settlesWithin } from "../../core/kit/tool.ts";

const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
const KEPT_NOISE = 2000;
/** How long a server gets to leave by itself once its input ends, and its last words to arrive. */
const PARTING_MS = 500;

/** The server had gone before it could read the message. */
export class Undelivered extends Error {}

/** MCP over the pipes of a program that hanzo started under its policy. The SDK's own would start it unconfined. */
export class ChildTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what the server printed that was not MCP. */
  noise = "";
  /** Why the server is gone, if it left by itself. */
  ending?: string;
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;
  #closing?: Promise<void>;
  #errors?: Promise<void>;

  constructor(readonly child: Child) {
    this.#writer = child.stdin.getWriter();
  }

  // The SDK knows a stdio transport by these two.
  get pid(): number {
    return this.child.pid;
  }
  readonly stderr = null;

  start(): Promise<void> {
    const report = (error: Error) => this.onerror?.(error);
    this.#errors = this.#readErrors().catch(report);
    const messages = this.#readMessages().catch(report);
    // Something that the server started may hold its pipes open after it has gone.
    const exited = this.child.exitCode.then(() => settlesWithin(messages, PARTING_MS));
    Promise.race([messages, exited]).then(() => this.close());
    return Promise.resolve();
  }

  async send(message: JSONRPCMessage): Promise<void> {
    try {
      await this.#writer.write(new TextEncoder().encode(serializeMessage(message)));
    } catch (error) {
      void this.close();
      throw new Undelivered(messageOf(error), { cause: error });
    }
  }

  close(): Promise<void> {
    return this.#closing ??= this.#close();
  }

  async #close(): Promise<void> {
    // Closing fails if the server has gone, and waits for ever if it has stopped reading.
    void Promise.allSettled([this.#writer.close()]);
    if (await settlesWithin(this.child.exitCode, PARTING_MS)) {
      this.ending ??= `it exited with ${await this.child.exitCode}`;
    }
    await this.child.stop();
    if (this.#errors) await settlesWithin(this.#errors, PARTING_MS);
    this.onclose?.();
  }

  async #readMessages(): Promise<void> {
    for await (const line of readLines(this.child.stdout, MAX_MESSAGE_BYTES)) {
      if (line === null) {
        this.ending = `it sent a message of over ${MAX_MESSAGE_BYTES} bytes`;
        return;
      }
      const pace = new Pace();
      const message = parsed(line);
      if (pace.due) await pace.rest();
      if (message) this.onmessage?.(message);
      else this.#keep(`${line}\n`);
    }
  }

  async #readErrors(): Promise<void> {
    const decoder = new TextDecoder();
    for await (const chunk of this.child.stderr) this.#keep(decoder.decode(chunk, { stream: true }));
  }

  #keep(text: string): void {
    this.noise = (this.noise + text).slice(-KEPT_NOISE);
  }
}

/** Many servers print a banner or a log on stdout. */
function parsed(line: string): JSONRPCMessage | undefined {
  try {
    return deserializeMessage(line);
  } catch {
    return undefined;
  }
}
