import { largeAssetPath } from "../../core/kit/package.ts";
import { type Child, entryCommand } from "../../core/kit/processes.ts";
import { readLines, userEnvironment } from "../../core/kit/system.ts";
import { abortable, messageOf, type Service, ToolContext, ToolError } from "../../core/kit/tool.ts";
import { ONNX_NATIVE, ONNX_WASM } from "./assets.ts";
import type { Engine } from "./onnx_engines.ts";

interface Model {
  folder: string;
  weights: string;
}

/** What the process is started with. */
export interface Job extends Model {
  engine: Engine;
}

/** Each embedding is the Base64 of its floats. */
export type Reply = { embeddings: string[] } | { error: string };

/** Beyond this, more threads hardly speed up one short text. */
const MAX_THREADS = 8;
const IDLE_MS = 10 * 60_000;

/** The process that runs one model. It takes one request at a time, starts again after a crash, and ends when idle. */
export class ModelProcess implements Service {
  /** What runs the model, and why, if that is the slower choice. */
  engine?: { name: Engine["name"]; fallback?: string };
  #line?: Line;
  #turn: Promise<unknown> = Promise.resolve();
  #idle?: ReturnType<typeof setTimeout>;

  embed(context: ToolContext, model: Model, texts: string[]): Promise<Float32Array[]> {
    const result = this.#turn.then(() => this.#embed(context, model, texts));
    this.#turn = Promise.allSettled([result]);
    return abortable(result, context.signal);
  }

  async close(): Promise<void> {
    clearTimeout(this.#idle);
    const line = this.#line;
    this.#line = undefined;
    await line?.child.stop();
  }

  async #embed(context: ToolContext, model: Model, texts: string[]): Promise<Float32Array[]> {
    context.signal.throwIfAborted();
    clearTimeout(this.#idle);
    try {
      if (!this.#line?.child.alive) this.#line = await this.#start(context, model);
      const embeddings = await this.#line.ask(texts);
      Deno.unrefTimer(this.#idle = setTimeout(() => this.close(), IDLE_MS));
      return embeddings.map((it) => new Float32Array(Uint8Array.fromBase64(it).buffer));
    } catch (error) {
      await this.close();
      context.signal.throwIfAborted();
      const remedy = "Check embeddings.path, or run `hanzo vector setup` again.";
      throw new ToolError("unavailable", `The model in ${model.folder} cannot be run: ${reasonOf(error)}. ${remedy}`);
    }
  }

  async #start(context: ToolContext, model: Model): Promise<Line> {
    let fallback: string | undefined;
    if (ONNX_NATIVE) {
      try {
        const threads = context.settings.embeddings?.threads ?? Math.min(navigator.hardwareConcurrency, MAX_THREADS);
        const engine = { name: "native", path: await largeAssetPath(ONNX_NATIVE), threads } as const;
        const line = await Line.open(await offline(context), { ...model, engine });
        this.engine = { name: "native" };
        return line;
      } catch (error) {
        context.signal.throwIfAborted();
        fallback = `The model runs as WebAssembly, which is slower, since the native runtime cannot: ${
          reasonOf(error)
        }.`;
      }
    }
    const engine = { name: "wasm", path: await largeAssetPath(ONNX_WASM), threads: 1 } as const;
    const line = await Line.open(context, { ...model, engine });
    this.engine = { name: "wasm", fallback };
    return line;
  }
}

/** The native library can send telemetry, so whatever the call's policy is, it runs where nothing can be sent. */
async function offline({ call, scope, settings }: ToolContext): Promise<ToolContext> {
  // It runs only hanzo's own code, so it needs none of what guards a command.
  const { network_hosts: _hosts, deny_read: _denied, ...policy } = settings.sandbox_policy;
  const sandbox_policy = { ...policy, mode: "read-only", network_access: false } as const;
  const confined = new ToolContext({
    ...call,
    scope: { ...scope, unconfined: false, settings: { ...settings, guard: undefined, sandbox_policy } },
  });
  const { missing } = await confined.processes.sandbox();
  if (missing) throw new Error(`it must be kept off the network, and ${missing}`);
  return confined;
}

function reasonOf(error: unknown): string {
  return messageOf(error).trim().replace(/\.$/, "");
}

/** A running process with its model loaded. */
class Line {
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;
  readonly #replies: AsyncGenerator<string | null>;

  private constructor(readonly child: Child) {
    this.#writer = child.stdin.getWriter();
    this.#replies = readLines(child.stdout, Infinity);
    // A program that uses hanzo as a library must be able to end while the model is loaded.
    child.unref();
  }

  static async open({ processes }: ToolContext, job: Job): Promise<Line> {
    const env = { ...userEnvironment(), ORT_DISABLE_TELEMETRY: "1" };
    const command = entryCommand("tools/vector/model.entry.ts", [JSON.stringify(job)], env);
    const trusted = job.engine.name === "wasm";
    const line = new Line(
      await processes.start({ ...command, trusted, stdin: "piped", stderr: "null", lifetime: "runtime" }),
    );
    try {
      await line.#answer();
      return line;
    } catch (error) {
      await line.child.stop();
      throw error;
    }
  }

  async ask(texts: string[]): Promise<string[]> {
    // If the process has gone, the missing answer tells how.
    this.#writer.write(new TextEncoder().encode(`${JSON.stringify(texts)}\n`)).catch(() => {});
    return await this.#answer();
  }

  async #answer(): Promise<string[]> {
    // Waiting on an unreferenced process does not keep this one running.
    const awake = setInterval(() => {}, 60_000);
    try {
      const { value } = await this.#replies.next();
      if (!value) throw new Error(`its process ended with code ${await this.child.exitCode}`);
      const reply: Reply = JSON.parse(value);
      if ("error" in reply) throw new Error(reply.error);
      return reply.embeddings;
    } finally {
      clearInterval(awake);
    }
  }
}
