// Which of a project's tasks a run takes.
import { writeUnflushed } from "../../../core/kit/snapshot.ts";
import type { StateFolder } from "../../../core/kit/system.ts";
import { ToolError } from "../../../core/kit/tool.ts";
import { hasPassed } from "../events.ts";
import type { Graph } from "../graph.ts";
import { closureOf, type Plan, type Task } from "../plan.ts";

export type Needs = ReadonlyMap<Task, Task[]>;

/** What did not pass in the last run, by the names of the top file, with the arguments that some of those had. */
export interface LastRun {
  failed: string[];
  args: string[];
  with_args: string[];
}

const LAST_RUN = "last_run.json";
const VERSION = 1;
const NO_FAILURES: LastRun = { failed: [], args: [], with_args: [] };

/** The plan of these tasks and all that they need. */
export function planWith({ vertices, tasks }: Plan, wanted: Iterable<Task>, needs: Needs): Plan {
  const kept = closureOf(wanted, (task) => needs.get(task));
  return { vertices: vertices.filter(({ task }) => kept.has(task!)), tasks: tasks.filter((task) => kept.has(task)) };
}

/** The same tasks, with each that has no command replaced by those that it stands for. */
export function withoutGroups(tasks: readonly Task[], needs: Needs): Task[] {
  const isGroup = ({ run, tool }: Task): boolean => !(run ?? tool);
  return [...closureOf(tasks, (task) => isGroup(task) ? needs.get(task) : undefined)].filter((task) => !isGroup(task));
}

/** Every Nth by name, so that each machine works out the same shares. */
export function shareOf(tasks: readonly Task[], shard: string): Task[] {
  const [index, count] = /^\s*(\d+)\s*\/\s*(\d+)\s*$/.exec(shard)?.slice(1).map(Number) ?? [];
  if (!(index >= 1 && index <= count)) {
    throw new ToolError("invalid_input", `The shard must be I/N with I from 1 to N, such as 1/4, and not "${shard}".`);
  }
  return tasks.toSorted((a, b) => a.origin!.name < b.origin!.name ? -1 : 1).filter((_, at) => at % count === index - 1);
}

/** `undefined` if no run is on record. */
export function readLastRun(state: StateFolder): LastRun | undefined {
  return state.readCache<LastRun>(LAST_RUN, VERSION, { failed: "array", args: "array", with_args: "array" });
}

export function saveLastRun(graph: Graph, state: StateFolder): void {
  const failed = graph.nodes.filter(({ state }) => !hasPassed(state.status) && !state.allowed).map(({ task }) =>
    task.origin!
  );
  const withArgs = failed.filter(({ args }) => args.length > 0);
  const args = withArgs[0]?.args.map(graph.masked) ?? [];
  const record = failed.length
    ? { failed: failed.map(({ name }) => name), args, with_args: withArgs.map(({ name }) => name) }
    : NO_FAILURES;
  if (graph.nodes.length === 0) return;
  graph.keepingState(() => {
    if (record === NO_FAILURES && readLastRun(state)?.failed.length === 0) return;
    writeUnflushed(state, LAST_RUN, JSON.stringify({ ...record, version: VERSION }));
  });
}
