import * as z from "zod";
import { realPath } from "../../core/kit/system.ts";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { Collection, collectionInput, isUnder } from "./collection.ts";

/** The `vector_delete` tool: remove files or documents from a collection, or with neither, the whole collection. */
export const VectorDeleteTool = defineTool({
  name: "vector_delete",
  description: "Remove files or documents from a collection, or with neither, the whole collection. " +
    "The files themselves stay. Returns how many were removed, or that the collection is gone.",
  effect: "write",
  title: "Delete from index",
  keywords: "drop, clear, embeddings, delete an index, remove from the index, unindex, delete a collection",
  input: z.strictObject({
    collection: collectionInput,
    path: z.string().min(1).optional().describe("Only this file or folder."),
    ids: z.array(z.string()).min(1).optional().describe("Only these documents."),
  }),
  cli: {
    positionals: ["collection"],
    examples: ["hanzo vector delete code --path src/old", "hanzo vector delete code"],
  },
  access: () => ({}),
  async call(context, { collection: name, path, ids }) {
    if (path && ids) throw new ToolError("invalid_input", "Give path or ids, not both.");
    const collection = await Collection.open(context, name);
    if (collection.root !== context.workspace) {
      throw new ToolError("not_found", `"${name}" belongs to the workspace ${collection.root}. Delete from there.`);
    }
    if (!path && !ids) {
      await collection.drop();
      return { text: `Deleted the collection ${name}.`, data: { collection: name } };
    }
    const kind = path ? "file" : "document";
    const known = await collection.digests(kind);
    // No path rule applies, so that a file can be taken out after it has been denied.
    const under = path && context.files.display(realPath(path, context.workspace));
    const names = under ? [...known.keys()].filter((it) => isUnder(under, it)) : [...new Set(ids)];
    const missing = names.length ? names.find((it) => !known.has(it)) : path;
    if (missing !== undefined) {
      throw new ToolError("not_found", `${name} has no ${kind} "${missing}". Nothing was removed.`);
    }
    await collection.remove(kind, names);
    return { text: `Removed ${names.length} from ${name}.`, data: { collection: name, removed: names.length } };
  },
});
