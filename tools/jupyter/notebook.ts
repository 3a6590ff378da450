import * as z from "zod";
import { messageOf, type Pace, ToolError } from "../../core/kit/tool.ts";

/** The format stores text whole, or as a list of lines. */
export type Multiline = string | string[];
export const CELL_TYPES = ["code", "markdown", "raw"] as const;
export type CellType = typeof CELL_TYPES[number];

const OUTPUT_TYPES = ["stream", "display_data", "execute_result", "error"];

const multiline = z.union([z.string(), z.array(z.string())]);
const outputSchema = z.looseObject({
  output_type: z.string(),
  name: z.string().optional(),
  text: multiline.optional(),
  data: z.record(z.string(), z.unknown()).optional(),
  ename: z.string().optional(),
  evalue: z.string().optional(),
  traceback: z.array(z.string()).optional(),
});
const cellSchema = z.looseObject({
  id: z.string().optional(),
  cell_type: z.string(),
  source: multiline,
  metadata: z.looseObject({ tags: z.array(z.string()).optional() }).optional(),
  execution_count: z.number().nullish(),
  outputs: z.array(orUnknown(outputSchema, "output_type", OUTPUT_TYPES)).optional(),
  attachments: z.record(z.string(), z.record(z.string(), z.unknown())).optional(),
});
const notebookSchema = z.looseObject({
  nbformat: z.literal(4),
  nbformat_minor: z.number().optional(),
  metadata: z.looseObject({ kernelspec: z.looseObject({ name: z.string().optional() }).optional() }).optional(),
  cells: z.array(z.unknown()),
});
const anyCellSchema = orUnknown(cellSchema, "cell_type", CELL_TYPES, { source: "" });

export type Output = z.output<typeof outputSchema>;
export type Cell = z.output<typeof cellSchema>;
export type Notebook = Pick<z.output<typeof notebookSchema>, "nbformat" | "nbformat_minor" | "metadata"> & {
  cells: Cell[];
};

export const cellInput = z.union([z.int(), z.string().min(1)]).optional();

/** A newer minor version may add types, whose fields can mean anything. So only the name of such a type is checked. */
function orUnknown<Schema extends z.ZodType>(
  schema: Schema,
  key: string,
  known: readonly string[],
  blank = {},
): Schema {
  const asChecked = (value: unknown): unknown => {
    const type = Object(value)[key];
    return known.includes(type) ? value : { ...blank, [key]: type };
  };
  return z.preprocess(asChecked, schema) as z.ZodType as Schema;
}

export function isKnownCell({ cell_type }: Cell): boolean {
  return CELL_TYPES.includes(cell_type as CellType);
}

export function isKnownOutput({ output_type }: Output): boolean {
  return OUTPUT_TYPES.includes(output_type);
}

/** A cell of an unknown type may have no source. */
export function hasSource({ source }: Cell): boolean {
  return multiline.safeParse(source).success;
}

export function joined(text: Multiline = ""): string {
  return Array.isArray(text) ? text.join("") : text;
}

export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** Python writes NaN and Infinity bare, which JSON does not allow. */
export function replaceNonFinite(text: string, replacement: (word: string) => string): string {
  let inString = false;
  return text.replace(/\\.|"|NaN|-?Infinity/g, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' || token[0] === "\\" ? token : replacement(token);
  });
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Few notebooks need this pass, and any other fault comes up again.
    return JSON.parse(replaceNonFinite(text, (word) => `"${word}"`));
  }
}

export async function parseNotebook(text: string, path: string, pace: Pace): Promise<Notebook> {
  if (pace.due) await pace.rest();
  let value: { nbformat?: unknown } | null;
  try {
    value = parseJson(text) as typeof value;
  } catch (error) {
    const reason = /^<{7} /m.test(text) ? "it has merge conflict markers" : messageOf(error);
    throw new ToolError("invalid_notebook", `${path} is not a notebook: ${reason}. Repair it as text.`);
  }
  if (typeof value?.nbformat === "number" && value.nbformat !== 4) {
    const remedy = "Convert it with `jupyter nbconvert --to notebook --nbformat 4`.";
    throw new ToolError("invalid_notebook", `${path} has format ${value.nbformat}, and only 4 is supported. ${remedy}`);
  }
  const check = (schema: z.ZodType, part: unknown, ...place: PropertyKey[]): void => {
    const issue = schema.safeParse(part).error?.issues[0];
    if (!issue) return;
    const at = [...place, ...issue.path].join(".");
    throw new ToolError("invalid_notebook", `${path} is not a notebook: at "${at}": ${issue.message}.`);
  };
  check(notebookSchema, value);
  await pace.map((value as Notebook).cells, (cell, index) => check(anyCellSchema, cell, "cells", index));
  return value as Notebook;
}

/** The index of a cell given by id or by number. Where digits could be either, `#2` is a number and `id:2` an id. */
export function indexOfCell({ cells }: Notebook, cell: string | number, last = cells.length): number {
  const byId = typeof cell === "string" ? cells.findIndex(({ id }) => id === cell.replace(/^id:/, "")) : -1;
  const number = Number(/^#?(\d+)$/.exec(String(cell))?.[1]);
  const byNumber = number >= 1 && number <= last ? number - 1 : -1;
  if (byId >= 0 && byNumber >= 0 && byId !== byNumber) {
    throw new ToolError(
      "invalid_input",
      `"${cell}" is one cell's id and another's number. Write id:${cell} or #${cell}.`,
    );
  }
  if (byId >= 0 || byNumber >= 0) return Math.max(byId, byNumber);
  throw new ToolError("not_found", `There is no cell ${cell}. The notebook has ${cells.length}, numbered from 1.`);
}
