// The rule: a step is skipped only if running it would give the same result.
import { hashBytes, isSameInode } from "../../../core/kit/snapshot.ts";
import { fingerprint } from "../../../core/kit/system.ts";
import { isConfined, type Scope, ToolError, toToolError } from "../../../core/kit/tool.ts";
import type { Graph } from "../graph.ts";
import { listOf, type Task } from "../plan.ts";
import type { FileSet, SelectedFile } from "./file_set.ts";
import type { Freshness } from "./freshness.ts";
import { Records, type StepRecord, takeTurn } from "./records.ts";
import type { Hit, Run } from "./task_cache.ts";
import type { Kind } from "./trees.ts";

/** A step as it is about to run. */
export interface Definition {
  /** A real path. */
  cwd: string;
  /** All but files that decides what it does, by the names that `why` uses. None holds an absolute path. */
  parts: Record<string, string>;
  /** Gives the output of one of its `runtime_inputs`. */
  probe(command: string): Promise<string>;
  /** Two steps with the same one get the same output from a probe. */
  probeId(): string;
  signal: AbortSignal;
}

/** Files that a step's key covers, which must stand still while it runs. */
interface Covered {
  owner: StepCheck;
  kind: Kind;
  files: FileSet;
}

/** Changes with what a key covers, so that no result of an older scheme is taken. */
const SCHEME = "hanzo 1";
const MAX_WRITTEN_PATHS = 20_000;

/** One step's key: whether a result stands for it, and the recording of a new one. */
export class StepCheck implements Disposable {
  /** `undefined` if something that decides its result cannot be known. */
  key?: string;
  /** As they were when it began. */
  inputs?: FileSet;
  /** What made it run. */
  why?: string;
  readonly #graph: Graph;
  readonly #records: Records;
  readonly #parts: Record<string, string>;
  readonly #covered: Covered[] = [];
  readonly #hasOutputs: boolean;
  /** Whether it can be skipped at all. */
  readonly #skippable: boolean;
  #last?: StepRecord;
  #lock?: Deno.FsFile;
  #failed = false;
  /** The digest of its outputs when it ended. `undefined` if that is not known. */
  #made?: string;
  #upstream?: Promise<string | undefined>;

  constructor(
    readonly run: Freshness,
    readonly task: Task,
    readonly definition: Definition,
    readonly needs: readonly [Task, StepCheck | undefined][],
  ) {
    const { origin, inputs, outputs, ready, label } = task;
    this.#graph = run.graph;
    this.#records = new Records(
      run.graph,
      run.folder,
      origin?.name ?? [task.run, task.tool, definition.cwd, inputs, outputs, label],
    );
    this.#parts = { ...definition.parts, ...hiddenPart(run.graph.context.scope) };
    this.#hasOutputs = listOf(outputs).some((it) => !it.startsWith("!"));
    this.#made = this.#hasOutputs ? undefined : "";
    this.#skippable = ready === undefined && (origin ? inputs : inputs ?? outputs) !== undefined;
  }

  /** Takes the step's turn, which lasts until this is disposed of. With no hit, the step must run. */
  async lookUp(): Promise<Hit | undefined> {
    const { input } = this.#graph;
    await this.#takeTurn();
    const problem = await this.#workOutKey().then(() => undefined, (thrown) => this.#reasonOf(thrown));
    if (!this.#skippable) return undefined;
    if (problem) {
      this.#graph.warn(`${this.task.label} will run every time, because ${problem}`);
      this.why = problem.replace(/\.$/, "");
      return undefined;
    }
    this.#last = this.#records.read();
    const outputs = await this.#select("outputs").catch((thrown) => void this.#reasonOf(thrown));
    const hit = input.force || !outputs ? undefined : await this.#find(outputs);
    if (hit?.status === "restored") this.run.invalidate();
    if (input.why && hit?.status !== "fresh") this.why = input.force ? "it was forced" : await this.#explain(outputs);
    if (hit) this.#made = hit.status === "fresh" ? outputs!.digest : (await this.#select("outputs")).digest;
    // With no key in it, a run that is cut short is never taken for a success.
    if (!hit) this.#write({}, this.inputs);
    else if (this.#last?.key !== this.key) this.#write({ key: this.key, outputs: await this.#madeHash() }, this.inputs);
    return hit;
  }

  /** Records a success, unless the files that its key covers were written meanwhile. `run` is missing if it may not be. */
  async succeeded(run?: Run): Promise<void> {
    const { task, key } = this;
    let outputs: FileSet;
    try {
      outputs = await this.#select("outputs");
      const unmatched = outputs.unmatched({ orFolder: true });
      if (unmatched.length) throw new ToolError("path_not_found", `no file matches ${unmatched.join(", ")}.`);
    } catch (thrown) {
      const reason = this.#reasonOf(thrown);
      if (!this.#skippable) return this.#graph.warn(`Among the outputs of ${task.label}, ${reason}`);
      return this.#graph.warn(`${task.label} will run every time, because of its outputs: ${reason}`);
    }
    this.#made = outputs.digest;
    if (!this.#skippable || !key || !run) return;
    try {
      const written = await this.#writtenMeanwhile(outputs);
      if (written) return this.#write({ written });
      await this.run.cache?.add(task, key, outputs, run);
      this.#write({ key, outputs: await this.#madeHash(), value: this.run.cache ? undefined : run.value });
    } catch (thrown) {
      // The step has done its work, whatever becomes of the record.
      if (this.definition.signal.aborted) return;
      if (thrown instanceof ToolError) this.#graph.warn(`${task.label} was not recorded. ${thrown.message}`);
      else this.#graph.lostState(thrown);
    }
  }

  async failed(): Promise<void> {
    const { key } = this;
    this.#failed = true;
    this.run.invalidate();
    if (this.definition.signal.aborted) return;
    if (key && this.#skippable) this.#graph.keepingState(() => this.run.cache?.forget(key));
    if (this.task.allow_failure) this.#made = (await this.#select("outputs").catch(() => undefined))?.digest;
  }

  [Symbol.dispose](): void {
    this.#lock?.close();
    this.#lock = undefined;
  }

  async #takeTurn(): Promise<void> {
    const { task: { origin, outputs, run, tool, label }, definition: { cwd, signal } } = this;
    if (!this.#skippable && !this.#hasOutputs) return;
    // Steps that write the same outputs take turns too.
    const identity = origin ? [cwd, this.#hasOutputs ? outputs : origin.name] : [cwd, run, tool, label];
    const { lock, waited } = await takeTurn(this.#graph, this.run.folder, identity, { label, signal });
    this.#lock = lock;
    if (waited) this.run.invalidate();
  }

  /** Throws what keeps it from being known. */
  async #workOutKey(): Promise<void> {
    const { task, definition } = this;
    const parts = this.#parts;
    if (task.inputs !== undefined) parts["its inputs"] = await this.#readInputs();
    else if (this.#skippable && !this.#hasOutputs) throw unknown("of its outputs: no file is named.");
    for (const command of task.origin?.runtime_inputs ?? []) {
      const id = definition.probeId() + command;
      if (!this.run.probes.has(id)) this.run.probes.set(id, definition.probe(command));
      parts[`the output of \`${command}\``] = await this.run.probes.get(id)!.catch((thrown) => {
        throw unknown(`of its runtime_inputs: ${this.#reasonOf(thrown)}`);
      });
    }
    for (const [{ origin, label }, check] of this.needs) {
      const product = check && await this.#productOf(check);
      if (product === undefined) throw unknown(`what ${label} gives cannot be known.`);
      // Steps without an id can share a label.
      parts[`the dependency ${origin?.name ?? label}`] = (parts[`the dependency ${origin?.name ?? label}`] ?? "") +
        product;
    }
    this.key = await hashBytes(JSON.stringify([SCHEME, Object.entries(parts).sort(([a], [b]) => a < b ? -1 : 1)]));
  }

  async #readInputs(): Promise<string> {
    const inputs = this.inputs = await this.#select("inputs").catch((thrown) => {
      throw unknown(`of its inputs: ${this.#reasonOf(thrown)}`);
    });
    const unmatched = inputs.unmatched();
    if (inputs.patterns.length === 0) throw unknown("of its inputs: no file is named.");
    if (unmatched.length === inputs.patterns.length) {
      throw unknown(`of its inputs: no file matches ${unmatched.join(", ")}.`);
    }
    if (unmatched.length) {
      this.#graph.warn(`Among the inputs of ${this.task.label}, no file matches ${unmatched.join(", ")}.`);
    }
    this.#covered.push({ owner: this, kind: "inputs", files: inputs });
    return inputs.digest;
  }

  /** A dependency's outputs as they are now, or else its key and inputs, and what its own dependencies made. */
  async #productOf(other: StepCheck): Promise<string | undefined> {
    const upstream = await other.#madeBefore();
    const known = other.#hasOutputs ? other.#made : other.key;
    if (known === undefined || upstream === undefined) return undefined;
    const kind = other.#hasOutputs ? "outputs" : other.inputs && "inputs";
    const files = kind && await other.#select(kind);
    if (files) this.#covered.push({ owner: other, kind, files });
    return JSON.stringify([other.#failed, other.#hasOutputs ? "" : other.key, files?.digest, upstream]);
  }

  /** A digest of all the outputs behind this step. A library's code runs in its users' tests though they do not change. */
  #madeBefore(): Promise<string | undefined> {
    const digest = async (): Promise<string | undefined> => {
      const all: (string | undefined)[] = [];
      for (const [, other] of this.needs) all.push(other && other.#made, other && await other.#madeBefore());
      if (all.includes(undefined)) return undefined;
      const made = [...new Set(all.filter(Boolean))];
      return made.length > 1 ? await hashBytes(JSON.stringify(made)) : made[0] ?? "";
    };
    return this.#upstream ??= digest();
  }

  async #find(outputs: FileSet): Promise<Hit | undefined> {
    if (this.run.cache) return await this.run.cache.use(this.task, this.key!, outputs);
    const last = this.#last;
    if (last?.key !== this.key || (this.task.consumed && !last!.value)) return undefined;
    return last!.outputs === await hashBytes(outputs.digest)
      ? { status: "fresh", log: [], value: last!.value }
      : undefined;
  }

  /**
   * What was written, unless the result can be trusted. A file that holds what it held may have held something else in
   * between. That is taken for the step's own doing, as a formatter's, only if its last run wrote that file too.
   */
  async #writtenMeanwhile(outputs: FileSet): Promise<StepRecord["written"]> {
    const paths: string[] = [];
    const digests: string[] = [];
    let changed = false;
    for (const { owner, kind, files } of this.#covered) {
      const now = await owner.#select(kind);
      digests.push(now.digest);
      for (const [{ real }, isChanged] of writtenBetween(files, now)) {
        // A step may add to the outputs of its dependency, as long as it declares them.
        if (kind === "outputs" && outputs.covers(real)) continue;
        paths.push(real);
        changed ||= isChanged;
      }
    }
    const digest = fingerprint(digests.join());
    const before = this.#last?.written;
    const known = new Set(before?.digest === digest ? before.paths : []);
    const isOwn = !changed && paths.slice(0, MAX_WRITTEN_PATHS).every((path) => known.has(path));
    return isOwn ? undefined : { paths: paths.slice(0, MAX_WRITTEN_PATHS), digest };
  }

  async #explain(outputs?: FileSet): Promise<string> {
    const now = {
      parts: this.#parts,
      inputs: this.inputs,
      cwd: this.definition.cwd,
      outputs: await hashBytes(outputs?.digest ?? ""),
    };
    return (await import("./why.ts")).whyOf(this.#graph.context, this.#records, this.#last, now);
  }

  async #madeHash(): Promise<string> {
    return await hashBytes(this.#made!);
  }

  #write(record: Omit<StepRecord, "parts">, inputs?: FileSet): void {
    const parts = Object.fromEntries(Object.entries(this.#parts).map(([name, text]) => [name, fingerprint(text)]));
    this.#records.write(
      { ...record, parts },
      parts["its inputs"] === this.#last?.parts["its inputs"] ? undefined : inputs,
    );
  }

  #select(kind: Kind): Promise<FileSet> {
    return this.run.trees.select(this.definition.cwd, listOf(this.task[kind]), kind);
  }

  /** Throws a stop or a bug on. */
  #reasonOf(thrown: unknown): string {
    this.definition.signal.throwIfAborted();
    const { code, message } = toToolError(thrown);
    if (code === "internal_error") throw thrown;
    return message;
  }
}

/** Its message follows "because". */
function unknown(reason: string): ToolError {
  return new ToolError("invalid_input", reason);
}

/** Each file that was written, and whether it now differs. */
function writtenBetween(before: FileSet, after: FileSet): [SelectedFile, changed: boolean][] {
  if (before.digest === after.digest && before.parts.every(({ tree }, at) => tree === after.parts[at].tree)) return [];
  const old = new Map(before.files().map((file) => [file.path, file]));
  const written: [SelectedFile, boolean][] = [];
  for (const file of after.files()) {
    const [was, is] = [old.get(file.path)?.entry, file.entry];
    old.delete(file.path);
    const changed = was?.kind !== is.kind || (is.kind !== "folder" && (was.hash !== is.hash || was.mode !== is.mode));
    if (changed || (is.kind !== "folder" && !isSameInode(was, is))) written.push([file, changed]);
  }
  return written.concat([...old.values()].map((file) => [file, true]));
}

/** A step that cannot read a file may quietly do without it. */
function hiddenPart(scope: Scope): Record<string, string> {
  const { guard, deny_patterns, sandbox_policy: { deny_read = [], allow_read = [] } } = scope.settings;
  if (!isConfined(scope) || (!guard && !deny_read.length)) return {};
  return { "what the sandbox hides": JSON.stringify([guard ? deny_patterns : [], deny_read, allow_read]) };
}
