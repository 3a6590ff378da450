import {
  type Child,
  followChild,
  Masker,
  type OutputSink,
  type StartOptions,
  type Stream,
} from "../../core/kit/processes.ts";
import { type Data, passedOn, sleep, type ToolContext, ToolError, toToolError } from "../../core/kit/tool.ts";
import { STILL_RUNNING } from "../shell/jobs/run_work.ts";
import { inTerminal, type Launch } from "../shell/run/launch.ts";
import { endLine, Output, WHOLE_BYTES } from "../shell/run/output.ts";
import { probeOf, Readiness } from "../shell/run/ready.ts";
import { afterSeconds } from "../shell/run/timer.ts";
import { TaskLog } from "./cache/log.ts";
import type { StepCheck } from "./cache/step_check.ts";
import type { Hit, Run } from "./cache/task_cache.ts";
import { Commands } from "./commands.ts";
import type { NodeState } from "./events.ts";
import type { Graph } from "./graph.ts";
import { PrefixedLines } from "./lines.ts";
import type { Task } from "./plan.ts";
import { asText, type StepValue, withValues } from "./values.ts";
import { secretsOf } from "./variables.ts";

const RETRY_PAUSE_MS = { first: 100, longest: 5000 };
/** What `finally` gets once the run has been stopped. */
const CLEAN_UP_SECONDS = 25;

/** One task's run: its attempts, its output and its result. */
export class Node {
  readonly state: NodeState;
  /** That of the last attempt. */
  output?: Output;
  /** A tool's data. */
  data?: Data;
  error?: ToolError;
  /** For a service, resolves when it has ended. */
  service?: Promise<void>;
  startedAt = 0;
  /** When the steps after it were released. */
  releasedAt = 0;
  /** Missing unless some step's freshness depends on it. */
  check?: StepCheck;
  readonly #stop?: AbortController;
  #ownContext?: ToolContext;
  #value?: StepValue;
  #maskers?: Record<Stream, Masker>;
  /** What a later step takes, which is data and must be exact. */
  #unmasked?: Output;
  /** For the cache. */
  #kept?: TaskLog;
  #log?: Record<"stdout" | "stderr", PrefixedLines>;
  #readiness?: Readiness;
  #outlivedRun = false;

  constructor(readonly graph: Graph, readonly task: Task) {
    this.state = { id: task.id, status: "pending", exit_code: null, duration_ms: 0 };
    if (graph.input.watch) this.#stop = new AbortController();
  }

  get #context(): ToolContext {
    const { context } = this.graph;
    if (!this.#stop) return context;
    return this.#ownContext ??= context.with({ signal: AbortSignal.any([context.signal, this.#stop.signal]) });
  }

  get value(): StepValue {
    if (this.#value) return this.#value;
    const output = this.#unmasked ?? this.output;
    if (output?.stdout.truncated) {
      const message = `The output of ${this.task.id} is over ${WHOLE_BYTES} bytes, too much to pass on. Use a file.`;
      throw new ToolError("output_budget_exceeded", message);
    }
    const [stdout = "", stderr = ""] = [output?.stdout.text(), output?.stderr.text()];
    const { status, exit_code } = this.state;
    // As in the shell's `$(…)`, the last newlines are no part of the value.
    return { text: stdout.replace(/(?<!\n)\n+$/, ""), data: this.data ?? { status, exit_code, stdout, stderr } };
  }

  /** Resolves to whether the steps that need this one may run. */
  async run(): Promise<boolean> {
    this.startedAt = performance.now();
    this.state.status = "running";
    this.graph.changed(this);
    try {
      // A step that ends at once, or is replayed, is held back by nothing else.
      const behind = this.#context.drain();
      if (behind) await behind;
      await this.#runUnlessFresh();
    } catch (thrown) {
      this.#finish(toToolError(thrown));
    }
    this.releasedAt = performance.now();
    return !this.error || this.state.allowed === true;
  }

  /** Ends this run of the step alone. Only `--watch` does. */
  stop(): void {
    this.#stop?.abort(new ToolError("cancelled", "It was stopped, to start again."));
  }

  async #runUnlessFresh(): Promise<void> {
    const { task, graph } = this;
    if (!(task.run ?? task.tool)) return this.#finish(undefined, graph.isAllCached(task) ? "fresh" : "success");
    const entries = Object.entries(this.#withValues(task.env ?? {}) as Data).map(([name, it]) => [name, asText(it)]);
    const commands = new Commands(graph, task, Object.fromEntries(entries));
    if (task.consumes) graph.addSecrets(secretsOf(task, commands.own));
    const input = task.run === undefined ? this.#withValues(task.input ?? {}) : undefined;
    using check = this.check = graph.freshness?.begin(task, () => commands.definition(input, this.#context));
    const hit = await check?.lookUp();
    if (graph.input.why && hit?.status !== "fresh") this.state.why = check?.why ?? whyAlways(task);
    if (hit) return this.#replay(hit, commands.cwd);
    try {
      const work = (): Promise<void> => this.#work(commands, input);
      await (graph.project?.audit?.(this, commands.cwd, work) ?? work());
    } catch (error) {
      await check?.failed();
      throw error;
    } finally {
      graph.freshness?.invalidate();
    }
    if (this.service) return;
    this.state.status = "success";
    this.#endLog();
    await check?.succeeded(this.#asRun());
    this.#finish();
  }

  async #work(commands: Commands, input: unknown): Promise<void> {
    try {
      await this.#withRetries(() => this.#attempt(commands, input));
    } catch (error) {
      // The first failure is the one to report.
      await this.#cleanUp(commands).catch(({ message }) => this.graph.warn(`${this.task.label}: ${message}`));
      throw error;
    }
    if (!this.service) await this.#cleanUp(commands);
  }

  /** Runs `finally`. It outlasts a stop of the run, for a while. */
  async #cleanUp(commands: Commands): Promise<void> {
    const { task, graph } = this;
    if (task.finally === undefined || !this.output) return;
    const { signal } = this.#context;
    const late = new AbortController();
    using stack = new DisposableStack();
    const limit = (): void => void stack.use(afterSeconds(CLEAN_UP_SECONDS, () => late.abort()));
    if (signal.aborted) limit();
    signal.addEventListener("abort", limit);
    stack.defer(() => signal.removeEventListener("abort", limit));
    using _deadline = afterSeconds(task.deadline, () => late.abort());
    const exitCode = await this.#spawn(commands.launch(task.finally), graph.context.with({ signal: late.signal }));
    if (late.signal.aborted) throw new ToolError("timeout", "Its finally command took too long, and was killed.");
    if (exitCode === 0) return;
    this.state.exit_code ||= exitCode;
    throw new ToolError("command_failed", `Its finally command exited with ${exitCode}.`, { exitCode });
  }

  #replay({ status, log, value, changeId }: Hit, cwd: string): void {
    const { task: { id, run, tool }, graph } = this;
    this.#value = value;
    if (changeId) this.state.change_id = changeId;
    if (log.length) {
      graph.emit({ type: "dag_attempt", id, command: [run ?? tool!], text: run ?? tool!, cwd });
      this.#beginOutput();
      for (const [stream, bytes] of log) this.#write(stream, bytes);
    }
    this.#finish(undefined, status);
  }

  /** `undefined` if its value holds a secret, which must not be stored. */
  #asRun(): Run | undefined {
    const value = this.task.consumed ? this.value : undefined;
    if (value && this.graph.secrets.length && JSON.stringify(this.graph.maskedData(value)) !== JSON.stringify(value)) {
      return undefined;
    }
    const log = this.#kept?.bytes() ?? new Uint8Array();
    this.#kept = undefined;
    return { log, value, durationMs: Math.round(performance.now() - this.startedAt) };
  }

  async #withRetries(attempt: () => Promise<void>): Promise<void> {
    const { signal } = this.#context;
    for (let tried = 1;; tried++) {
      try {
        return await attempt();
      } catch (error) {
        if (tried > (this.task.retries ?? 0) || signal.aborted) throw error;
        this.#endLog();
        await sleep(Math.min(RETRY_PAUSE_MS.first * 2 ** (tried - 1), RETRY_PAUSE_MS.longest), signal);
        this.state.attempts = tried + 1;
        this.graph.changed(this);
      }
    }
  }

  async #attempt(commands: Commands, input: unknown): Promise<void> {
    const { task: { id, run, tool, deadline, ready, origin }, graph } = this;
    const plain = run === undefined ? undefined : commands.launch(run);
    const launch = plain && graph.input.pty ? inTerminal(graph.context, plain) : plain;
    const command = (launch ? [launch.program, ...launch.args] : [tool!, JSON.stringify(input)]).map(graph.masked);
    const cwd = launch?.cwd ?? graph.context.workspace;
    graph.emit({ type: "dag_attempt", id, command, text: graph.masked(run ?? command.join(" ")), cwd });
    this.#beginOutput();
    this.#kept = origin && this.task.inputs && ready === undefined ? new TaskLog() : undefined;
    this.state.exit_code = null;
    if (launch && graph.canShareLauncher(this.task)) {
      return this.#judge(await graph.launchers.run(launch, this.#write), graph.context);
    }
    const timeUp = new AbortController();
    const context = graph.context.with({ signal: AbortSignal.any([this.#context.signal, timeUp.signal]) });
    const late = ready === undefined ? "It was killed at its deadline" : "It was not ready by its deadline";
    using _timer = afterSeconds(deadline, () => timeUp.abort(new ToolError("timeout", `${late} of ${deadline}s.`)));
    if (!launch) await this.#call(tool!, input, context);
    else if (graph.lendsTerminal(this.task)) this.#judge(await this.#interact(launch, context), context);
    else if (ready === undefined) this.#judge(await this.#spawn(launch, context), context);
    else await this.#serve(commands, launch, new Readiness(probeOf(ready)), context);
  }

  #beginOutput(): void {
    const { task: { consumed }, graph } = this;
    const masks = graph.secrets.length > 0;
    this.output = new Output(graph.context, consumed && !masks ? WHOLE_BYTES : graph.captureLimit, graph.streamed);
    this.#maskers = masks ? { stdout: new Masker(graph.secrets), stderr: new Masker(graph.secrets) } : undefined;
    this.#unmasked = masks && consumed ? new Output(graph.context, WHOLE_BYTES, true) : undefined;
  }

  async #interact(launch: Launch, context: ToolContext): Promise<number> {
    const { graph, task: { id } } = this;
    const { withTerminal } = await import("./interactive.ts");
    graph.emit({ type: "dag_terminal", id, taken: true });
    try {
      return await withTerminal(context, launch, (lent, started) => this.#spawn(lent, context, started));
    } finally {
      this.#flushMaskers();
      graph.emit({ type: "dag_terminal", id, taken: false });
    }
  }

  #withValues(value: unknown): unknown {
    return this.task.consumes ? withValues(value, (id) => this.graph.node(id).value) : value;
  }

  async #spawn(launch: StartOptions, context: ToolContext, started?: (child: Child) => void): Promise<number> {
    const child = await this.graph.job.start(launch, false, context);
    started?.(child);
    child.exitCode.then(() => this.#outlivedRun = this.graph.runEnded.aborted);
    const exitCode = await followChild(child, this.#write, context.runtime.signal, () => context.caller.drain?.());
    if (context.signal.aborted) await child.stop();
    else if (child.alive) this.graph.leftRunning.push(child);
    return exitCode;
  }

  #judge(exitCode: number, { signal }: ToolContext): void {
    this.state.exit_code = exitCode;
    signal.throwIfAborted();
    if (exitCode !== 0) throw new ToolError("command_failed", `It exited with ${exitCode}.`, { exitCode });
  }

  async #serve(commands: Commands, launch: Launch, readiness: Readiness, attempt: ToolContext): Promise<void> {
    const { runEnded } = this.graph;
    const context = attempt.with({ signal: AbortSignal.any([attempt.signal, runEnded]) });
    await readiness.refuseIfTaken(context);
    this.#readiness = readiness;
    const running = this.#spawn(launch, context);
    if (!await readiness.reachedBefore(running, context)) {
      this.#judge(await running, context);
      throw new ToolError("command_failed", "It exited with 0 before it was ready.");
    }
    this.state.ready = true;
    this.graph.changed(this);
    // Being stopped at the end of the run is how a service succeeds.
    this.service = running.finally(() => this.#cleanUp(commands))
      .then((exitCode) => this.#outlivedRun ? attempt.signal.throwIfAborted() : this.#judge(exitCode, attempt))
      .then(() => this.#finish(), (thrown) => this.#finish(toToolError(thrown)));
  }

  async #call(tool: string, input: unknown, context: ToolContext): Promise<void> {
    const caller = { event: undefined, progress: undefined, flags: { step_of_graph: true } };
    const outcome = await context.invoke(tool, input, caller);
    const { text, data, exitCode } = outcome;
    this.data = this.graph.maskedData(data);
    this.state.exit_code = exitCode;
    if (this.task.consumed) this.#value = { text, data };
    this.#write("stdout", new TextEncoder().encode(text));
    if (outcome.ok && exitCode !== STILL_RUNNING) return;
    if (outcome.ok) throw new ToolError("timeout", "It has not finished, and goes on in the background.");
    this.#write("stderr", new TextEncoder().encode(endLine(outcome.error.message)));
    throw passedOn(outcome.error, outcome.error.message, { exitCode });
  }

  readonly #write: OutputSink = (stream, bytes) => {
    this.#readiness?.see(stream, bytes);
    this.#unmasked?.write(stream, bytes);
    this.#show(stream, this.#maskers ? this.#maskers[stream].push(bytes) : bytes);
  };

  #show(stream: Stream, bytes: Uint8Array): void {
    const { graph, graph: { job }, task: { id, label } } = this;
    if (bytes.length === 0) return;
    this.output!.write(stream, bytes);
    this.#kept?.write(stream, bytes);
    graph.emit({ type: "dag_output", id, stream, bytes });
    job.readiness?.see(stream, bytes);
    if (!job.logging) return;
    const lines = (): PrefixedLines => new PrefixedLines(`[${label}] `, (prefixed) => job.log(prefixed));
    (this.#log ??= { stdout: lines(), stderr: lines() })[stream].write(bytes);
  }

  #flushMaskers(): void {
    for (const stream of this.#maskers ? ["stdout", "stderr"] as const : []) {
      this.#show(stream, this.#maskers![stream].flush());
    }
  }

  #endLog(): void {
    this.#flushMaskers();
    this.output?.close();
    this.#log?.stdout.end();
    this.#log?.stderr.end();
  }

  #finish(error?: ToolError, status: "success" | "fresh" | "restored" = "success"): void {
    const { state, task, graph } = this;
    const cancelled = error !== undefined && this.#context.signal.aborted;
    if (error && graph.secrets.length) {
      error = passedOn(error, graph.masked(error.message), { exitCode: error.exitCode });
    }
    this.#endLog();
    this.#kept = undefined;
    this.error = error;
    state.duration_ms = Math.round(performance.now() - this.startedAt);
    state.status = cancelled ? "cancelled" : error ? "failed" : status;
    if (status !== "success" || !(task.run ?? task.tool)) state.exit_code = 0;
    if (state.status === "failed" && task.origin) {
      state.rerun = graph.masked(
        graph.project?.audit ? task.origin.rerun.replace(" run ", " run --audit ") : task.origin.rerun,
      );
    }
    if (error) state.error = { code: error.code, message: error.message };
    if (error && !cancelled && task.allow_failure) state.allowed = true;
    else if (error && !cancelled) graph.failures.push(this);
    graph.changed(this);
  }
}

function whyAlways({ ready }: Task): string {
  return ready === undefined ? "it has no inputs" : "it is a service";
}
