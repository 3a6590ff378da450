import * as z from "zod";
import type { Data, ToolContext } from "../../core/kit/tool.ts";
import { Word } from "./parameters.ts";
import { type Caps, MEGABYTE } from "./results.ts";

const MAX_ROWS = 1_000_000;
const MAX_BYTES = 128 * MEGABYTE;
const DEFAULT_ROWS = { model: 200, person: 100_000 };

export const databaseInput = z.string().min(1)
  .describe("A SQLite path, a postgres:// or mysql:// URL, or a name from the `databases` setting.");

export const sqlInput = z.string().min(1).refine((sql) => !sql.includes("\0"), "must not hold a NUL character");

const FLAT = ["string", "number", "boolean", "null", "object"];
/** Lists may nest deeper than this says, but some clients refuse a schema that leaves any `items` untyped. */
const parameter = z.unknown().meta({ type: [...FLAT, "array"], items: { type: FLAT } });

export const paramsInput = z.union([z.array(parameter), z.record(z.string(), z.unknown())]).optional().describe(
  "Values for the placeholders: a list for ? (SQLite, MySQL) or $1 (PostgreSQL), or an object for :name. " +
    'A blob is {"base64": "…"}.',
);

/** On the command line, `params` is JSON, or else a list of words. */
export function withWords(input: Data): Data {
  return Array.isArray(input.params) ? { ...input, params: input.params.map((text) => new Word(text)) } : input;
}

export const limitInput = z.int().min(1).max(MAX_ROWS).optional()
  .describe(`The most rows to return: ${DEFAULT_ROWS.model} for a model, ${DEFAULT_ROWS.person} on the command line.`);

export function capsFor({ scope }: ToolContext, limit?: number): Caps {
  const maxRows = limit ?? DEFAULT_ROWS[scope.driver];
  if (scope.driver === "person") return { maxRows, maxBytes: MAX_BYTES, maxValueBytes: MAX_BYTES };
  const reply = scope.settings.max_output_bytes;
  const maxValueBytes = Math.max(reply, (limit ? 8 : 1) * MEGABYTE);
  return { maxRows, maxBytes: limit ? MAX_BYTES : reply * 0.8, maxValueBytes };
}
