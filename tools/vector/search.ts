import { resolve } from "node:path";
import * as z from "zod";
import { defineTool, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Chunk } from "./chunks.ts";
import { Collection, collectionInput, type Metadata, metadataInput, type SourceKind } from "./collection.ts";
import { findEmbedder, NO_MODEL } from "./embedder.ts";
import type { Query } from "./searchable.ts";
import { allOf, hasLabel, joinSql, type Sql, sql } from "./sql.ts";

const SELECT = sql`SELECT t.serial, s.kind, s.name, s.metadata, t.start_line, t.end_line, t.title, t.content
  FROM hanzo_chunks t JOIN hanzo_sources s ON s.serial = t.source`;

interface Row extends Chunk {
  kind: SourceKind;
  name: string;
  metadata: string;
}

/** The `vector_search` tool: search an indexed collection by meaning and by words. */
export const VectorSearchTool = defineTool({
  name: "vector_search",
  description: "Search an indexed collection by meaning and by words. Use it when you do not know the exact text. " +
    "Returns the best passages with their paths and lines, as they were when last indexed.",
  effect: "read",
  title: "Search by meaning",
  keywords: "semantic, similar, related, concept, RAG, retrieve, knowledge base, docs",
  input: z.strictObject({
    collection: collectionInput,
    query: z.string().trim().min(1).max(100_000).describe("A question or keywords, as plain text."),
    limit: z.int().min(1).max(200).default(10).describe("The most passages to return."),
    filter: metadataInput.optional().describe("Metadata that must match. A list means any of its values."),
    path: z.string().min(1).optional().describe("Only this file or folder."),
    mode: z.enum(["hybrid", "lexical", "semantic"]).default("hybrid").describe(
      "Rank by both, by words, or by meaning.",
    ),
  }),
  cli: {
    positionals: ["collection", "query"],
    examples: [
      "hanzo vector search code 'where are retries handled' --limit 3",
      "hanzo vector search docs deploy --filter team=web",
    ],
  },
  access: ({ path }) => ({ read: path ? [path] : [] }),
  async call(context, { collection: name, query: text, limit, filter = {}, path, mode }) {
    const collection = await Collection.open(context, name);
    const { semantic, note } = mode === "lexical" ? {} : await meaningOf(context, collection, text);
    if (mode === "semantic" && !semantic) throw new ToolError("unavailable", note!);
    const condition = conditionFor(collection, filter, path && context.files.display(context.files.resolve(path)));
    const rows = await collection.chunks.search<Row>(SELECT, {
      text,
      condition,
      limit,
      lexical: mode !== "semantic",
      semantic,
    });
    // A file may have been indexed before it was denied, or under a wider policy.
    const results = rows.filter(({ kind, name }) => kind !== "file" || mayRead(context, name))
      .map(({ kind, name, metadata, ...rest }) => ({
        [kind === "file" ? "path" : "id"]: name,
        ...rest,
        metadata: JSON.parse(metadata),
      }));
    const passages = results.map((it) => {
      const { path, id } = it as { path?: string; id?: string };
      const fields = Object.keys(it.metadata).length ? JSON.stringify(it.metadata) : "";
      return `${
        [`${path ?? id}:${it.start_line}-${it.end_line}`, it.title, fields].filter(Boolean).join("  ")
      }\n${it.content}`;
    });
    return {
      text: [...passages.length ? passages : ["Nothing matches."], ...note ? [`[${note}]`] : []].join("\n\n"),
      data: { results, mode: semantic ? mode : "lexical", model: semantic?.model ?? null, note },
    };
  },
});

/** The query's embedding, and a note when some or all of the search cannot go by meaning. */
async function meaningOf(
  context: ToolContext,
  collection: Collection,
  text: string,
): Promise<{ semantic?: Query["semantic"]; note?: string }> {
  const embedder = await findEmbedder(context);
  if (!embedder) return { note: NO_MODEL };
  if (!collection.row.model) {
    return { note: "Lexical search only: this collection has no embeddings yet. Index it again." };
  }
  collection.requireModel(embedder.id);
  const [embedding] = await embedder.embed([text]);
  collection.requireModel(embedder.id, embedding.length);
  const missing = await collection.chunks.countUnembedded(embedder.id, collection.own);
  const note = missing
    ? `${missing} chunks are not embedded yet, and are found by words alone. Index again to finish.`
    : undefined;
  return { semantic: { model: embedder.id, embedding }, note };
}

function conditionFor({ own, row }: Collection, filter: Metadata, path?: string): Sql {
  const conditions = Object.entries(filter).map(([key, values]) =>
    sql`(${joinSql([values].flat().map((it) => hasLabel([key, String(it)])), " OR ")})`
  );
  if (path && path !== ".") {
    conditions.push(sql`kind = 'file' AND substr(name || '/', 1, ${[...path].length + 1}) = ${`${path}/`}`);
  }
  if (!conditions.length) return own;
  return sql`${own} AND t.source IN (SELECT serial FROM hanzo_sources WHERE collection = ${row.serial} AND ${
    allOf(conditions)
  })`;
}

function mayRead({ files, workspace, signal }: ToolContext, name: string): boolean {
  try {
    return Boolean(files.resolve(resolve(workspace, name)));
  } catch (error) {
    if (error instanceof ToolError && !signal.aborted) return false;
    throw error;
  }
}
