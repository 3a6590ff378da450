import { ToolError } from "../../core/kit/tool.ts";
import { type Cell, type CellType, hasSource, indexOfCell } from "./notebook.ts";
import type { NotebookText } from "./notebook_text.ts";

export interface CellEdit {
  path: string;
  mode: "replace" | "insert" | "delete" | "move" | "create";
  cell?: string | number;
  source?: string;
  cell_type?: CellType;
  to?: number;
  clear_outputs?: boolean;
}

/** What became of the cell. */
export interface Edited {
  cell?: number;
  id?: string;
  summary: string;
  /** If it kept its outputs: the cell as it was, and all with its id and count, whose outputs may be the same. */
  stale?: { cell: Cell; alike: Cell[] };
}

export function applyEdit(file: NotebookText, input: CellEdit): Edited {
  const { notebook } = file;
  const count = notebook.cells.length;
  const needed = <Key extends keyof CellEdit>(key: Key): NonNullable<CellEdit[Key]> => {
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
  const [cell, summary] = [notebook.cells[index], `replaced cell ${index + 1}.`];
  if (!replace(file, index, input)) return { cell: index + 1, id, summary };
  const alike = notebook.cells.filter((it) => it.id === id && it.execution_count === cell.execution_count);
  return { cell: index + 1, id, summary: `${summary} Its outputs are from before the change.`, stale: { cell, alike } };
}

/** Says whether the cell still has its earlier outputs. */
function replace(file: NotebookText, index: number, { source, cell_type, clear_outputs }: CellEdit): boolean {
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
