// Work on a notebook's whole text. That of a large one is done in another process.
import { editBytes, MAX_EDITED_IN_THREAD, type Rewritten, TextFile } from "../../core/kit/files.ts";
import { inProcessIfLarge, type Offloaded } from "../../core/kit/offload.ts";
import { Pace, type ToolContext } from "../../core/kit/tool.ts";
import { applyEdit, type CellEdit, type Edited } from "./cell_edits.ts";
import { type Cell, joined, type Notebook, parseNotebook } from "./notebook.ts";
import { NotebookText } from "./notebook_text.ts";

/** What running a cell gave, with what tells that cell from others. */
type Result = Pick<Cell, "id" | "source" | "execution_count" | "outputs"> & { index: number };

/** The notebook without its cells, and then each cell. */
async function parse(
  bytes: Uint8Array,
  path: string,
  signal?: AbortSignal,
): Promise<[Omit<Notebook, "cells">, ...Cell[]]> {
  const { cells, ...rest } = await parseNotebook((await TextFile.orRefuse(path, bytes)).text, path, new Pace(signal));
  return [rest, ...cells];
}

async function editCell(
  bytes: Uint8Array,
  input: CellEdit,
  signal?: AbortSignal,
): Promise<Rewritten & { edited: Edited }> {
  let edited!: Edited;
  const edit = async (text: string): Promise<string> => {
    const file = await NotebookText.parse(text, input.path, signal);
    edited = applyEdit(file, input);
    return file.text;
  };
  return { ...await editBytes({ path: input.path, edit }, bytes, undefined, signal), edited };
}

async function saveResults(
  bytes: Uint8Array,
  path: string,
  results: Result[],
): Promise<Rewritten & { notes: string[]; saved: Cell[] }> {
  const notes: string[] = [];
  const saved: Cell[] = [];
  const edit = async (text: string): Promise<string> => {
    const file = await NotebookText.parse(text, path);
    const { cells } = file.notebook;
    await new Pace().map(results, ({ id, source, index, execution_count, outputs }) => {
      const isSame = (it?: Cell): boolean =>
        it?.cell_type === "code" && it.id === id && joined(it.source) === joined(source);
      const now = isSame(cells[index]) ? index : id ? cells.findIndex(isSame) : -1;
      if (now < 0) return notes.push(`Cell ${index + 1} was changed while it ran, so its outputs were not saved.`);
      file.set(now, "execution_count", execution_count);
      file.set(now, "outputs", outputs);
      saved.push({ ...cells[now], execution_count, outputs });
    });
    return file.text;
  };
  return { ...await editBytes({ path, edit }, bytes), notes, saved };
}

export const NOTEBOOK_JOBS = { parse, editCell, saveResults };

export const notebookJobs: Offloaded<typeof NOTEBOOK_JOBS> = inProcessIfLarge(
  "tools/jupyter/notebooks.entry.ts",
  NOTEBOOK_JOBS,
  { maxInThread: MAX_EDITED_IN_THREAD },
);

export async function readNotebook(context: ToolContext, path: string): Promise<Notebook & { sha256: string }> {
  const bytes = await context.files.readLarge(path);
  const [rest, ...cells] = await notebookJobs.parse(context, bytes, path, context.signal);
  return { ...rest, cells, sha256: await context.files.sha256(bytes) };
}
