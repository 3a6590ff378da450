import { followChild, type OutputSink } from "../../core/kit/processes.ts";
import type { Environment } from "../../core/kit/system.ts";
import { type Data, passedOn, sleep, type ToolContext, ToolError, toToolError } from "../../core/kit/tool.ts";
import { STILL_RUNNING } from "../shell/jobs/run_work.ts";
import { inTerminal, type Launch, shellArguments, variablesFor } from "../shell/run/launch.ts";
import { endLine, Output, WHOLE_BYTES } from "../shell/run/output.ts";
import { probeOf, Readiness } from "../shell/run/ready.ts";
import { afterSeconds } from "../shell/run/timer.ts";
import type { NodeState } from "./events.ts";
import type { Graph } from "./graph.ts";
import { PrefixedLines } from "./lines.ts";
import type { Task } from "./plan.ts";
import { asText, type StepValue, withValues } from "./values.ts";

const RETRY_PAUSE_MS = { first: 100, longest: 5000 };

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
  #value?: StepValue;
  #log?: Record<"stdout" | "stderr", PrefixedLines>;
  #readiness?: Readiness;
  #outlivedRun = false;

  constructor(readonly graph: Graph, readonly task: Task) {
    this.state = { id: task.id, status: "pending", exit_code: null, duration_ms: 0 };
  }

  get value(): StepValue {
    if (this.#value) return this.#value;
    if (this.output?.stdout.truncated) {
      const message = `The output of ${this.task.id} is over ${WHOLE_BYTES} bytes, too much to pass on. Use a file.`;
      throw new ToolError("output_budget_exceeded", message);
    }
    const [stdout = "", stderr = ""] = [this.output?.stdout.text(), this.output?.stderr.text()];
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
      await this.#runUnlessFresh();
    } catch (thrown) {
      this.#finish(toToolError(thrown));
    }
    this.releasedAt = performance.now();
    return !this.error || this.state.allowed === true;
  }

  async #runUnlessFresh(): Promise<void> {
    const { task, graph: { context } } = this;
    const launch = task.run === undefined ? undefined : this.#launch(task.run);
    const input = launch ? undefined : this.#withValues(task.input ?? {});
    const freshness = (task.inputs ?? task.outputs) === undefined
      ? undefined
      : new (await import("./freshness.ts")).Freshness(
        context,
        task,
        launch?.cwd ?? context.workspace,
        launch ?? input,
      );
    const last = await freshness?.check();
    if (last) {
      this.#value = last.value;
      return this.#finish(undefined, "fresh");
    }
    await this.#withRetries(() => this.#attempt(launch, input));
    if (this.service) return;
    this.state.status = "success";
    await freshness?.record(task.consumed ? this.value : undefined);
    this.#finish();
  }

  async #withRetries(attempt: () => Promise<void>): Promise<void> {
    const { signal } = this.graph.context;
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

  async #attempt(launch: Launch | undefined, input: unknown): Promise<void> {
    const { task: { id, run, tool, deadline, ready, consumed }, graph } = this;
    const command = launch ? [launch.program, ...launch.args] : [tool!, JSON.stringify(input)];
    const cwd = launch?.cwd ?? graph.context.workspace;
    graph.emit({ type: "dag_attempt", id, command, text: run ?? command.join(" "), cwd });
    this.output = new Output(graph.context, consumed ? WHOLE_BYTES : graph.captureLimit, graph.streamed);
    this.state.exit_code = null;
    if (launch && graph.canShareLauncher(this.task)) {
      return this.#judge(await graph.launchers.run(launch, this.#write), graph.context);
    }
    const timeUp = new AbortController();
    const context = graph.context.with({ signal: AbortSignal.any([graph.context.signal, timeUp.signal]) });
    const late = ready === undefined ? "It was killed at its deadline" : "It was not ready by its deadline";
    using _timer = afterSeconds(deadline, () => timeUp.abort(new ToolError("timeout", `${late} of ${deadline}s.`)));
    if (!launch) await this.#call(tool!, input, context);
    else if (ready === undefined) this.#judge(await this.#spawn(launch, context), context);
    else await this.#serve(launch, new Readiness(probeOf(ready)), context);
  }

  #launch(command: string): Launch {
    const { task, graph } = this;
    const program = graph.shellFor(task);
    const entries = Object.entries(this.#withValues(task.env ?? {}) as Data).map(([name, it]) => [name, asText(it)]);
    const env = variablesFor(graph.context, Object.fromEntries(entries) as Environment);
    const launch = { program, args: shellArguments(graph.context, program, command), cwd: graph.folderFor(task), env };
    return graph.input.pty ? inTerminal(graph.context, launch) : launch;
  }

  #withValues(value: unknown): unknown {
    return this.task.consumes ? withValues(value, (id) => this.graph.node(id).value) : value;
  }

  async #spawn(launch: Launch, context: ToolContext): Promise<number> {
    const child = await this.graph.job.start(launch, false, context);
    child.exitCode.then(() => this.#outlivedRun = this.graph.runEnded.aborted);
    const exitCode = await followChild(child, this.#write, context.runtime.signal);
    if (context.signal.aborted) await child.stop();
    else if (child.alive) this.graph.leftRunning.push(child);
    return exitCode;
  }

  #judge(exitCode: number, { signal }: ToolContext): void {
    this.state.exit_code = exitCode;
    signal.throwIfAborted();
    if (exitCode !== 0) throw new ToolError("command_failed", `It exited with ${exitCode}.`, { exitCode });
  }

  async #serve(launch: Launch, readiness: Readiness, attempt: ToolContext): Promise<void> {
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
    this.service = running.then((exitCode) =>
      this.#outlivedRun ? attempt.signal.throwIfAborted() : this.#judge(exitCode, attempt)
    )
      .then(() => this.#finish(), (thrown) => this.#finish(toToolError(thrown)));
  }

  async #call(tool: string, input: unknown, context: ToolContext): Promise<void> {
    const caller = { event: undefined, progress: undefined, flags: { step_of_graph: true } };
    const outcome = await context.invoke(tool, input, caller);
    const { text, data, exitCode } = outcome;
    this.data = data;
    this.state.exit_code = exitCode;
    if (this.task.consumed) this.#value = { text, data };
    this.#write("stdout", new TextEncoder().encode(text));
    if (outcome.ok && exitCode !== STILL_RUNNING) return;
    if (outcome.ok) throw new ToolError("timeout", "It has not finished, and goes on in the background.");
    this.#write("stderr", new TextEncoder().encode(endLine(outcome.error.message)));
    throw passedOn(outcome.error, outcome.error.message, { exitCode });
  }

  readonly #write: OutputSink = (stream, bytes) => {
    const { graph, graph: { job }, task: { id, label } } = this;
    if (bytes.length === 0) return;
    this.output!.write(stream, bytes);
    this.#readiness?.see(stream, bytes);
    graph.emit({ type: "dag_output", id, stream, bytes });
    job.readiness?.see(stream, bytes);
    if (!job.logging) return;
    const lines = (): PrefixedLines => new PrefixedLines(`[${label}] `, (prefixed) => job.log(prefixed));
    (this.#log ??= { stdout: lines(), stderr: lines() })[stream].write(bytes);
  };

  #endLog(): void {
    this.output?.close();
    this.#log?.stdout.end();
    this.#log?.stderr.end();
  }

  #finish(error?: ToolError, status: "success" | "fresh" = "success"): void {
    const { state, task, graph } = this;
    const cancelled = error !== undefined && graph.context.signal.aborted;
    this.#endLog();
    this.error = error;
    state.duration_ms = Math.round(performance.now() - this.startedAt);
    state.status = cancelled ? "cancelled" : error ? "failed" : status;
    if (status === "fresh") state.exit_code = 0;
    if (error) state.error = { code: error.code, message: error.message };
    if (error && !cancelled && task.allow_failure) state.allowed = true;
    else if (error && !cancelled) graph.failures.push(this);
    graph.changed(this);
  }
}
