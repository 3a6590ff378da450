import * as z from "zod";
import type { Rewrite } from "../../core/kit/files.ts";
import {
  counted,
  defineTool,
  passedOn,
  type ToolContext,
  ToolError,
  type ToolResult,
  toToolError,
} from "../../core/kit/tool.ts";
import { notebookJobs, readNotebook } from "./jobs.ts";
import type { KernelClient } from "./kernel_client.ts";
import { Kernels } from "./kernels.ts";
import { type Cell, cellInput, indexOfCell, joined, type Notebook, type Output } from "./notebook.ts";
import { OutputOrigins } from "./origins.ts";
import { CellOutputs } from "./outputs.ts";
import { heading, Renderer } from "./render.ts";

const MAX_OUTPUT_LENGTH = 4000;

const inputSchema = z.strictObject({
  path: z.string().min(1).optional().describe("The .ipynb file. Each notebook has its own kernel."),
  cell: cellInput.describe("Run only this cell: its id, or its number from 1."),
  code: z.string().optional().describe("Run this in place of a cell. It is not saved."),
  kernel: z.string().min(1).optional().describe("A kernelspec's name, in place of the notebook's own."),
  restart: z.boolean().optional().describe("Start from a fresh kernel."),
  allow_errors: z.boolean().optional().describe("Go on past a cell's error."),
  save: z.boolean().default(true).describe("Save the outputs in the notebook."),
});
type Input = z.output<typeof inputSchema>;

/** A cell to run. A snippet has no index. */
interface CellRun {
  cell: Cell;
  index?: number;
}

interface Ran extends CellRun {
  results: CellOutputs;
  status: "ok" | "error" | "stopped";
}

/** The `jupyter_execute` tool. */
export const JupyterExecuteTool = defineTool({
  name: "jupyter_execute",
  description:
    "Run a notebook, one cell or a snippet of code on a Jupyter kernel, which keeps its variables between calls. " +
    "Saves the outputs and returns them, with plots as images. A cell's error fails the call with its traceback.",
  effect: "execute",
  title: "Run notebook",
  keywords: "ipynb, cells, evaluate, Python, pandas, plot, run a cell, run cells, interactive, REPL, " +
    "data analysis",
  stateful: true,
  timeout: 600,
  input: inputSchema,
  cli: {
    positionals: ["path"],
    examples: [
      "hanzo jupyter execute analysis.ipynb --restart",
      "hanzo jupyter execute analysis.ipynb --code 'df.shape'",
    ],
  },
  access: ({ path, code, save }) => ({
    [save && code === undefined ? "write" : "read"]: path ? [path] : [],
    commands: [["jupyter", "execute", ...path ? [path] : []]],
    preview: code === undefined ? undefined : () => Promise.resolve(code),
  }),
  call: (context, input) => context.processes.servedByProgram(() => execute(context, input)),
});

async function execute(context: ToolContext, input: Input): Promise<ToolResult> {
  const { path, code, kernel: wanted } = input;
  const notebook = path ? await readNotebook(context, path) : undefined;
  const steps = stepsOf(notebook, input);
  const kernels = Kernels.of(context);
  const key = path ? context.files.resolve(path) : "";
  const kernel = await kernels[input.restart ? "restart" : "use"](
    context,
    key,
    wanted,
    notebook?.metadata?.kernelspec?.name,
  );
  const ran: Ran[] = [];
  const failure = await runSteps(context, kernel, steps, input, ran).then(() => undefined, toToolError);
  if (kernel.death && kernels.running.get(key) === kernel) await kernels.stop(key);
  const saving = input.save && code === undefined && ran.length > 0;
  const saved = saving ? await save(context, path!, ran).catch(toToolError) : [];

  const renderer = new Renderer(saving && steps.length > 1 ? MAX_OUTPUT_LENGTH : Infinity);
  const shown = ran.filter(({ results }) => results.outputs.length).flatMap(({ cell, index, results }) => [
    ...steps.length > 1 ? [heading({ ...cell, execution_count: results.executionCount }, index!)] : [],
    renderer.outputs(results.outputs),
  ]);
  const cells = ran.map(({ cell, index, results, status }) => ({
    number: index === undefined ? undefined : index + 1,
    id: cell.id,
    status,
    execution_count: results.executionCount,
    outputs: results.outputs,
  }));
  const data = { kernel: kernel.spec.name, cells, saved: saving && Array.isArray(saved) };
  const lines = [...shown, ...Array.isArray(saved) ? saved : [`The outputs were not saved: ${saved.message}`]];
  const error = failure ?? (Array.isArray(saved) ? undefined : saved);
  if (error) throw passedOn(error, error.message, { data, text: lines.join("\n") });
  if (code === undefined) {
    lines.push(`Ran ${counted(ran.length, "cell")}${saving ? ` and saved ${path}` : ""}.`);
  }
  return { text: lines.join("\n") || "(no output)", data, images: renderer.images };
}

function stepsOf(notebook: Notebook | undefined, { cell, code }: Input): CellRun[] {
  if (code !== undefined && cell === undefined) return [{ cell: { cell_type: "code", source: code } }];
  if (!notebook || code !== undefined) {
    throw new ToolError("invalid_input", "Give path to run a notebook, with cell or code to run less; or code alone.");
  }
  const all = notebook.cells.map((cell, index) => ({ cell, index }));
  if (cell === undefined) {
    return all.filter(({ cell }) =>
      cell.cell_type === "code" && joined(cell.source).trim() && !cell.metadata?.tags?.includes("skip-execution")
    );
  }
  const step = all[indexOfCell(notebook, cell)];
  if (step.cell.cell_type === "code") return [step];
  throw new ToolError("invalid_input", `Cell ${cell} is ${step.cell.cell_type}, and only code runs.`);
}

/** Adds to `ran` as it goes, so that what finished before a failure is kept. */
async function runSteps(
  context: ToolContext,
  kernel: KernelClient,
  steps: CellRun[],
  input: Input,
  ran: Ran[],
): Promise<void> {
  const displays = new Map<string, Output[]>();
  for (const [done, step] of steps.entries()) {
    const name = step.index === undefined ? "The code" : `Cell ${step.index + 1}`;
    context.progress(done, steps.length, name);
    const run: Ran = { ...step, results: new CellOutputs(displays), status: "stopped" };
    const reply = await kernel.execute(joined(step.cell.source), context.signal, (message) => {
      // A cell that never began keeps its old outputs.
      if (ran.at(-1) !== run) ran.push(run);
      run.results.take(message);
    });
    if (ran.at(-1) !== run) ran.push(run);
    run.results.executionCount = reply.execution_count as number ?? run.results.executionCount;
    // `name?` answers through the pager.
    for (const page of reply.payload as Output[] ?? []) {
      if (page.data) run.results.take({ type: "display_data", content: page });
    }
    run.status = reply.status === "ok" ? "ok" : "error";
    const expected = input.allow_errors || step.cell.metadata?.tags?.includes("raises-exception");
    if (run.status === "error" && (!expected || reply.ename === "KeyboardInterrupt")) {
      throw new ToolError(
        "cell_failed",
        `${name} failed: ${reply.ename ?? reply.status}${reply.evalue ? `: ${reply.evalue}` : ""}`,
      );
    }
  }
}

/** Writes into the file as it is now, since it may have been edited during the run. Returns notes. */
async function save(context: ToolContext, path: string, ran: Ran[]): Promise<string[]> {
  const results = ran.map(({ cell: { id, source }, index, results }) => ({
    id,
    source,
    index: index!,
    execution_count: results.executionCount,
    outputs: results.stored(),
  }));
  let [notes, saved]: [string[], Cell[]] = [[], []];
  const rewrite: Rewrite["rewrite"] = async (bytes, means) => {
    const rewritten = await notebookJobs.saveResults(means, bytes, path, results);
    ({ notes, saved } = rewritten);
    return rewritten;
  };
  // What ran before a deadline or a cancellation is saved too.
  const unstopped = context.with({ signal: new AbortController().signal });
  await unstopped.files.change([{ kind: "rewrite", path, rewrite }]);
  new OutputOrigins(unstopped, path).ran(saved);
  return [...new Set(notes)];
}
