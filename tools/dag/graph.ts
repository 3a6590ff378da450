import { chosenShell } from "../../core/kit/package.ts";
import { type Child, maskText, spareDescriptors } from "../../core/kit/processes.ts";
import type { Environment, StateFolder } from "../../core/kit/system.ts";
import { needsSandbox, Pace, passedOn, type ToolContext, ToolError, toToolError } from "../../core/kit/tool.ts";
import { type Job, type Report, SUPERVISED, type Work } from "../shell/jobs/job.ts";
import { findShell } from "../shell/run/launch.ts";
import { captureLimit } from "../shell/run/output.ts";
import type { Freshness } from "./cache/freshness.ts";
import type { GraphEvent } from "./events.ts";
import { Launchers } from "./launchers.ts";
import { Node } from "./node.ts";
import { namesFiles, type Plan, prerequisitesOf, type Task } from "./plan.ts";
import { reportOf } from "./report.ts";
import { schedule, type Steps } from "./scheduler.ts";
import type { DagInput } from "./schema.ts";
import { secretsOf } from "./variables.ts";

export type GraphOptions = Omit<DagInput, "commands"> & { watch?: boolean };

/** What a run of a task file has beyond its plan. */
export interface ProjectRun {
  /** The folder of the top task file. */
  root: string;
  /** For this checkout's records and snapshots. */
  state: StateFolder;
  /** Of every task, selected or not. */
  secrets: readonly string[];
  /** What reading the task files gave cause for. */
  warnings: readonly string[];
  /** Services that were asked for in their own right. The run lasts while they do. */
  lasting: readonly Task[];
  /** Does a task's work, and throws if it touched files that it does not declare. */
  audit?(node: Node, cwd: string, work: () => Promise<void>): Promise<void>;
  ended(graph: Graph): void;
}

/** Steps mostly wait, so even a small machine overlaps this many. */
const LEAST_DEFAULT_JOBS = 8;
const LAUNCHERS_FROM_TASKS = 32;
/** Open files that a running step can cost, and that hanzo keeps for itself. Up to `unchecked` jobs fit any limit. */
const DESCRIPTORS = { step: 6, own: 32, unchecked: 16 };
const MAX_WARNINGS = 100;
/** With more steps, making the graph, ordering it and reporting on it each get a turn of their own. */
const LARGE_GRAPH = 10_000;
/** What all the steps' output may take in memory, and the least that one stream keeps. */
const CAPTURED_BYTES = { total: 256 * 1024 * 1024, least: 4096 };

/** One run of a plan. */
export class Graph implements Work {
  readonly title: string;
  readonly nodes: Node[];
  readonly streamed: boolean;
  readonly captureLimit: number;
  /** In the order in which they failed. */
  readonly failures: Node[] = [];
  /** Groups that outlived their step's command. They end with the run. */
  readonly leftRunning: Child[] = [];
  /** What the policy gives a command. */
  readonly inherited: Environment;
  /** The values to mask in every step's output. */
  readonly secrets: string[] = [];
  readonly warnings = new Set<string>();
  /** Lines for the end of the report. */
  readonly notes: string[] = [];
  /** Missing when no step names files. */
  freshness?: Freshness;
  /** What must succeed before each task, apart from the order of a list. Set for a project, or if a step names files. */
  needs!: Map<Task, Task[]>;
  job!: Job;
  launchers!: Launchers;
  durationMs = 0;
  readonly #byId: Map<string, Node>;
  readonly #shells = new Map<string | undefined, string>();
  readonly #runEnded = new AbortController();
  readonly #cwd: string;
  readonly #useLaunchers: boolean;
  #stateLost = false;
  #endedCount = 0;
  #exitCode: number | null = null;

  constructor(
    readonly call: ToolContext,
    readonly input: GraphOptions,
    readonly plan: Plan,
    readonly project?: ProjectRun,
  ) {
    const { tasks } = plan;
    this.title = tasks.slice(0, 10).map(({ label }) => label).join(", ") + (tasks.length > 10 ? ", …" : "");
    this.nodes = tasks.map((task) => new Node(this, task));
    this.#byId = new Map(this.nodes.map((node) => [node.task.id, node]));
    this.streamed = call.caller.flags?.shows_output === true;
    const share = Math.max(CAPTURED_BYTES.least, Math.floor(CAPTURED_BYTES.total / tasks.length));
    this.captureLimit = Math.min(captureLimit(call, this.streamed), share);
    this.#cwd = project?.root ?? call.files.folder(input.cwd ?? ".");
    for (const task of tasks) if (task.run !== undefined && !task.shell?.includes("/")) this.shellFor(task);
    this.inherited = call.processes.environment();
    this.addSecrets([...project?.secrets ?? [], ...tasks.flatMap((it) => secretsOf(it, this.inherited, it.env ?? {}))]);
    // `sh` would drop a variable whose name it cannot hold, such as an exported bash function.
    const names = Object.keys({ ...this.inherited, ...input.env });
    this.#useLaunchers = tasks.length >= LAUNCHERS_FROM_TASKS && !input.pty && !project &&
      !needsSandbox(call.settings) &&
      names.every((name) => /^[A-Za-z_]\w*$/.test(name));
  }

  get context(): ToolContext {
    return this.job.context;
  }

  /** Aborts when every step has ended, which stops the services. */
  get runEnded(): AbortSignal {
    return this.#runEnded.signal;
  }

  run(job: Job): Promise<void> {
    this.job = job;
    const running = this.#run(job);
    return this.plan.tasks.some((task) => task.finally) ? this.call.commits.waitFor(running) : running;
  }

  /** Resolves when nothing is left to start or to wait for. */
  protected async runSteps(jobs: number): Promise<void> {
    await schedule(this.plan, jobs, this.steps());
    const services = this.failures.length ? [] : this.project?.lasting.map(({ id }) => this.node(id)) ?? [];
    const failed = Promise.withResolvers<void>();
    const ended = services.map(({ service }) => service?.then(() => this.failures.length && failed.resolve()));
    await Promise.race([Promise.all(ended), failed.promise]);
  }

  protected steps(): Steps {
    return {
      run: (task) => this.node(task.id).run(),
      skip: (task, cause) => this.#skip(this.node(task.id), cause),
      stopped: () => this.context.signal.aborted || (this.failures.length > 0 && !this.input.keep_going),
      alone: (task) => this.lendsTerminal(task),
    };
  }

  /** Gives a task a new node, so that it can run again. */
  protected renew(task: Task): void {
    const [old, node] = [this.node(task.id), new Node(this, task)];
    if (this.failures.includes(old)) this.failures.splice(this.failures.indexOf(old), 1);
    this.nodes[this.nodes.indexOf(old)] = node;
    this.#byId.set(task.id, node);
  }

  async #run(job: Job): Promise<void> {
    const started = performance.now();
    const [pace, isLarge] = [new Pace(), this.nodes.length > LARGE_GRAPH];
    const { signal } = job.context;
    this.launchers = new Launchers(job);
    job.began.resolve();
    this.emit({ type: "dag_plan", id: job.id, nodes: this.plan.tasks.map(({ id, label }) => ({ id, label })) });
    for (const warning of this.project?.warnings ?? []) this.warn(warning);
    try {
      const isCached = this.plan.tasks.some(namesFiles);
      if (isCached || this.project) this.needs = await prerequisitesOf(this.plan, { byOrder: false });
      if (isCached) this.freshness = new (await import("./cache/freshness.ts")).Freshness(this);
      if (isLarge) await pace.rest();
      await this.runSteps(this.#jobs());
      if (isLarge) await pace.rest();
    } finally {
      this.#runEnded.abort(new ToolError("cancelled", "The run has ended."));
      const services = this.nodes.map((node) => node.service);
      await Promise.all([...services, this.launchers.close(), ...this.leftRunning.map((child) => child.stop())]);
      await this.freshness?.close();
      this.durationMs = Math.round(performance.now() - started);
    }
    this.project?.ended(this);
    const [first, ...others] = this.failures;
    this.#exitCode = (signal.reason as ToolError | undefined)?.exitCode ?? first?.error?.exitCode ?? 0;
    if (!first) return;
    const { code, message, exitCode } = first.error!;
    const more = others.length ? ` ${others.length} more failed.` : "";
    throw passedOn(
      { code, message },
      `The ${this.project ? "task" : "step"} "${first.task.label}" failed. ${message}${more}`,
      { exitCode },
    );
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

  /** Each warning is given once, and is also part of the result. */
  warn(message: string): void {
    const text = this.masked(message);
    if (this.warnings.has(text) || this.warnings.size > MAX_WARNINGS) return;
    const shown = this.warnings.size < MAX_WARNINGS ? text : "Further warnings are left out.";
    this.warnings.add(shown);
    this.context.warning(shown);
  }

  /** Does something in hanzo's own folder that the run can do without. */
  keepingState<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.lostState(error);
    }
  }

  lostState(thrown: unknown): void {
    if (this.#stateLost) return;
    this.#stateLost = true;
    const reason = toToolError(thrown).message.replace(/ \(os error.*/s, ".");
    this.warn(
      `Results cannot be kept in ${this.call.scope.home}, so steps will run again: ${reason}`,
    );
  }

  addSecrets(values: readonly string[]): void {
    for (const value of new Set(values)) if (!this.secrets.includes(value)) this.secrets.push(value);
  }

  readonly masked = (text: string): string => maskText(text, this.secrets);

  maskedData<T>(data: T): T {
    if (this.secrets.length === 0 || data === undefined) return data;
    return JSON.parse(JSON.stringify(data, (_key, it) => typeof it === "string" ? this.masked(it) : it));
  }

  /** For a task with no command: whether none of those that it is after had to run. */
  isAllCached(task: Task): boolean {
    const needs = this.needs.get(task)!;
    return needs.length > 0 && needs.every(({ id }) => ["fresh", "restored"].includes(this.node(id).state.status));
  }

  /** Only the command line has a terminal to give, and only to work that stays in its process. */
  lendsTerminal({ origin }: Task): boolean {
    return origin?.interactive === true && this.call.caller.flags?.lends_terminal === true &&
      !this.call.get(SUPERVISED);
  }

  shellFor({ shell, origin }: Task): string {
    if (!this.#shells.has(shell)) {
      const bash = origin && shell === undefined ? this.call.processes.find("bash") : undefined;
      this.#shells.set(shell, bash ?? findShell(this.call, shell ?? (origin ? "sh" : chosenShell())));
    }
    return this.#shells.get(shell)!;
  }

  /** Looked up when the step starts, since an earlier step may make the folder. */
  folderFor({ cwd }: Task): string {
    return cwd === (this.project?.root ?? this.input.cwd) ? this.#cwd : this.context.files.folder(cwd!);
  }

  /** A step that may have to be stopped alone, or that has its own folder or variables, gets its own process group. */
  canShareLauncher({ run, cwd, env, deadline, ready, consumed }: Task): boolean {
    return this.#useLaunchers && cwd === this.input.cwd && env === this.input.env && !deadline && !consumed &&
      ready === undefined && !run!.includes("\n");
  }

  /** More steps at once than there are descriptors for would fail to start. */
  #jobs(): number {
    const asked = this.input.jobs ?? Math.max(LEAST_DEFAULT_JOBS, navigator.hardwareConcurrency);
    const wanted = Math.min(asked, this.nodes.length);
    if (wanted <= DESCRIPTORS.unchecked) return asked;
    const spare = spareDescriptors(wanted * DESCRIPTORS.step + DESCRIPTORS.own);
    const jobs = Math.max(1, Math.floor((spare - DESCRIPTORS.own) / DESCRIPTORS.step));
    if (jobs < wanted && this.input.jobs) {
      this.warn(`Only ${jobs} steps run at a time, since few files can be open at once. \`ulimit -n\` sets that.`);
    }
    return jobs;
  }

  #skip(node: Node, cause?: Task): void {
    const cancelled = this.context.signal.aborted;
    node.state.status = cancelled ? "cancelled" : "skipped";
    if (!cancelled) node.state.reason = `${(cause ?? this.failures[0].task).label} failed`;
    this.changed(node);
  }
}
