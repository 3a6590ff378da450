import * as z from "zod";
import { defineTool } from "../../core/kit/tool.ts";
import { Memories } from "./memories.ts";
import { contentInput, newMemory, scopeInput, tagsInput } from "./memory.ts";

/** The `memory_store` tool: remember a fact, a decision or a preference for later conversations. */
export const MemoryStoreTool = defineTool({
  name: "memory_store",
  description:
    "Remember a fact, a decision or a preference for later conversations. Store one self-contained fact a call. Returns its id.",
  effect: "write",
  title: "Remember",
  keywords: "save, note, keep in mind, memorize, future, next time, don't forget, remember that, for later, " +
    "persist, record a decision, preference, learned",
  input: z.strictObject({
    content: contentInput.describe("What to remember."),
    tags: tagsInput.optional().describe("Labels to filter by."),
    scope: scopeInput.default("project").describe("Who sees it: this session, this project, or every project."),
  }),
  cli: {
    positionals: ["content"],
    stdin: "content",
    aliases: { t: "tags" },
    examples: ["hanzo memory store 'Tests run with pytest' --tags testing"],
  },
  access: () => ({}),
  async call(context, { content, tags = [], scope }) {
    const memory = newMemory(content, tags, scope);
    await (await Memories.open(context)).add(memory);
    return { text: `Stored ${memory.id} (${scope}).`, data: memory };
  },
});
