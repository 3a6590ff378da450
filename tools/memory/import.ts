import * as z from "zod";
import { defineTool, Pace, ToolError } from "../../core/kit/tool.ts";
import { exportFiles } from "./export_file.ts";
import { Memories } from "./memories.ts";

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
    const source = content ?? await context.files.readLarge(path!);
    const memories = await exportFiles.parseExport(context, source, path ?? "The input", context.signal);
    const { imported, updated } = await (await Memories.open(context)).merge(memories, new Pace(context.signal));
    const unchanged = memories.length - imported - updated;
    return {
      text: `Imported ${imported}, updated ${updated}, and left ${unchanged} as they were.`,
      data: { imported, updated, unchanged },
    };
  },
});
