import * as z from "zod";
import { decodeDocument } from "../../core/kit/files.ts";
import { parseJsonc } from "../../core/kit/input.ts";
import { inProcessIfLarge } from "../../core/kit/offload.ts";
import { newerFormat, Pace, ToolError } from "../../core/kit/tool.ts";
import { contentInput, EXPORT_VERSION, idInput, type Memory, newMemory, scopeInput, tagsInput } from "./memory.ts";

const time = z.iso.datetime({ offset: true }).transform((text) => new Date(text).toISOString());
const exportSchema = z.object({ version: z.literal(EXPORT_VERSION), memories: z.array(z.unknown()) });
const memorySchema = z.strictObject({
  id: idInput.optional(),
  content: contentInput,
  tags: tagsInput.default([]),
  scope: scopeInput.default("project"),
  created_at: time.optional(),
  updated_at: time.optional(),
});

/** With comments, JSON takes this thread about a tenth of a second at this size. */
const MAX_IN_THREAD = 2_000_000;

export const exportFiles = inProcessIfLarge("tools/memory/export_file.entry.ts", { parseExport }, {
  maxInThread: MAX_IN_THREAD,
});

export async function parseExport(source: string | Uint8Array, name: string, signal?: AbortSignal): Promise<Memory[]> {
  const pace = new Pace(signal);
  const text = typeof source === "string" ? source : decodeDocument(source, name);
  const value = parseJsonc(text, name) as { version?: number } | null;
  if (Number(value?.version) > EXPORT_VERSION) throw newerFormat(name);
  const refuse = (why: string): ToolError =>
    new ToolError("invalid_input", `${name} is not a memory export: ${why}. Nothing was imported.`);
  const checked = <Schema extends z.ZodType>(schema: Schema, given: unknown, ...at: unknown[]): z.output<Schema> => {
    const { data, error } = schema.safeParse(given);
    if (error) throw refuse(`at "${[...at, ...error.issues[0].path].join(".")}": ${error.issues[0].message}`);
    return data;
  };
  const memories = await pace.map(checked(exportSchema, value).memories, (given, index) => {
    const memory = checked(memorySchema, given, "memories", index);
    return { ...newMemory(memory.content, memory.tags, memory.scope), ...memory };
  });
  const repeated = [...Map.groupBy(memories, ({ id }) => id)].find(([, group]) => group.length > 1);
  if (repeated) throw refuse(`the id ${repeated[0]} is there twice`);
  return memories;
}
