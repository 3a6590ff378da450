import * as z from "zod";
import type { ToolContext } from "../../core/kit/tool.ts";
import { isBlob, type Request } from "./results.ts";

const MAX_ROWS = 1_000_000;
const MAX_BYTES = 128 * 1024 * 1024;
const DEFAULT_ROWS = { model: 200, person: 100_000 };

export const databaseInput = z.string().min(1)
  .describe("A SQLite path, a postgres:// or mysql:// URL, or a name from the `databases` setting.");

export const sqlInput = z.string().min(1).refine((sql) => !sql.includes("\0"), "must not hold a NUL character");

const parameter = z.unknown()
  .refine(
    (it) => !Number.isInteger(it) || Number.isSafeInteger(it),
    "a number this large is rounded: give it as a string",
  )
  .refine((it) => !isBlob(it) || z.base64().safeParse(it.base64).success, "base64 must be valid Base64");

export const paramsInput = z.array(parameter).optional()
  .describe(
    'Values for the placeholders, in order: ? in SQLite and MySQL, $1 in PostgreSQL. A blob is {"base64": "…"}.',
  );

export const limitInput = z.int().min(1).max(MAX_ROWS).optional()
  .describe(`The most rows to return: ${DEFAULT_ROWS.model} for a model, ${DEFAULT_ROWS.person} on the command line.`);

export function capsFor({ scope }: ToolContext, limit?: number): Pick<Request, "maxRows" | "maxBytes"> {
  const maxBytes = scope.driver === "model" && !limit ? scope.settings.max_output_bytes * 0.8 : MAX_BYTES;
  return { maxRows: limit ?? DEFAULT_ROWS[scope.driver], maxBytes };
}
