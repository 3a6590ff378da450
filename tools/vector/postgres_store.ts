import { type PostgresQueries, PostgresStore } from "../../core/kit/postgres.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Dialect, Format, SearchStore } from "./search_store.ts";
import { type Sql, sql } from "./sql.ts";

const DIALECT: Dialect = {
  serial: "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
  searchable: (table) => `
    CREATE EXTENSION IF NOT EXISTS vector;
    DO $$ BEGIN
      CREATE TEXT SEARCH DICTIONARY hanzo_stems (TEMPLATE = snowball, Language = english);
      CREATE TEXT SEARCH CONFIGURATION hanzo_words (COPY = simple);
      ALTER TEXT SEARCH CONFIGURATION hanzo_words ALTER MAPPING FOR asciiword WITH hanzo_stems;
    EXCEPTION WHEN unique_violation OR duplicate_object THEN NULL; END $$;
    ALTER TABLE ${table} ADD words tsvector GENERATED ALWAYS AS (to_tsvector('hanzo_words', terms)) STORED;
    CREATE INDEX ON ${table} USING gin (words);
    CREATE TABLE ${table}_embeddings (
      serial bigint REFERENCES ${table} ON DELETE CASCADE, model text, embedding vector NOT NULL,
      PRIMARY KEY (serial, model));`,
};

export async function openPostgres(context: ToolContext, format: Format, url: string): Promise<SearchStore> {
  const store = await new PostgresStore(context, url).migrate(format.name, format.migrations(DIALECT)).catch(
    (error) => {
      if (!(error instanceof ToolError) || !/extension/.test(error.message)) throw error;
      const remedy = "Install pgvector on the server, and have an administrator run CREATE EXTENSION vector.";
      throw new ToolError("unavailable", `The shared store cannot be set up: ${error.message} ${remedy}`);
    },
  );
  const rows = <Row>(queries: PostgresQueries, query: Sql): Promise<Row[]> =>
    queries.query<Row>(query.text((at) => `$${at}`), query.values);
  const vector = (embedding: Float32Array): Sql => sql`${`[${embedding}]`}::vector`;
  return {
    all: (query) => rows(store, query),
    batch: <Row>(statements: readonly Sql[]) =>
      store.transaction(async (queries) => {
        const results: Row[][] = [];
        for (const statement of statements) results.push(await rows<Row>(queries, statement));
        return results;
      }),
    // ts_rank knows nothing of how rare a word is, so each word's rank is weighted by that, as BM25 does.
    matching: (table, words, condition) =>
      sql`WITH hits AS (
          SELECT t.serial, ts_rank(t.words, word, 1) AS rank, count(*) OVER (PARTITION BY word) AS frequency
          FROM (SELECT DISTINCT plainto_tsquery('hanzo_words', unnest(${words}::text[])) AS word) query
          JOIN ${table} t ON t.words @@ word WHERE ${condition})
        SELECT serial FROM hits GROUP BY serial
        ORDER BY sum(rank * ln(1 + (SELECT count(*) FROM hits)::float / frequency)) DESC, serial DESC`,
    vector,
    distanceFrom: (embedding) => sql`embedding <=> ${vector(embedding)}`,
  };
}
