import { chosenShell } from "../../core/kit/package.ts";
import type { Child } from "../../core/kit/processes.ts";
import { needsSandbox, passedOn, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Job, Report, Work } from "../shell/jobs/job.ts";
import { findShell } from "../shell/run/launch.ts";
import { captureLimit } from "../shell/run/output.ts";
import type { GraphEvent } from "./events.ts";
import { Launchers } from "./launchers.ts";
import { Node } from "./node.ts";
import type { Plan, Task } from "./plan.ts";
import { reportOf } from "./report.ts";
import { schedule } from "./scheduler.ts";
import type { DagInput } from "./schema.ts";

/** Steps mostly wait, so even a small machine overlaps this many. */
const LEAST_DEFAULT_JOBS = 8;
const LAUNCHERS_FROM_TASKS = 32;
/** What all the steps' output may take in memory, and the least that one stream keeps. */
const CAPTURED_BYTES = { total: 256 * 1024 * 1024, least: 4096 };

/** One run of a plan. */
export class Graph implements Work {
  readonly title: string;
  readonly nodes: readonly Node[];
  readonly streamed: boolean;
  readonly captureLimit: number;
  /** In the order in which they failed. */
  readonly failures: Node[] = [];
  /** Groups that outlived their step's command. They end with the run. */
  readonly leftRunning: Child[] = [];
  job!: Job;
  launchers!: Launchers;
  durationMs = 0;
  readonly #byId: Map<string, Node>;
  readonly #shells = new Map<string | undefined, string>();
  readonly #runEnded = new AbortController();
  readonly #cwd: string;
  readonly #useLaunchers: boolean;
  #endedCount = 0;
  #exitCode: number | null = null;

  constructor(readonly call: ToolContext, readonly input: DagInput, readonly plan: Plan) {
    const { tasks } = plan;
    this.title = tasks.slice(0, 10).map(({ label }) => label).join(", ") + (tasks.length > 10 ? ", …" : "");
    this.nodes = tasks.map((task) => new Node(this, task));
    this.#byId = new Map(this.nodes.map((node) => [node.task.id, node]));
    this.streamed = call.caller.flags?.shows_output === true;
    const share = Math.max(CAPTURED_BYTES.least, Math.floor(CAPTURED_BYTES.total / tasks.length));
    this.captureLimit = Math.min(captureLimit(call, this.streamed), share);
    this.#cwd = call.files.folder(input.cwd ?? ".");
    for (const task of tasks) if (task.run !== undefined && !task.shell?.includes("/")) this.shellFor(task);
    // `sh` would drop a variable whose name it cannot hold, such as an exported bash function.
    const names = Object.keys({ ...call.processes.environment(), ...input.env });
    this.#useLaunchers = tasks.length >= LAUNCHERS_FROM_TASKS && !input.pty && !needsSandbox(call.settings) &&
      names.every((name) => /^[A-Za-z_]\w*$/.test(name));
  }

  get context(): ToolContext {
    return this.job.context;
  }

  /** Aborts when every step has ended, which stops the services. */
  get runEnded(): AbortSignal {
    return this.#runEnded.signal;
  }

  async run(job: Job): Promise<void> {
    const started = performance.now();
    const { signal } = job.context;
    this.job = job;
    this.launchers = new Launchers(job);
    job.began.resolve();
    this.emit({ type: "dag_plan", id: job.id, nodes: this.plan.tasks.map(({ id, label }) => ({ id, label })) });
    try {
      await schedule(this.plan, this.input.jobs ?? Math.max(LEAST_DEFAULT_JOBS, navigator.hardwareConcurrency), {
        run: (task) => this.node(task.id).run(),
        skip: (task, cause) => this.#skip(this.node(task.id), cause),
        stopped: () => signal.aborted || (this.failures.length > 0 && !this.input.keep_going),
      });
    } finally {
      this.#runEnded.abort(new ToolError("cancelled", "The run has ended."));
      const services = this.nodes.map((node) => node.service);
      await Promise.all([...services, this.launchers.close(), ...this.leftRunning.map((child) => child.stop())]);
      this.durationMs = Math.round(performance.now() - started);
    }
    const [first, ...others] = this.failures;
    this.#exitCode = (signal.reason as ToolError | undefined)?.exitCode ?? first?.error?.exitCode ?? 0;
    if (!first) return;
    const { code, message, exitCode } = first.error!;
    const more = others.length ? ` ${others.length} more failed.` : "";
    throw passedOn({ code, message }, `The step "${first.task.label}" failed. ${message}${more}`, { exitCode });
  }

  summary(): ReturnType<Work["summary"]> {
    return { exit_code: this.#exitCode, nodes: this.nodes.map(({ state }) => state) };
  }

  report(): Report {
    return reportOf(this);
  }

  node(id: string): Node {
    return this.#byId.get(id)!;
  }

  emit(event: GraphEvent): void {
    this.job.caller.event?.(event);
  }

  changed({ state, task }: Node): void {
    this.emit({ type: "dag_node", node: { ...state } });
    this.job.changed();
    if (state.status === "running") return;
    if (!this.streamed) this.context.progress(++this.#endedCount, this.nodes.length, `${task.label}: ${state.status}`);
  }

  shellFor({ shell }: Task): string {
    if (!this.#shells.has(shell)) this.#shells.set(shell, findShell(this.call, shell ?? chosenShell()));
    return this.#shells.get(shell)!;
  }

  /** Looked up when the step starts, since an earlier step may make the folder. */
  folderFor({ cwd }: Task): string {
    return cwd === this.input.cwd ? this.#cwd : this.context.files.folder(cwd!);
  }

  /** A step that may have to be stopped alone, or that has its own folder or variables, gets its own process group. */
  canShareLauncher({ run, cwd, env, deadline, ready, consumed }: Task): boolean {
    return this.#useLaunchers && cwd === this.input.cwd && env === this.input.env && !deadline && !consumed &&
      ready === undefined && !run!.includes("\n");
  }

  #skip(node: Node, cause?: Task): void {
    const cancelled = this.context.signal.aborted;
    node.state.status = cancelled ? "cancelled" : "skipped";
    if (!cancelled) node.state.reason = `${(cause ?? this.failures[0].task).label} failed`;
    this.changed(node);
  }
}
