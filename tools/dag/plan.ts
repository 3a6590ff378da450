import { didYouMean } from "../../core/kit/nearest.ts";
import { Pace, ToolError } from "../../core/kit/tool.ts";
import { probeOf } from "../shell/run/ready.ts";
import type { DagInput, Step, StepObject } from "./schema.ts";
import { isComputed, mistake, type Path, referencesIn } from "./values.ts";

/** What a task of a task file has beyond a step. */
export interface Origin {
  /** Its name as seen from the project's top file, which is the same from every folder. */
  name: string;
  /** The words after `--`. */
  args: readonly string[];
  /** Real folders to put before PATH. */
  path: readonly string[];
  /** From `env_files`. */
  variables: Readonly<Record<string, string>>;
  pass_env: readonly string[];
  runtime_inputs: readonly string[];
  interactive: boolean;
  /** The command line that runs it again. */
  rerun: string;
}

/** A command or a tool call, with the settings that it inherits. A task of a task file may be neither. */
export interface Task extends Omit<StepObject, "parallel" | "serial" | "after"> {
  origin?: Origin;
  id: string;
  /** What a person reads: the id, or for a step without one the start of its command. */
  label: string;
  path: Path;
  /** Whether it takes an earlier step's result, and whether a later step takes its own. */
  consumes: boolean;
  consumed: boolean;
}

/** A task, or the start or end of a group. Those joints keep the number of edges linear in the number of steps. */
export interface Vertex {
  task?: Task;
  id?: string;
  path: Path;
  /** Must succeed first. */
  needs: Vertex[];
  /** Must end first, because of the order of a list. */
  follows: Vertex[];
  /** For the end of a group that is not empty, the end of each member. */
  members?: Vertex[];
}

export interface Plan {
  /** In an order in which they can run. */
  vertices: Vertex[];
  /** In the order written. */
  tasks: Task[];
}

interface Span {
  first: Vertex;
  last: Vertex;
}

type Inherited = Pick<StepObject, "shell" | "cwd" | "env" | "deadline" | "retries" | "allow_failure">;

const MAX_STEPS = 100_000;
const MAX_DEPTH = 32;
const LABEL_LENGTH = 24;
const FORMS = ["run", "tool", "parallel", "serial"] as const;
/** The keys that only some forms of step take. */
const TAKEN_BY: Partial<Record<keyof StepObject, string[]>> = {
  input: ["tool"],
  ready: ["run"],
  inputs: ["run", "tool"],
  outputs: ["run", "tool"],
  env_inputs: ["run", "tool"],
  secrets: ["run", "tool"],
  finally: ["run", "tool"],
  shell: ["run", "parallel", "serial"],
  cwd: ["run", "parallel", "serial"],
  env: ["run", "parallel", "serial"],
};

/** Checks the steps, and works out what waits for what. */
export async function planOf({ commands, parallel, only, shell, cwd, env }: DagInput): Promise<Plan> {
  const builder = new Builder();
  await builder.list(commands, parallel ?? false, ["commands"], "step-", { shell, cwd, env });
  await builder.link();
  const vertices = await inRunningOrder(builder.vertices, builder.pace);
  if (only?.length) builder.keepOnly(only);
  return { vertices, tasks: builder.vertices.flatMap(({ task }) => task ?? []) };
}

/** The tasks that each task waits for directly, looking through the joints. */
export async function prerequisitesOf({ vertices }: Plan, { byOrder = true } = {}): Promise<Map<Task, Task[]>> {
  const [ofJoints, ofTasks] = [new Map<Vertex, Task[]>(), new Map<Task, Task[]>()];
  await new Pace().map(vertices, (vertex) => {
    // A group's members stand for what it waited for. Else each group in a list would repeat all the steps before it.
    const before = byOrder ? vertex.members ?? vertex.needs.concat(vertex.follows) : vertex.needs;
    // The members of a group share one list, which may be as long as the group before it.
    const shared = before.length === 1 ? ofJoints.get(before[0]) : undefined;
    const tasks = shared ?? [...new Set(before.flatMap((it) => it.task ?? ofJoints.get(it)!))];
    return vertex.task ? ofTasks.set(vertex.task, tasks) : ofJoints.set(vertex, tasks);
  });
  return ofTasks;
}

/** The tasks, and all that they lead to. */
export function closureOf(tasks: Iterable<Task>, next: (task: Task) => readonly Task[] | undefined): Set<Task> {
  const all = new Set(tasks);
  for (const task of all) for (const other of next(task) ?? []) all.add(other);
  return all;
}

export function namesFiles({ inputs, outputs }: Task): boolean {
  return (inputs ?? outputs) !== undefined;
}

/** A key that takes one text or several, as a list. */
export function listOf(texts?: string | readonly string[]): readonly string[] {
  return typeof texts === "string" ? [texts] : texts ?? [];
}

class Builder {
  readonly pace = new Pace();
  readonly vertices: Vertex[] = [];
  readonly #named = new Map<string, Span>();
  readonly #wanted: { vertex: Vertex; id: string; path: Path; value: boolean }[] = [];
  /** For a step with an id, the last earlier step without one. */
  readonly #setUp = new Map<Vertex, Vertex | undefined>();

  async list(steps: Step[], parallel: boolean, path: Path, prefix: string, inherited: Inherited): Promise<Span[]> {
    if (prefix.split(".").length > MAX_DEPTH) throw mistake(path, `Steps may nest at most ${MAX_DEPTH} deep.`);
    const objects = steps.map((step): StepObject =>
      typeof step === "string" ? { run: step } : Array.isArray(step) ? { parallel: step } : step
    );
    const spans: Span[] = [];
    for (const [index, step] of objects.entries()) {
      spans.push(
        await this.#step(step, [...path, index], `${prefix}${index + 1}`, inherited, Array.isArray(steps[index])),
      );
      if (this.pace.due) await this.pace.rest();
    }
    if (parallel) return spans;
    const byAfter = objects.some(({ after }) => after !== undefined);
    let barrier: Vertex | undefined;
    let since: Vertex[] = [];
    for (const [index, { first, last }] of spans.entries()) {
      if (objects[index].id === undefined) {
        first.follows = barrier && (byAfter || !since.length) ? [barrier, ...since] : byAfter ? since : since.slice(-1);
        [barrier, since] = [last, []];
      } else {
        const before = byAfter ? barrier : since.at(-1) ?? barrier;
        if (before) first.follows.push(before);
        this.#setUp.set(first, barrier);
        since.push(last);
      }
    }
    return spans;
  }

  /** Joins steps to the ids that they name, and keeps made-up ids clear of the given ones. */
  async link(): Promise<void> {
    for (const { vertex, id, path, value } of this.#wanted) {
      if (this.pace.due) await this.pace.rest();
      const { last } = this.#find(id, path);
      vertex.needs.push(last);
      if (!value) continue;
      if (!last.task) throw mistake(path, `"${id}" is a group, which has no result. Name one of its steps.`);
      last.task.consumed = vertex.task!.consumes = true;
    }
    for (const { task, id } of this.vertices) {
      while (task && id === undefined && this.#named.has(task.id)) task.id += "'";
    }
  }

  /** The other tasks become joints, which keeps the order of those that stay. */
  keepOnly(ids: string[]): void {
    const kept = new Set(ids.map((id, index) => this.#find(id, ["only", index]).last));
    for (const vertex of kept) {
      const earlier = this.#setUp.has(vertex) ? [this.#setUp.get(vertex)] : vertex.follows;
      for (const other of [...vertex.needs, ...earlier]) if (other) kept.add(other);
    }
    for (const vertex of this.vertices) if (!kept.has(vertex)) vertex.task = undefined;
  }

  async #step(step: StepObject, path: Path, position: string, outer: Inherited, bare: boolean): Promise<Span> {
    const form = "origin" in step && !(step.run ?? step.tool) ? "run" : checkedForm(step, path);
    const { id, after, parallel, serial, ...own } = step;
    const { shell = outer.shell, deadline = outer.deadline, retries = outer.retries } = own;
    const { allow_failure = outer.allow_failure } = own;
    const cwd = own.cwd && outer.cwd && !/^(\/|~(\/|$))/.test(own.cwd)
      ? `${outer.cwd}/${own.cwd}`
      : own.cwd ?? outer.cwd;
    const env = own.env ? { ...outer.env, ...own.env } : outer.env;
    const inherited = { shell, cwd, env, deadline, retries, allow_failure };
    const first = this.#vertex(path, id);
    const span = { first, last: first };
    if (id !== undefined && this.#named.has(id)) throw mistake([...path, "id"], `Two steps have the id "${id}".`);
    if (id !== undefined) this.#named.set(id, span);
    for (const [index, name] of [after ?? []].flat().entries()) {
      this.#wanted.push({ vertex: first, id: name, path: [...path, "after", index], value: false });
    }
    if (parallel ?? serial) {
      const inner = bare ? path : [...path, form];
      const members = await this.list((parallel ?? serial)!, form === "parallel", inner, `${position}.`, inherited);
      for (const member of members) member.first.needs.push(first);
      span.last = this.#vertex(path);
      if (members.length) span.last.members = members.map(({ last }) => last);
      span.last.needs = [first, ...span.last.members ?? []];
      return span;
    }
    const label = id ?? shortened(own.run ?? own.tool!);
    first.task = { ...own, ...inherited, id: id ?? position, label, path, consumes: false, consumed: false };
    const key = form === "tool" ? "input" : "env";
    for (const { $from, path: at } of referencesIn(first.task[key], [...path, key])) {
      this.#wanted.push({ vertex: first, id: $from, path: at, value: true });
    }
    return span;
  }

  #vertex(path: Path, id?: string): Vertex {
    if (this.vertices.length >= MAX_STEPS) throw mistake(path, `A graph may have at most ${MAX_STEPS} steps.`);
    const vertex: Vertex = { id, path, needs: [], follows: [] };
    this.vertices.push(vertex);
    return vertex;
  }

  #find(id: string, path: Path): Span {
    const span = this.#named.get(id);
    if (span) return span;
    throw mistake(path, `No step has the id "${id}"${didYouMean(id, this.#named.keys())}.`);
  }
}

function checkedForm(step: StepObject, path: Path): typeof FORMS[number] {
  const forms = FORMS.filter((form) => step[form] !== undefined);
  if (forms.length !== 1) {
    throw mistake(
      path,
      `A step needs exactly one of ${FORMS.join(", ")}. This one has ${forms.join(" and ") || "none"}.`,
    );
  }
  for (const key of Object.keys(step) as (keyof StepObject)[]) {
    // A task always has a folder, from which its files are named.
    if (step[key] === undefined || (key === "cwd" && "origin" in step) || (TAKEN_BY[key]?.includes(forms[0]) ?? true)) {
      continue;
    }
    throw mistake([...path, key], `"${key}" goes with ${TAKEN_BY[key]!.join(" or ")}, not with ${forms[0]}.`);
  }
  for (const [name, value] of Object.entries(step.env ?? {})) {
    if (typeof value === "string" || isComputed(value)) continue;
    throw mistake([...path, "env", name], `The variable ${name} must be text, or {"$from": ID}.`);
  }
  if (step.ready === undefined) return forms[0];
  // A task's inputs say when `--watch` restarts it.
  const refused = "origin" in step ? step.outputs && "outputs" : (step.inputs ?? step.outputs) && "inputs and outputs";
  if (refused) throw mistake([...path, "ready"], `A service always runs: drop ${refused}.`);
  try {
    probeOf(step.ready);
  } catch (error) {
    throw error instanceof ToolError ? mistake([...path, "ready"], error.message) : error;
  }
  return forms[0];
}

function shortened(text: string): string {
  const characters = [...text.slice(0, 200).trim().replace(/[\s\p{Cc}]+/gu, " ")];
  return characters.length > LABEL_LENGTH ? `${characters.slice(0, LABEL_LENGTH - 1).join("")}…` : characters.join("");
}

/** Depth first, with a stack of its own, since a chain may be as long as the graph. */
async function inRunningOrder(vertices: Vertex[], pace: Pace): Promise<Vertex[]> {
  const placed = new Set<Vertex>();
  const open = new Map<Vertex, Vertex[]>();
  for (const root of vertices) {
    if (pace.due) await pace.rest();
    for (const trail = placed.has(root) ? [] : [root]; trail.length;) {
      const vertex = trail.at(-1)!;
      if (!open.has(vertex)) open.set(vertex, [...vertex.needs, ...vertex.follows].reverse());
      const next = open.get(vertex)!.pop();
      if (!next) placed.add(trail.pop()!);
      else if (placed.has(next)) continue;
      else if (open.has(next)) throw cycleError(trail.slice(trail.indexOf(next)));
      else trail.push(next);
    }
  }
  return [...placed];
}

function cycleError(cycle: Vertex[]): ToolError {
  const names = cycle.flatMap(({ id, task }) => id ?? (task ? `"${task.label}"` : []));
  const byOrder = cycle.some((vertex, index) => !vertex.needs.includes(cycle[(index + 1) % cycle.length]));
  const hint = byOrder ? " A step without an id waits for all before it, and all after it wait for it." : "";
  const shown = names.length > 20 ? [...names.slice(0, 19), "…"] : names;
  const message = `These steps wait for each other in a cycle: ${[...shown, names[0]].join(" → ")}.${hint}`;
  return mistake(cycle[0].path, message, "dag_cycle");
}
