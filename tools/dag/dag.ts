import { defineTool } from "../../core/kit/tool.ts";
import { runWork } from "../shell/jobs/run_work.ts";
import { accessOf, checkTools } from "./access.ts";
import { Graph } from "./graph.ts";
import { type Plan, planOf } from "./plan.ts";
import { dryRun } from "./report.ts";
import { type DagInput, dagInput } from "./schema.ts";

/** `access` and `call` get the same input, and so share one plan. */
const plans = new WeakMap<DagInput, Promise<Plan>>();

function planFor(input: DagInput): Promise<Plan> {
  if (!plans.has(input)) plans.set(input, planOf(input));
  return plans.get(input)!;
}

/** The `dag` tool: run commands and tool calls as a graph. */
export const DagTool = defineTool({
  name: "dag",
  description: "Run commands and tool calls as a graph. Returns each step's result. " +
    "A step is a command, {parallel:[steps]}, {tool,input} or {id,run,after:[ids]}. " +
    "Steps run in order until one fails. Once a step has after, steps with ids wait only for " +
    'what they name. In env or input, {"$from":id,"field"?:name} is an earlier step\'s output or data. ' +
    "A long run goes on as a job: see ps.",
  effect: "execute",
  title: "Run graph",
  keywords: "parallel, concurrently, at once, several commands, pipeline, workflow, dependencies, sequence, " +
    "retry, simultaneously, in order, one after another, steps, batch, chain",
  timeout: null,
  input: dagInput,
  cli: {
    command: ["dag"],
    positionals: ["commands"],
    aliases: { f: "file", j: "jobs", k: "keep_going", p: "parallel", n: "dry_run" },
    flags: {
      file: { type: "string", description: "Read the steps from a JSON, JSONC or YAML file, or - for stdin." },
      force: { type: "boolean", description: "Run the steps that are fresh too." },
      why: { type: "boolean", description: "Say which file, variable or dependency made each step run." },
      graph: { type: "boolean", description: "Print the graph as Mermaid, and run nothing." },
      junit: { type: "string", description: "Write a JUnit XML report to this file." },
      events: { type: "boolean", description: "Print each step's start, output and end as JSON lines." },
    },
    examples: [
      "hanzo dag 'npm ci' 'npm test'",
      "hanzo dag --parallel 'npm run lint' 'cargo build'",
      "hanzo dag -f ci.yaml --only test --junit report.xml",
    ],
  },
  async access(input) {
    const plan = await planFor(input);
    return input.dry_run ? {} : accessOf(plan, input);
  },
  async call(context, input) {
    const plan = await planFor(input);
    await checkTools(plan, context.runtime.tools, context.scope);
    return input.dry_run ? await dryRun(plan) : await runWork(context, input, new Graph(context, input, plan));
  },
});
