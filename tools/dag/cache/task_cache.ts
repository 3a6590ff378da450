import type { OutputSink } from "../../../core/kit/processes.ts";
import { hashBytes } from "../../../core/kit/snapshot.ts";
import { fingerprint } from "../../../core/kit/system.ts";
import { Pace, parseJson, ToolError, toToolError } from "../../../core/kit/tool.ts";
import type { Graph } from "../graph.ts";
import type { Task } from "../plan.ts";
import type { StepValue } from "../values.ts";
import type { FileSet } from "./file_set.ts";
import { LocalCache, type Result, RESULT_VERSION, type StoredFile } from "./local.ts";
import { piecesOf } from "./log.ts";
import type { RemoteCache } from "./remote.ts";
import { remoteOf } from "./remote_settings.ts";

/** A result that stands in for a run. */
export interface Hit {
  status: "fresh" | "restored";
  log: Parameters<OutputSink>[];
  value?: StepValue;
  /** Of the restore. */
  changeId?: string;
}

/** What a run gave. */
export interface Run {
  log: Uint8Array;
  value?: StepValue;
  durationMs: number;
}

const encoder = new TextEncoder();

/** The results that one run of tasks can use and add to. No fault of a cache fails a task. */
export class TaskCache {
  readonly #local: LocalCache;
  readonly #remote?: Promise<RemoteCache>;
  /** A model can change what its commands do in ways that no key covers, so its results stay in this checkout. */
  readonly #ownSuffix: string;
  /** Once some content has proved damaged, what the store seems to have is written again. */
  #rewrites: boolean;

  constructor(readonly graph: Graph, readonly root: string) {
    const { context } = graph;
    const settings = remoteOf(context);
    this.#local = new LocalCache(context.state);
    this.#ownSuffix = `-${fingerprint(root)}`;
    this.#rewrites = graph.input.force === true;
    this.#remote = settings && import("./remote.ts").then((it) => new it.RemoteCache(graph, settings, this.#local));
  }

  /** Makes the outputs those of the result with this key, if there is one. */
  async use(task: Task, key: string, outputs: FileSet): Promise<Hit | undefined> {
    for (const name of [key, key + this.#ownSuffix]) {
      const hit = await this.#attempt(task, name, outputs, "cached", () => this.#local.read(name));
      if (hit) return hit;
    }
    const remote = await this.#remote;
    return remote && await this.#attempt(task, key, outputs, "remote", () => remote.fetch(key));
  }

  async add(task: Task, key: string, outputs: FileSet, { log, value, durationMs }: Run): Promise<void> {
    const { content } = this.#local;
    const { context } = this.graph;
    const files = outputs.files().map(({ path, real, entry: { kind, mode, hash, size } }) => (
      { path, real, kind, mode: mode & 0o777, hash: kind === "folder" ? "" : hash, size }
    ));
    const problem = files.length
      ? (await import("./restore.ts")).whyUnrestorable(context, this.root, files)
      : undefined;
    if (problem) this.graph.warn(`The outputs of ${task.label} are not stored, since ${problem}.`);
    const pace = new Pace(context.signal);
    for (const { real, kind, hash, size } of problem ? [] : files) {
      if (kind === "file" && (this.#rewrites || content.sizeOf(hash) !== size)) await content.putFile(real, hash, size);
      if (pace.due) await pace.rest();
    }
    const list = files.map(({ path, kind, mode, hash }) => ({ path, kind, mode, hash } as StoredFile));
    const put = (it: unknown): Promise<string> => content.putBytes(encoder.encode(JSON.stringify(it)));
    const result: Result = {
      version: RESULT_VERSION,
      key,
      outputs: outputs.digest && await hashBytes(outputs.digest),
      files: problem || files.length === 0 ? undefined : await put(list),
      log: log.length ? await content.putBytes(log) : undefined,
      value: value && await put(value),
      duration_ms: durationMs,
    };
    const byModel = context.scope.driver === "model";
    // Or the next run would bring back the result that this one was forced to replace.
    this.forget(key);
    this.#local.write(byModel ? key + this.#ownSuffix : key, result);
    if (!problem) (await this.#remote)?.send(result);
  }

  forget(key: string): void {
    for (const name of [key, key + this.#ownSuffix]) this.#local.results.remove(name);
  }

  /** Waits for what is being sent, which pruning could otherwise take away. */
  async close(): Promise<void> {
    await (await this.#remote)?.idle();
    await this.#local.close(this.graph.context.scope.config.cache?.max_bytes);
  }

  async #attempt(
    task: Task,
    name: string,
    outputs: FileSet,
    source: "cached" | "remote",
    find: () => Result | undefined | Promise<Result | undefined>,
  ): Promise<Hit | undefined> {
    try {
      const result = await find();
      const hit = result && await this.#apply(task, result, outputs);
      if (!hit) return undefined;
      this.graph.keepingState(() => source === "remote" ? this.#local.write(name, result) : this.#local.markUsed(name));
      return hit;
    } catch (thrown) {
      this.graph.context.signal.throwIfAborted();
      const { code, message } = toToolError(thrown);
      if (code === "damaged_state") {
        this.#rewrites = true;
        this.graph.keepingState(() => this.#local.results.remove(name));
      }
      this.graph.warn(`The ${source} result of ${task.label} was not used. ${message}`);
    }
  }

  async #apply(task: Task, result: Result, outputs: FileSet): Promise<Hit | undefined> {
    const { content } = this.#local;
    const isRight = result.outputs === (outputs.digest && await hashBytes(outputs.digest));
    if ((task.consumed && !result.value) || (!isRight && !result.files)) return undefined;
    const log = result.log ? piecesOf(await content.read(result.log)) : [];
    const value = task.consumed ? parseValue(await content.read(result.value!)) : undefined;
    if (isRight) return { status: "fresh", log, value };
    const [{ restore }, files] = await Promise.all([import("./restore.ts"), this.#local.filesOf(result)]);
    const changed = await restore(this.graph.context, this.root, outputs, files, content);
    return { status: changed ? "restored" : "fresh", log, value, changeId: changed?.id };
  }
}

function parseValue(bytes: Uint8Array): StepValue {
  const value = parseJson(new TextDecoder().decode(bytes)) as StepValue | undefined;
  if (typeof value?.text === "string") return value;
  throw new ToolError("damaged_state", "Its value is damaged.");
}
