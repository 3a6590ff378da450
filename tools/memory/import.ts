import * as z from "zod";
import { decodeDocument } from "../../core/kit/files.ts";
import { parseJsonc } from "../../core/kit/input.ts";
import { defineTool, newerFormat, Pace, ToolError } from "../../core/kit/tool.ts";
import { Memories } from "./memories.ts";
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

/** The `memory_import` tool: import what memory_export wrote, all of it or none. */
export const MemoryImportTool = defineTool({
  name: "memory_import",
  description:
    "Import what memory_export wrote, all of it or none. Where an id is already here, the newer memory wins. " +
    "Returns how many were added, updated and left as they were.",
  effect: "write",
  title: "Import memories",
  keywords: "restore, load",
  input: z.strictObject({
    path: z.string().min(1).optional().describe("The exported file."),
    content: z.string().optional().describe("The exported JSON, in place of a file."),
  }),
  cli: {
    positionals: ["path"],
    omit: ["content"],
    prepare: async (input, _flags, terminal) =>
      input.path === "-" || (!input.path && !terminal.stdinIsTerminal)
        ? { content: await terminal.readText("-") }
        : input,
    examples: ["hanzo memory import memories.json"],
  },
  access: ({ path }) => ({ read: path ? [path] : [] }),
  async call(context, { path, content }) {
    if (!path === (content === undefined)) throw new ToolError("invalid_input", "Give either path or content.");
    const pace = new Pace(context.signal);
    const memories = await parseExport(
      content ?? decodeDocument(context.files.readBytes(path!), path),
      path ?? "The input",
      pace,
    );
    const { imported, updated } = await (await Memories.open(context)).merge(memories, pace);
    const unchanged = memories.length - imported - updated;
    return {
      text: `Imported ${imported}, updated ${updated}, and left ${unchanged} as they were.`,
      data: { imported, updated, unchanged },
    };
  },
});

async function parseExport(text: string, name: string, pace: Pace): Promise<Memory[]> {
  if (pace.due) await pace.rest();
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
