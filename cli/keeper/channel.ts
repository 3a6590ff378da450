import { readChunks, readLines } from "../../core/host/stdio.ts";
import type { Data, Outcome } from "../../core/tool/result.ts";

/** From the command line to the keeper. A connection carries one call. */
export type Request =
  | { type: "call"; tool: string; input: unknown; flags?: Data; methods: string[]; env: Record<string, string> }
  | { type: "answer"; id: number; value?: unknown; error?: { code: string; message: string } }
  | { type: "cancel" }
  | { type: "stop" };

/** From the keeper. `method` names a function of the command line's `Caller`. */
export type Reply =
  | { type: "accepted"; pid: number }
  | { type: "method"; id: number; method: string; args: unknown[]; signalAt: number }
  /** The signal among that method's arguments has aborted. */
  | { type: "withdraw"; id: number }
  | { type: "outcome"; outcome: Outcome };

const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;

/** JSON lines over a socket. A peer that has gone shows as the end of `messages`. */
export class Channel<In, Out> {
  #sending = Promise.resolve();

  constructor(readonly connection: Deno.Conn) {}

  async *messages(): AsyncGenerator<In> {
    try {
      for await (const line of readLines(readChunks(this.connection), MAX_MESSAGE_BYTES)) {
        if (line === null) throw new RangeError(`A keeper message may have at most ${MAX_MESSAGE_BYTES} bytes.`);
        yield JSON.parse(line, revive);
      }
    } catch (error) {
      if (!isGone(error)) throw error;
    }
  }

  send(message: Out): Promise<void> {
    const bytes = new TextEncoder().encode(`${JSON.stringify(message, replace)}\n`);
    return this.#sending = this.#sending.then(async () => {
      try {
        for (let sent = 0; sent < bytes.length;) sent += await this.connection.write(bytes.subarray(sent));
      } catch (error) {
        if (!isGone(error)) throw error;
      }
    });
  }

  [Symbol.dispose](): void {
    this.connection[Symbol.dispose]();
  }
}

function isGone(error: unknown): boolean {
  return error instanceof Error && /^(BrokenPipe|ConnectionReset|BadResource|Interrupted)$/.test(error.name);
}

function replace(_key: string, value: unknown): unknown {
  if (value instanceof Uint8Array) return { $hanzoBytes: value.toBase64() };
  return value instanceof AbortSignal ? undefined : value;
}

function revive(_key: string, value: unknown): unknown {
  const encoded = (value as { $hanzoBytes?: unknown } | null)?.$hanzoBytes;
  return typeof encoded === "string" ? Uint8Array.fromBase64(encoded) : value;
}
