import * as z from "zod";
import { defineTool, Pace } from "../../core/kit/tool.ts";
import { Memories } from "./memories.ts";
import { EXPORT_VERSION, filterInputs } from "./memory.ts";

/** The `memory_export` tool: export memories as JSON, for a backup or for memory_import. */
export const MemoryExportTool = defineTool({
  name: "memory_export",
  description: "Export memories as JSON, for a backup or for memory_import. " +
    "Returns the JSON, or with a path, how many were written.",
  effect: "write",
  title: "Export memories",
  keywords: "back up, dump",
  input: z.strictObject({
    path: z.string().min(1).optional().describe("The file to write. Without it the JSON is returned."),
    ...filterInputs,
  }),
  cli: { positionals: ["path"], examples: ["hanzo memory export memories.json", "hanzo memory export --scope global"] },
  access: ({ path }) => ({ write: path ? [path] : [] }),
  async call(context, { path, ...filter }) {
    const pace = new Pace(context.signal);
    const memories = await (await Memories.open(context)).all(filter, pace);
    const data = { version: EXPORT_VERSION, memories };
    const items = await pace.map(memories, (it) => `\n${JSON.stringify(it, null, 2)}`.replaceAll("\n", "\n    "));
    const content = `{\n  "version": ${EXPORT_VERSION},\n  "memories": [${
      items.length ? `${items.join(",")}\n  ` : ""
    }]\n}\n`;
    if (pace.due) await pace.rest();
    if (!path) return { text: content, data };
    const { id: change_id } = await context.files.change([{ kind: "write", path, content }]);
    return { text: `Exported ${memories.length} to ${path}.`, data: { path, exported: memories.length, change_id } };
  },
});
