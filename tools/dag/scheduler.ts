import { sleep } from "../../core/kit/tool.ts";
import type { Plan, Task, Vertex } from "./plan.ts";

export interface Steps {
  /** Resolves, never rejects, to whether the steps that need this one may run. */
  run(task: Task): Promise<boolean>;
  /** `cause` is the failed task that this one needed. With none, the whole run has stopped. */
  skip(task: Task, cause?: Task): void;
  /** Whether nothing more may start. */
  stopped(): boolean;
  /** Whether a task must run with no other beside it. */
  alone?(task: Task): boolean;
}

/** How many steps are examined or skipped between two rests. */
const STEPS_A_TURN = 10_000;

/** Starts each task the moment that it may start, `jobs` at a time. Resolves when every one has ended or been skipped. */
export function schedule({ vertices }: Plan, jobs: number, steps: Steps): Promise<void> {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const waiting = new Map<Vertex, number>();
  const dependents = new Map<Vertex, Vertex[]>(vertices.map((vertex) => [vertex, []]));
  /** For a vertex that failed or was skipped, the task at fault. */
  const faults = new Map<Vertex, Task>();
  const released: Vertex[] = [];
  const runnable: Vertex[] = [];
  let [examined, started, running, settled] = [0, 0, 0, 0];
  let exclusive = false;

  for (const vertex of vertices) {
    const before = [...vertex.needs, ...vertex.follows];
    waiting.set(vertex, before.length);
    for (const other of before) dependents.get(other)!.push(vertex);
    if (before.length === 0) released.push(vertex);
  }

  function settle(vertex: Vertex, fault?: Task): void {
    settled++;
    if (fault) faults.set(vertex, fault);
    for (const next of dependents.get(vertex)!) {
      waiting.set(next, waiting.get(next)! - 1);
      if (waiting.get(next) === 0) released.push(next);
    }
  }

  function examine(vertex: Vertex): void {
    const fault = faults.get(vertex.needs.find((other) => faults.has(other))!);
    if (vertex.task && !fault) return void runnable.push(vertex);
    if (vertex.task) steps.skip(vertex.task, fault);
    settle(vertex, fault);
  }

  function start(vertex: Vertex, task: Task): void {
    running++;
    exclusive = steps.alone?.(task) ?? false;
    steps.run(task).then((passed) => {
      running--;
      exclusive = false;
      settle(vertex, passed ? undefined : task);
      advance();
    }).catch(reject);
  }

  function hasRoom(): boolean {
    if (started === runnable.length) return false;
    return running === 0 || (running < jobs && !exclusive && !steps.alone?.(runnable[started].task!));
  }

  function advance(): void {
    for (let count = 0; examined < released.length || hasRoom(); count++) {
      if (count === STEPS_A_TURN) return void sleep(0).then(advance).catch(reject);
      if (examined < released.length) {
        examine(released[examined++]);
        continue;
      }
      const vertex = runnable[started++];
      if (steps.stopped()) {
        steps.skip(vertex.task!);
        settle(vertex);
      } else start(vertex, vertex.task!);
    }
    if (settled === vertices.length) resolve();
  }

  advance();
  return promise;
}
