import * as z from "zod";
import { type Change, previewChanges } from "../../core/kit/files.ts";
import { statIfPresent } from "../../core/kit/system.ts";
import { defineTool, type Scope, ToolError } from "../../core/kit/tool.ts";
import { DEFAULT_KERNEL, findKernelspecs } from "./kernelspecs.ts";
import { type Cell, CELL_TYPES, cellInput, hasSource, indexOfCell } from "./notebook.ts";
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

/** What became of the cell. */
interface Edited {
  cell?: number;
  id?: string;
  summary: string;
  /** The cells as they were, if this one kept its outputs. */
  before?: Cell[];
}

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
    const change = await changeFor(input, context.scope, (it) => edited = it, context.signal);
    const { id: change_id, files, diff, notes } = await context.files.change([change], { preview: input.preview });
    const { summary, before, ...cell } = edited;
    if (before && !input.preview) origins.replaced(before[cell.cell! - 1], before);
    const text = [input.preview ? `Preview only.\n${diff}` : `${input.path}: ${summary}`, ...notes].join("\n");
    return { text, data: { ...cell, sha256: files[0]?.sha256, diff, change_id } };
  },
});

async function changeFor(
  input: Input,
  scope: Scope,
  report: (edited: Edited) => void,
  signal?: AbortSignal,
): Promise<Change> {
  const { path, mode, cell, source, expected_sha256, kernel = DEFAULT_KERNEL } = input;
  const edit = async (text: string, how = input): Promise<string> => {
    const file = await NotebookText.parse(text, path, signal);
    report(apply(file, how));
    return file.text;
  };
  const exists = statIfPresent(scope.permissions.resolve(path, "read"));
  const creates = mode === "create" || (mode === "insert" && cell === undefined && !exists && !expected_sha256);
  if (!creates) return { kind: "edit", path, edit, expectedSha256: expected_sha256 };
  if (exists?.size) {
    throw new ToolError("already_exists", `${path} already exists. Insert cells into it, or choose another name.`);
  }
  const { display_name = kernel, language } = findKernelspecs(scope).find(({ name }) => name === kernel) ?? {};
  const empty = NotebookText.empty({ display_name, language, name: kernel });
  report({ summary: "created." });
  const content = mode === "create" && source === undefined ? empty : await edit(empty, { ...input, mode: "insert" });
  return { kind: "write", path, content, expectedSha256: exists ? undefined : null };
}

function apply(file: NotebookText, input: Input): Edited {
  const { notebook } = file;
  const count = notebook.cells.length;
  const needed = <Key extends keyof Input>(key: Key): NonNullable<Input[Key]> => {
    if (input[key] === undefined) throw new ToolError("invalid_input", `${input.mode} needs ${key}.`);
    return input[key]!;
  };
  if (input.mode === "insert") {
    const index = input.cell === undefined ? count : indexOfCell(notebook, input.cell, count + 1);
    const id = file.insert(index, input.cell_type ?? "code", needed("source"));
    return { cell: index + 1, id, summary: `inserted cell ${index + 1}${id ? ` (id ${id})` : ""}.` };
  }
  const index = indexOfCell(notebook, needed("cell"));
  const { id } = notebook.cells[index];
  if (input.mode === "delete") {
    file.delete(index);
    return { cell: index + 1, id, summary: `deleted cell ${index + 1}.` };
  }
  if (input.mode === "move") {
    file.move(index, indexOfCell(notebook, needed("to")));
    return { cell: input.to, id, summary: `moved cell ${index + 1} to ${input.to}.` };
  }
  if (!input.cell_type && !input.clear_outputs) needed("source");
  const before = replace(file, index, input) ? notebook.cells : undefined;
  const stale = before ? " Its outputs are from before the change." : "";
  return { cell: index + 1, id, summary: `replaced cell ${index + 1}.${stale}`, before };
}

/** Says whether the cell still has its earlier outputs. */
function replace(file: NotebookText, index: number, { source, cell_type, clear_outputs }: Input): boolean {
  const old = file.notebook.cells[index];
  if (!hasSource(old)) {
    const remedy = "Move it, delete it, or edit the file as text.";
    throw new ToolError("invalid_input", `Cell ${index + 1} is of the unknown type "${old.cell_type}". ${remedy}`);
  }
  const type = cell_type ?? old.cell_type;
  if (source !== undefined) file.setSource(index, source);
  if (type !== old.cell_type) {
    file.set(index, "cell_type", type);
    for (const key of type === "code" ? ["attachments"] : ["outputs", "execution_count"]) file.unset(index, key);
  }
  if (type !== "code") return false;
  if (!clear_outputs && old.cell_type === "code") return Boolean(old.outputs?.length);
  file.set(index, "execution_count", null);
  file.set(index, "outputs", []);
  return false;
}
