import * as z from "zod";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { Memories } from "./memories.ts";
import { contentInput, describe, idInput, scopeInput, tagsInput } from "./memory.ts";

/** The `memory_update` tool: correct a memory, change its tags, or move it to another scope. */
export const MemoryUpdateTool = defineTool({
  name: "memory_update",
  description: "Correct a memory, change its tags, or move it to another scope. What you leave out stays. " +
    "Returns the memory as it now is.",
  effect: "write",
  title: "Update memory",
  keywords: "edit, fix, amend, fact, outdated, change a memory, no longer true, wrong, retag",
  input: z.strictObject({
    id: idInput.describe("The memory's id."),
    content: contentInput.optional().describe("Its new text."),
    tags: tagsInput.optional().describe("Replaces its tags."),
    add_tags: tagsInput.optional().describe("Tags to add."),
    remove_tags: tagsInput.optional().describe("Tags to remove."),
    scope: scopeInput.optional().describe("Its new scope."),
  }),
  cli: { positionals: ["id", "content"], examples: ["hanzo memory update m3f9a1c07be52 --add-tags ci --scope global"] },
  access: () => ({}),
  async call(context, { id, ...changes }) {
    if (!Object.keys(changes).length) {
      throw new ToolError("invalid_input", "Give content, tags, add_tags, remove_tags or scope.");
    }
    const memory = await (await Memories.open(context)).update(id, (old) => {
      const { content = old.content, scope = old.scope, tags: base = old.tags, add_tags = [], remove_tags = [] } =
        changes;
      const tags = [...new Set([...base, ...add_tags])].filter((tag) => !remove_tags.includes(tag));
      if (!tagsInput.safeParse(tags).success) {
        throw new ToolError("invalid_input", "That is too many tags. Remove some.");
      }
      return { ...old, content, scope, tags };
    });
    return { text: `Updated ${describe(memory)}`, data: memory };
  },
});
