import * as z from "zod";
import { byteLength, counted, defineTool, Pace } from "../../core/kit/tool.ts";
import { readNotebook } from "./jobs.ts";
import { cellInput, hasSource, indexOfCell, joined } from "./notebook.ts";
import { OutputOrigins } from "./origins.ts";
import { Renderer } from "./render.ts";

const MAX_OUTPUT_LENGTH = 2000;

/** The `jupyter_read` tool: read a Jupyter notebook as numbered cells with their outputs, and plots as images. */
export const JupyterReadTool = defineTool({
  name: "jupyter_read",
  description: "Read a Jupyter notebook as numbered cells with their outputs, and plots as images. " +
    "Long outputs are shortened unless you name one cell.",
  effect: "read",
  title: "Read notebook",
  keywords: "ipynb, view, show, cells, results, see the plots, outputs, open a notebook",
  input: z.strictObject({
    path: z.string().min(1).describe("The .ipynb file."),
    cell: cellInput.describe("Only this cell: its id, or its number from 1."),
    offset: z.int().min(1).default(1).describe("The first cell to show."),
    limit: z.int().min(1).optional().describe("The most cells to show."),
    outputs: z.boolean().default(true).describe("Show outputs."),
  }),
  cli: {
    positionals: ["path"],
    examples: ["hanzo jupyter read analysis.ipynb", "hanzo jupyter read analysis.ipynb --cell 3"],
  },
  access: ({ path }) => ({ read: [path] }),
  async call(context, { path, cell, offset, limit = Infinity, outputs }) {
    const notebook = await readNotebook(context, path);
    const total = notebook.cells.length;
    const first = cell === undefined && offset === 1 ? 0 : indexOfCell(notebook, cell ?? offset);
    const end = Math.min(total, first + (cell === undefined ? limit : 1));
    const renderer = new Renderer(cell === undefined ? MAX_OUTPUT_LENGTH : Infinity);
    const kernel = notebook.metadata?.kernelspec?.name;
    const facts = [counted(total, "cell"), kernel && `kernel ${kernel}`, `sha256 ${notebook.sha256}`];
    const parts = [`${path}: ${facts.filter(Boolean).join(", ")}`];
    const origins = new OutputOrigins(context, path);
    const cells = [];
    let room = context.scope.driver === "model" ? context.settings.max_output_bytes - 600 : Infinity;
    const pace = new Pace(context.signal);
    for (let index = first; index < end; index++) {
      if (pace.due) await pace.rest();
      const shown = outputs ? notebook.cells[index] : { ...notebook.cells[index], outputs: undefined };
      const imageCount = renderer.images.length;
      const stale = origins.isStale(shown) || undefined;
      const text = renderer.cell(shown, index, stale);
      if ((room -= byteLength(text) + 1) < 0 && cells.length) {
        renderer.images.length = imageCount;
        break;
      }
      parts.push(text);
      cells.push({
        ...shown,
        number: index + 1,
        source: hasSource(shown) ? joined(shown.source) : shown.source,
        stale,
      });
    }
    const next_offset = cell === undefined && first + cells.length < total ? first + cells.length + 1 : undefined;
    if (next_offset) parts.push(`[More cells follow. Continue with offset ${next_offset}.]`);
    const data = { cells, total_cells: total, kernel, next_offset, sha256: notebook.sha256 };
    return { text: parts.join("\n"), data, images: renderer.images };
  },
});
