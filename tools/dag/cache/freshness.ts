import type { StateFolder } from "../../../core/kit/system.ts";
import type { Graph } from "../graph.ts";
import { closureOf, namesFiles, type Task } from "../plan.ts";
import { type Definition, StepCheck } from "./step_check.ts";
import { TaskCache } from "./task_cache.ts";
import { Trees } from "./trees.ts";

/** What one run knows of its steps' files and keys. */
export class Freshness {
  readonly folder: StateFolder;
  readonly trees: Trees;
  /** `dag` has none, and so never restores. */
  readonly cache?: TaskCache;
  /** The output of each of the `runtime_inputs`, shared until a step has run. */
  readonly probes = new Map<string, Promise<string>>();
  readonly #needs: Map<Task, Task[]>;
  /** The steps that name files, and all that they need. */
  readonly #keyed: Set<Task>;
  readonly #checks = new Map<Task, StepCheck>();

  constructor(readonly graph: Graph) {
    const { context, plan, project } = graph;
    this.folder = project?.state ?? context.state.folder("dag").forWorkspace(context.workspace);
    this.trees = new Trees(context, this.folder, graph.call.caller.serving === true || graph.input.watch === true);
    this.cache = project && new TaskCache(graph, project.root);
    this.#needs = graph.needs;
    this.#keyed = closureOf(plan.tasks.filter(namesFiles), (task) => this.#needs.get(task));
  }

  /** `undefined` for a step on which no skipping depends. */
  begin(task: Task, define: () => Definition): StepCheck | undefined {
    if (!this.#keyed.has(task)) return undefined;
    // A task with no command stands for those that it is after.
    const through = (it: Task): Task[] | undefined =>
      it === task || !(it.run ?? it.tool) ? this.#needs.get(it) : undefined;
    const needs = [...closureOf([task], through)].filter((it) => it !== task && (it.run ?? it.tool));
    const check = new StepCheck(this, task, define(), needs.map((it) => [it, this.#checks.get(it)]));
    this.#checks.set(task, check);
    return check;
  }

  /** Says that files may have changed since the looks so far. */
  invalidate(): void {
    this.trees.invalidate();
    this.probes.clear();
  }

  async close(): Promise<void> {
    for (const outcome of await Promise.allSettled([this.trees.save(), this.cache?.close()])) {
      if (outcome.status === "rejected") this.graph.lostState(outcome.reason);
    }
  }
}
