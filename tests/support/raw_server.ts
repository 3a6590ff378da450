import { readLines } from "../../core/os/stdio.ts";
import type { Project } from "./project.ts";

/** `hanzo mcp` on bare pipes, for what an SDK's client would never do. Nothing is read until `reply` asks. */
export class RawServer {
  readonly process: Deno.ChildProcess;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #lines: AsyncGenerator<string | null>;
  readonly #early = new Map();
  #lastId = 0;

  constructor(project: Project, args: string[] = []) {
    this.process = project.spawn(["mcp", ...args]);
    this.#input = this.process.stdin.getWriter();
    this.#lines = readLines(this.process.stdout, Infinity);
    const clientInfo = { name: "raw", version: "1" };
    this.request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  }

  /** Sends a request, and returns its id. */
  request(method: string, params: object = {}) {
    this.notify(method, params, ++this.#lastId);
    return this.#lastId;
  }

  notify(method: string, params: object, id?: number) {
    const line = `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`;
    void Promise.allSettled([this.#input.write(new TextEncoder().encode(line))]);
  }

  call(name: string, input: object) {
    return this.request("tools/call", { name, arguments: input });
  }

  async reply(id: number) {
    while (!this.#early.has(id)) {
      const { value, done } = await this.#lines.next();
      if (done) throw new Error(`The server ended before it answered request ${id}.`);
      const message = JSON.parse(value!);
      if (!message.method) this.#early.set(message.id, message);
    }
    return this.#early.get(id).result;
  }

  endInput() {
    return this.#input.close();
  }

  async [Symbol.asyncDispose]() {
    await Promise.allSettled([this.#input.abort(), this.#lines.return(undefined), this.process.stderr.cancel()]);
    await this.process[Symbol.asyncDispose]();
  }
}
