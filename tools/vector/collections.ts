import * as z from "zod";
import { counted, defineTool } from "../../core/kit/tool.ts";
import { shelvesOf } from "./collection.ts";
import { sql } from "./sql.ts";

interface Summary {
  name: string;
  model: string | null;
  dimensions: number | null;
  sources: number;
  chunks: number;
  embedded: number;
  /** The folder above that it belongs to. */
  workspace?: string;
}

/** The `vector_collections` tool: list this workspace's indexed collections, to see what vector_search can search. */
export const VectorCollectionsTool = defineTool({
  name: "vector_collections",
  description: "List this workspace's indexed collections, to see what vector_search can search. " +
    "Returns each one's name, size and embedding model.",
  effect: "read",
  title: "List collections",
  keywords: "indexes, indexed, what is indexed, which indexes, list indexes, vector stores",
  input: z.strictObject({}),
  cli: { examples: ["hanzo vector collections"] },
  async call(context) {
    const collections: Summary[] = [];
    for await (const { root, store, project } of shelvesOf(context)) {
      const found = await store.all<Summary>(sql`SELECT name, model, dimensions,
        (SELECT CAST(count(*) AS INTEGER) FROM hanzo_sources WHERE collection = c.serial) AS sources,
        (SELECT CAST(count(*) AS INTEGER) FROM hanzo_chunks WHERE collection = c.serial) AS chunks,
        (SELECT CAST(count(*) AS INTEGER) FROM hanzo_chunks JOIN hanzo_chunks_embeddings USING (serial)
          WHERE collection = c.serial) AS embedded
      FROM hanzo_collections c WHERE project = ${project} ORDER BY name`);
      const unhidden = found.filter(({ name }) => !collections.some((it) => it.name === name));
      collections.push(...unhidden.map((it) => root === context.workspace ? it : { ...it, workspace: root }));
    }
    const lines = collections.map(({ name, sources, chunks, embedded, model, workspace }) => {
      const embedding = model ? `${embedded} embedded by ${model}` : "lexical only";
      return `${name}: ${counted(sources, "source")}, ${counted(chunks, "chunk")}, ${embedding}${
        workspace ? ` (from ${workspace})` : ""
      }`;
    });
    return { text: lines.join("\n") || "There are no collections. vector_index makes one.", data: { collections } };
  },
});
