import * as z from "zod/mini";
import { defineTool, type Scope, type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { runWork } from "../shell/jobs/run_work.ts";
import { accessOf, checkTools } from "./access.ts";
import { Graph, type ProjectRun } from "./graph.ts";
import { closureOf, type Plan, type Task } from "./plan.ts";
import { dryRun } from "./report.ts";
import { namedTasks } from "./tasks/catalogue.ts";
import { prepare, type Prepared } from "./tasks/prepare.ts";
import { planWith, saveLastRun, withoutGroups } from "./tasks/select.ts";

const text = z.string().check(z.refine((it) => !it.includes("\0"), "must not contain a NUL character"));
const word = text.check(z.refine((it) => it !== "", "must not be empty"));
const flag = z.optional(z.boolean());
const seconds = z.optional(z.number().check(z.refine((it) => it >= 0, "must not be negative")));

// A model is sent this with every request, so the descriptions are the command line's alone, in `flags`.
const input = z.strictObject({
  tasks: z.optional(z.array(word).check(z.describe("Names or patterns."))),
  args: z.optional(z.array(text)),
  file: z.optional(word),
  cwd: z.optional(word),
  env: z.optional(z.record(word, text)),
  list: flag,
  force: flag,
  why: flag,
  failed: flag,
  watch: flag,
  audit: flag,
  affected: z.optional(word),
  shard: z.optional(word),
  jobs: z.optional(z.int().check(z.refine((it) => it >= 1 && it <= 1024, "must be from 1 to 1024"))),
  keep_going: flag,
  dry_run: flag,
  timeout: seconds,
  deadline: seconds,
  background: flag,
  escalate: z.optional(word),
});

export type RunInput = z.output<typeof input>;

/** `access` and `call` get the same input, so what runs is what was approved, whatever becomes of the file. */
const preparations = new WeakMap<RunInput, Promise<Prepared>>();

function prepared(input: RunInput, scope: Scope): Promise<Prepared> {
  if (!preparations.has(input)) preparations.set(input, prepare(input, scope));
  return preparations.get(input)!;
}

const described = (type: string, description: string) => ({ type, description });

/** The `run` tool: run the tasks of a hanzo.yaml, and skip those whose result is known. */
export const RunTool = defineTool({
  name: "run",
  description: "Run tasks of the project's hanzo.yaml, with what they need. " +
    "Unchanged tasks come from a cache. With no tasks it runs default, or lists them.",
  effect: "execute",
  title: "Run tasks",
  keywords: "task runner, build, test, lint, make, target, cache, monorepo, affected, run a task, list tasks, " +
    "project's tasks, Makefile, CI",
  timeout: null,
  input,
  cli: {
    command: ["run"],
    positionals: ["tasks"],
    trailing: "args",
    omit: ["args"],
    aliases: { f: "file", j: "jobs", k: "keep_going", n: "dry_run", l: "list", w: "watch" },
    flags: {
      file: described("string", "Read this task file, and not the nearest hanzo.yaml."),
      cwd: described("string", "Look for the task file from this folder."),
      env: described("object", "Set a variable for every task, as NAME=VALUE."),
      list: described("boolean", "Show the tasks' names and descriptions."),
      force: described("boolean", "Ignore the cache, and refill it."),
      why: described("boolean", "Say which file, variable or dependency made each task run."),
      failed: described("boolean", "Run what failed or was skipped last time."),
      watch: described("boolean", "Run again what a change affects, and restart services."),
      audit: described("boolean", "Run the tasks, and fail if one reads or writes a file that it does not declare."),
      affected: described("string", "Only tasks whose inputs differ from this git revision, and those after them."),
      shard: described("string", "Only one of several shares of the tasks, such as 1/4."),
      jobs: described("integer", "Most tasks at a time."),
      keep_going: described("boolean", "Go on after a failure."),
      dry_run: described("boolean", "Only show the plan."),
      timeout: described("number", "Seconds until the run goes on in the background."),
      deadline: described("number", "Seconds until the run is killed."),
      background: described("boolean", "Start the run as a job."),
      escalate: described("string", "A reason to run outside the sandbox."),
      schema: described("boolean", "Print the JSON Schema of hanzo.yaml, for editors."),
      graph: described("boolean", "Print the graph as Mermaid, and run nothing."),
      junit: described("string", "Write a JUnit XML report to this file."),
      events: described("boolean", "Print each task's start, output and end as JSON lines."),
    },
    examples: [
      "hanzo run build",
      "hanzo run test -- --grep login",
      "hanzo run 'packages/*:test' --affected origin/main --shard 1/4",
    ],
  },
  async access(input, scope) {
    const { plan } = await prepared(input, scope);
    return input.dry_run ? {} : accessOf(plan, input);
  },
  async call(context, input) {
    const all = await prepared(input, context.scope);
    const { root, state, secrets, needs, warnings } = all;
    if (!all.wanted) return await listing(all, input);
    if (input.watch && input.audit) throw new ToolError("invalid_input", "Choose watch or audit, not both.");
    const wanted = input.affected === undefined
      ? all.wanted
      : await (await import("./tasks/affected.ts")).affectedTasks(context, all, input.affected);
    const plan = planWith(all.plan, wanted, needs);
    await checkTools(plan, context.runtime.tools, context.scope);
    if (input.dry_run) return await dryRun(plan);
    const project: ProjectRun = {
      root,
      state,
      secrets,
      warnings,
      lasting: input.audit ? [] : lastingServices(plan, wanted, all),
      audit: input.audit ? await (await import("./tasks/audit.ts")).auditor(context, all) : undefined,
      ended: (graph) => saveLastRun(graph, state),
    };
    return await runWork(context, input, await graphOf(context, input, plan, project, all));
  },
});

async function graphOf(
  context: ToolContext,
  input: RunInput,
  plan: Plan,
  project: ProjectRun,
  { catalogue }: Prepared,
): Promise<Graph> {
  if (input.audit) return new Graph(context, { keep_going: true, ...input, force: true, jobs: 1 }, plan, project);
  if (!input.watch) return new Graph(context, input, plan, project);
  const { WatchedGraph } = await import("./tasks/watch.ts");
  return new WatchedGraph(context, { ...input, keep_going: true }, plan, project, catalogue.files.all);
}

/** A service that only serves other tasks ends with them. */
function lastingServices({ tasks }: Plan, wanted: Task[], { needs }: Prepared): Task[] {
  const finite = tasks.filter(({ run, tool, ready }) => (run ?? tool) && ready === undefined);
  const serving = closureOf(finite, (task) => needs.get(task));
  return withoutGroups(wanted, needs).filter((task) => !serving.has(task));
}

async function listing(
  { catalogue }: Prepared,
  { tasks: words, affected, shard, watch, audit }: RunInput,
): Promise<ToolResult> {
  if (affected ?? shard ?? (watch || audit)) {
    throw new ToolError(
      "invalid_input",
      "Name the tasks to run. To see which would run, use dry_run in place of list.",
    );
  }
  const listed = words?.length ? await namedTasks(catalogue, words) : catalogue.listed;
  const tasks = listed.map(({ id, spec }) => ({ id, description: spec.description?.trim() ?? "" }));
  const width = Math.min(40, tasks.reduce((widest, { id }) => Math.max(widest, id.length), 0));
  const lines = tasks.map(({ id, description }) => `${id.padEnd(width)}  ${description.split("\n")[0]}`.trimEnd());
  return { text: lines.join("\n") || `${catalogue.files.nearest.source} has no tasks.`, data: { tasks } };
}
