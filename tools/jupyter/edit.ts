import * as z from "zod";
import { type Change, previewChanges, type Rewrite } from "../../core/kit/files.ts";
import { statIfPresent } from "../../core/kit/system.ts";
import { defineTool, type Scope, ToolError } from "../../core/kit/tool.ts";
import { DEFAULT_KERNEL, findKernelspecs } from "./kernelspecs.ts";
import { applyEdit, type Edited } from "./cell_edits.ts";
import { notebookJobs } from "./jobs.ts";
import { CELL_TYPES, cellInput } from "./notebook.ts";
import { NotebookText } from "./notebook_text.ts";
import { OutputOrigins } from "./origins.ts";

const inputSchema = z.strictObject({
  path: z.string().min(1).describe("The .ipynb file."),
  mode: z.enum(["replace", "insert", "delete", "move", "create"]).describe(
    "What to do. insert without cell also creates a missing notebook.",
  ),
  cell: cellInput.describe("A cell's id, or its number from 1. insert goes before it, or at the end without it."),
  source: z.string().optional().describe("The cell's whole new text."),
  cell_type: z.enum(CELL_TYPES).optional().describe("A new cell is code by default."),
  to: z.int().min(1).optional().describe("For move: the number that the cell should have."),
  clear_outputs: z.boolean().optional().describe("For replace: drop the cell's outputs."),
  kernel: z.string().min(1).optional().describe(`A new notebook's kernelspec, ${DEFAULT_KERNEL} by default.`),
  expected_sha256: z.string().optional().describe("Fail unless the file still has this digest."),
  preview: z.boolean().optional().describe("Show the diff and change nothing."),
});
type Input = z.output<typeof inputSchema>;

/** The `jupyter_edit` tool: create a Jupyter notebook, or replace, insert, delete or move one of its cells. */
export const JupyterEditTool = defineTool({
  name: "jupyter_edit",
  description: "Create a Jupyter notebook, or replace, insert, delete or move one of its cells. " +
    "The rest of the file stays byte for byte. Returns the cell's number and id.",
  effect: "write",
  title: "Edit notebook",
  keywords: "ipynb, add, change a cell, new",
  input: inputSchema,
  cli: {
    positionals: ["path", "mode"],
    prepare: async (input, _flags, terminal) =>
      input.source === "-" ? { ...input, source: await terminal.readText("-") } : input,
    examples: [
      "hanzo jupyter edit analysis.ipynb insert --source 'print(1)'",
      "hanzo jupyter edit analysis.ipynb replace --cell 2 --source - < cell.py",
      "hanzo jupyter edit analysis.ipynb move --cell 3 --to 1",
    ],
  },
  access: (input, scope) => ({
    write: [input.path],
    preview: async () => await previewChanges(scope, [await changeFor(input, scope, () => {})]),
  }),
  async call(context, input) {
    const origins = new OutputOrigins(context, input.path);
    let edited!: Edited;
    const change = await changeFor(input, context.scope, (it) => edited = it);
    const { id: change_id, files, diff, notes } = await context.files.change([change], { preview: input.preview });
    const { summary, stale, ...cell } = edited;
    if (stale && !input.preview) origins.replaced(stale.cell, stale.alike);
    const text = [input.preview ? `Preview only.\n${diff}` : `${input.path}: ${summary}`, ...notes].join("\n");
    return { text, data: { ...cell, sha256: files[0]?.sha256, diff, change_id } };
  },
});

async function changeFor(
  input: Input,
  scope: Scope,
  report: (edited: Edited) => void,
): Promise<Change> {
  const { path, mode, cell, source, expected_sha256, kernel = DEFAULT_KERNEL } = input;
  const rewrite: Rewrite["rewrite"] = async (bytes, means) => {
    const { edited, ...rewritten } = await notebookJobs.editCell(means, bytes, input, means.signal);
    report(edited);
    return rewritten;
  };
  const exists = statIfPresent(scope.permissions.resolve(path, "read"));
  const creates = mode === "create" || (mode === "insert" && cell === undefined && !exists && !expected_sha256);
  if (!creates) return { kind: "rewrite", path, rewrite, expectedSha256: expected_sha256 };
  if (exists?.size) {
    throw new ToolError("already_exists", `${path} already exists. Insert cells into it, or choose another name.`);
  }
  const { display_name = kernel, language } = findKernelspecs(scope).find(({ name }) => name === kernel) ?? {};
  const file = await NotebookText.parse(NotebookText.empty({ display_name, language, name: kernel }), path);
  const isEmpty = mode === "create" && source === undefined;
  report(isEmpty ? { summary: "created." } : applyEdit(file, { ...input, mode: "insert" }));
  return { kind: "write", path, content: file.text, expectedSha256: exists ? undefined : null };
}
