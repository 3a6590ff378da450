import * as z from "zod";
import { defineTool } from "../../core/kit/tool.ts";
import { Memories } from "./memories.ts";
import { describe, filterInputs } from "./memory.ts";

/** The `memory_list` tool: list stored memories, newest first. */
export const MemoryListTool = defineTool({
  name: "memory_list",
  description: "List stored memories, newest first. To find some by topic, use memory_recall. " +
    "Returns a page of them, each with its id, scope, date, tags and text.",
  effect: "read",
  title: "List memories",
  keywords: "all, everything, remembered, browse, notes, show memories, saved notes, stored",
  input: z.strictObject({
    limit: z.int().min(1).default(50).describe("The most memories to return."),
    offset: z.int().min(0).default(0).describe("How many to skip."),
    ...filterInputs,
  }),
  cli: { aliases: { t: "tags" }, examples: ["hanzo memory list --tags testing"] },
  async call(context, { limit, offset, ...filter }) {
    const all = await Memories.open(context);
    const memories = await all.list(filter, limit, offset);
    const total = await all.count(filter);
    const next_offset = offset + memories.length < total ? offset + memories.length : undefined;
    const more = next_offset ? [`[There are ${total}. Continue with offset ${next_offset}.]`] : [];
    const none = total ? `The offset ${offset} is past the end: there are ${total}.` : "No memories.";
    return {
      text: [...memories.map(describe), ...more].join("\n") || none,
      data: { memories, total, next_offset },
    };
  },
});
