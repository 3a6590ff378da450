import { realPath, stampOf, statIfPresent } from "../../../core/kit/system.ts";
import { settlesWithin, sleep, type ToolContext, ToolError } from "../../../core/kit/tool.ts";
import type { Report } from "../../shell/jobs/job.ts";
import { Graph, type GraphOptions, type ProjectRun } from "../graph.ts";
import { closureOf, listOf, type Plan, type Task } from "../plan.ts";
import { schedule } from "../scheduler.ts";
import type { TaskFile } from "./files.ts";

/** Between two looks. A change is acted on once a look finds no further one. */
const PAUSE_MS = 120;
/** A task that is still at work gets this long to end by itself, since it may be the one that made the change. */
const GRACE_MS = 2000;
/** A task that changes its own inputs this often in a row would never stop. */
const MAX_OWN_CHANGES = 3;

/** A graph that runs again what a change affects, until it is stopped or a task file changes. */
export class WatchedGraph extends Graph {
  /** Whether each task that has started passed. An entry lasts until a change affects the task. */
  readonly #started = new Map<Task, Promise<boolean>>();
  /** The digest of each task's inputs that its last run stands for. */
  readonly #seen = new Map<Task, string>();
  readonly #ownChanges = new Map<Task, number>();
  readonly #definitions: string[];
  #round = 0;
  #reload = false;

  constructor(call: ToolContext, input: GraphOptions, plan: Plan, project: ProjectRun, files: readonly TaskFile[]) {
    super(call, input, plan, project);
    this.#definitions = files.flatMap((
      { path, folder, value },
    ) => [path, ...listOf(value.env_files).map((it) => realPath(it, folder))]);
  }

  override report(): Report {
    const { text, data } = super.report();
    return { text, data: { ...data, task_file_changed: this.#reload || undefined } };
  }

  protected override async runSteps(jobs: number): Promise<void> {
    const { tasks } = this.plan;
    const dependents = Map.groupBy(
      tasks.flatMap((task) => this.needs.get(task)!.map((need) => ({ need, task }))),
      ({ need }) => need,
    );
    const definitions = this.#lookAtDefinitions();
    if (!tasks.some(({ inputs }) => inputs)) this.warn("No task has inputs, so only the task file is watched.");
    try {
      for (
        this.#startRound(jobs);
        definitions === this.#lookAtDefinitions();
        await sleep(PAUSE_MS, this.context.signal)
      ) {
        const changed = await this.#settledChanges();
        if (changed.length === 0) continue;
        const affected = closureOf(changed, (task) => dependents.get(task)?.map((it) => it.task));
        this.context.info(`The inputs of ${changed.map(({ label }) => label).join(", ")} changed.`);
        await this.#stop(tasks.filter((task) => affected.has(task)));
        for (const task of affected) this.#forget(task);
        this.#startRound(jobs);
      }
      // What it now says has not been approved, so that takes a new call.
      this.#reload = true;
      this.notes.push("A task file changed, which ends this watch.");
      this.failures.length = 0;
    } catch (error) {
      if (!this.context.signal.aborted) throw error;
    } finally {
      await this.#stop(tasks, 0);
    }
  }

  /** A task that no change has affected is not started again: its last run stands, ended or not. */
  #startRound(jobs: number): void {
    const round = ++this.#round;
    const steps = this.steps();
    const isOver = (): boolean => round !== this.#round || this.context.signal.aborted;
    this.freshness?.invalidate();
    schedule(this.plan, jobs, {
      ...steps,
      run: (task) => this.#started.get(task) ?? this.#started.set(task, this.#runOnce(task)).get(task)!,
      skip: (task, cause) =>
        void (isOver() || this.node(task.id).state.status !== "pending" || steps.skip(task, cause)),
      stopped: isOver,
    }).then(() => {
      if (!isOver()) this.emit({ type: "dag_round", nodes: this.nodes.map(({ state }) => ({ ...state })) });
    });
  }

  async #runOnce(task: Task): Promise<boolean> {
    const node = this.node(task.id);
    this.#seen.set(task, await this.#digestOf(task));
    const passed = await node.run();
    if (node.state.status === "cancelled" || node.service) return passed;
    const now = await this.#digestOf(task);
    const count = now === this.#seen.get(task) ? 0 : (this.#ownChanges.get(task) ?? 0) + 1;
    this.#ownChanges.set(task, count);
    if (count >= MAX_OWN_CHANGES) {
      this.warn(`The inputs of ${task.label} change whenever it runs. Exclude what it writes, with !.`);
      this.#seen.set(task, now);
    }
    return passed;
  }

  /** An editor or a checkout writes several files, so this waits until they stand still. */
  async #settledChanges(): Promise<Task[]> {
    for (let last = "";; await sleep(PAUSE_MS, this.context.signal)) {
      this.freshness?.invalidate();
      const changed = new Map<Task, string>();
      for (const task of [...this.#seen.keys()]) {
        const digest = await this.#digestOf(task);
        if (digest !== this.#seen.get(task)) changed.set(task, digest);
      }
      const now = JSON.stringify([...changed.values()]);
      if (changed.size === 0 || now === last) return [...changed.keys()];
      last = now;
    }
  }

  async #stop(tasks: readonly Task[], graceMs = GRACE_MS): Promise<void> {
    this.#round++;
    const working = Promise.all(tasks.map((task) => this.#started.get(task)));
    if (graceMs) await settlesWithin(working, graceMs);
    for (const { id } of tasks) this.node(id).stop();
    await working;
    await Promise.all(tasks.map(({ id }) => this.node(id).service));
  }

  #forget(task: Task): void {
    this.#started.delete(task);
    this.#seen.delete(task);
    this.renew(task);
  }

  /** Files that cannot be read count as one more state. */
  async #digestOf({ cwd, inputs }: Task): Promise<string> {
    if (inputs === undefined) return "";
    return await this.freshness!.trees.select(cwd!, listOf(inputs), "inputs")
      .then(({ digest }) => digest, (error) => error instanceof ToolError ? error.code : "unreadable");
  }

  #lookAtDefinitions(): string {
    return this.#definitions.map(statIfPresent).map(stampOf).join();
  }
}
