import * as z from "zod";
import { counted, defineTool, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { Collection, collectionInput, type Metadata, metadataInput } from "./collection.ts";
import { findEmbedder, NO_MODEL } from "./embedder.ts";
import { checkHits, type Hit, type Reach, reachOf } from "./hits.ts";
import type { Query } from "./searchable.ts";
import { allOf, hasLabel, joinSql, type Sql, sql } from "./sql.ts";
import { longQueryNote } from "./words.ts";

const SELECT = sql`SELECT t.serial, s.kind, s.name, s.digest, s.metadata, t.start_line, t.end_line, t.title, t.content
  FROM hanzo_chunks t JOIN hanzo_sources s ON s.serial = t.source`;

const STALE = {
  changed: "[stale: the file has changed since it was indexed]",
  deleted: "[stale: the file is gone]",
};

/** The `vector_search` tool: search an indexed collection by meaning and by words. */
export const VectorSearchTool = defineTool({
  name: "vector_search",
  description: "Search an indexed collection by meaning and by words. Use it when you do not know the exact text. " +
    "Returns the best passages with their paths and lines, and marks those whose file has since changed.",
  effect: "read",
  title: "Search by meaning",
  keywords: "semantic, similar, related, concept, RAG, retrieve, knowledge base, docs, meaning, " +
    "natural language, topic, relevant, fuzzy, conceptually, nearest, similarity, code about",
  input: z.strictObject({
    collection: collectionInput,
    query: z.string().trim().min(1).max(100_000).describe("A question or keywords, as plain text."),
    limit: z.int().min(1).max(200).default(10).describe("The most passages to return."),
    filter: metadataInput.optional().describe("Metadata that must match. A list means any of its values."),
    path: z.string().min(1).optional().describe("Only this file or folder."),
    mode: z.enum(["hybrid", "lexical", "semantic"]).default("hybrid").describe(
      "Rank by both, by words, or by meaning.",
    ),
    approximate: z.boolean().optional().describe("Faster on a large collection, and may miss a few passages."),
  }),
  cli: {
    positionals: ["collection", "query"],
    examples: [
      "hanzo vector search code 'where are retries handled' --limit 3",
      "hanzo vector search docs deploy --filter team=web",
    ],
  },
  access: ({ path }) => ({ read: path ? [path] : [] }),
  async call(context, { collection: name, query: text, limit, filter = {}, path, mode, approximate }) {
    const collection = await Collection.open(context, name);
    const { semantic, note } = mode === "lexical" ? {} : await meaningOf(context, collection, text);
    if (mode === "semantic" && !semantic) throw new ToolError("unavailable", note!);
    const reach = reachOf(context, collection, path);
    const condition = conditionFor(collection, filter, reach);
    const rows = await collection.chunks.search<Hit>(SELECT, {
      text,
      condition,
      limit,
      lexical: mode !== "semantic",
      semantic,
      approximate: approximate
        ? { collection: collection.row.serial, filtered: condition !== collection.own }
        : undefined,
    });
    const results = await checkHits(reach, rows);
    const passages = results.map(({ path, id, start_line, end_line, title, content, metadata, stale }) => {
      const fields = Object.keys(metadata).length ? JSON.stringify(metadata) : "";
      const facts = [`${path ?? id}:${start_line}-${end_line}`, title, fields, stale && STALE[stale]];
      return `${facts.filter(Boolean).join("  ")}\n${content}`;
    });
    const denied = rows.length - results.length;
    const where = collection.root === context.workspace ? "" : ` from ${collection.root}`;
    const notes = [
      note,
      mode !== "semantic" && longQueryNote(text),
      reach.note,
      denied && `Left out ${counted(denied, "passage")} of files that may not be read.`,
      results.some(({ stale }) => stale) && `Index again${where} to bring stale passages up to date.`,
    ].filter(Boolean).join(" ");
    return {
      text: [...passages.length ? passages : ["Nothing matches."], ...notes ? [`[${notes}]`] : []].join("\n\n"),
      data: {
        results,
        mode: semantic ? mode : "lexical",
        model: semantic?.model ?? null,
        note: notes || undefined,
        skipped: denied ? { denied } : undefined,
      },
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
  const missing = await collection.countUnembedded(embedder.id);
  const note = missing
    ? `${missing} chunks are not embedded yet, and are found by words alone. Index again to finish.`
    : undefined;
  return { semantic: { model: embedder.id, embedding }, note };
}

function conditionFor({ own, row }: Collection, filter: Metadata, { under, documents }: Reach): Sql {
  const conditions = Object.entries(filter).map(([key, values]) =>
    sql`(${joinSql([values].flat().map((it) => hasLabel([key, String(it)])), " OR ")})`
  );
  if (under) {
    const isUnder = sql`kind = 'file' AND substr(name || '/', 1, ${[...under].length + 1}) = ${`${under}/`}`;
    conditions.push(documents ? sql`(kind = 'document' OR ${isUnder})` : isUnder);
  }
  if (!conditions.length) return own;
  return sql`${own} AND t.source IN (SELECT serial FROM hanzo_sources WHERE collection = ${row.serial} AND ${
    allOf(conditions)
  })`;
}
