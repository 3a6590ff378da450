import * as z from "zod";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { Memories } from "./memories.ts";
import { describe, idInput } from "./memory.ts";

/** The `memory_forget` tool: delete memories that are wrong or out of date. */
export const MemoryForgetTool = defineTool({
  name: "memory_forget",
  description: "Delete memories that are wrong or out of date. Returns what was deleted.",
  effect: "write",
  title: "Forget memory",
  keywords: "remove, erase, fact, stop remembering, delete a memory, delete a note, unlearn",
  input: z.strictObject({
    id: idInput.optional().describe("The memory's id."),
    ids: z.array(idInput).max(10_000).optional().describe("Several ids."),
  }),
  cli: { positionals: ["ids"], examples: ["hanzo memory forget m3f9a1c07be52"] },
  access: () => ({}),
  async call(context, { id, ids = [] }) {
    if (!id && !ids.length) throw new ToolError("invalid_input", "Give the id of a memory. memory_list shows them.");
    const memories = await (await Memories.open(context)).forget(id ? [id, ...ids] : ids);
    return { text: memories.map((it) => `Forgot ${describe(it)}`).join("\n"), data: { memories } };
  },
});
