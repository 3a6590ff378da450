import { hash } from "node:crypto";
import { type PostgresQueries, PostgresStore } from "../../core/kit/postgres.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Dialect, Format, Meaning, Near, SearchStore, Selection } from "./search_store.ts";
import { Sql, sql } from "./sql.ts";

/** The most dimensions that pgvector indexes as floats, and as half floats. */
const MAX_DIMENSIONS = { vector: 2000, halfvec: 4000 };
/** With fewer embeddings than this, an exact search is as quick as an index. */
const MIN_INDEXED = 1000;
/** How many candidates a search of the index keeps in view. pgvector's default of 40 would also cap the rows. */
const BREADTH = 500;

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

  async function nearest(
    { table, condition, limit, approximate }: Selection,
    { model, embedding }: Meaning,
  ): Promise<Near[]> {
    const query = (also: Sql, order: Sql): Sql =>
      sql`SELECT t.serial, embedding <=> ${vector(embedding)} AS distance
        FROM ${table} t JOIN ${table}_embeddings e ON e.serial = t.serial AND e.model = ${model}
        WHERE ${condition} AND ${also} ORDER BY ${order} LIMIT ${limit}`;
    const index = approximate && indexFor(model, embedding.length);
    if (index) {
      const near = await store.transaction(async (queries) => {
        // From 0.8 on, a scan goes on until enough rows have passed the condition.
        await queries.query(`SET LOCAL hnsw.ef_search = ${BREADTH}; SET LOCAL jit = off;
          SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true) FROM pg_extension
          WHERE extname = 'vector' AND extversion !~ '^0\\.[0-7]\\.'`);
        const [type, holds] = [new Sql([index.type]), new Sql([index.holds])];
        return await rows<Near>(queries, query(holds, sql`embedding::${type} <=> ${vector(embedding)}::${type}`));
      });
      if (near.length === limit) return near.sort((a, b) => a.distance - b.distance);
    }
    return await rows(store, query(sql`TRUE`, sql`distance`));
  }

  async function indexEmbeddings(model: string, dimensions: number): Promise<string | undefined> {
    const index = indexFor(model, dimensions);
    if (!index) return `pgvector indexes at most ${MAX_DIMENSIONS.halfvec} dimensions.`;
    const [{ wanted }] = await store.query(
      `SELECT to_regclass($1) IS NULL AND EXISTS (SELECT FROM hanzo_chunks_embeddings WHERE ${index.holds} OFFSET $2) AS wanted`,
      [index.name, MIN_INDEXED - 1],
    );
    try {
      if (!wanted) return;
      await store.transaction(async (queries) => {
        // A graph that does not fit in memory takes many times as long. A container's shared memory is too small for it.
        await queries.query(`SELECT pg_advisory_xact_lock(hashtext('${index.name}'));
          SET LOCAL maintenance_work_mem = '512MB'; SET LOCAL max_parallel_maintenance_workers = 0`);
        await queries.query(`CREATE INDEX IF NOT EXISTS ${index.name} ON hanzo_chunks_embeddings
          USING hnsw ((embedding::${index.type}) ${index.operators}) WHERE ${index.holds}`);
      });
    } catch (error) {
      if (!(error instanceof ToolError) || error.code !== "database_error" || context.signal.aborted) throw error;
      return error.message;
    }
  }

  return {
    shared: true,
    all: (query) => rows(store, query),
    batch: <Row>(statements: Iterable<Sql>) =>
      store.transaction(async (queries) => {
        const results: Row[][] = [];
        for (const statement of statements) results.push(await rows<Row>(queries, statement));
        return results;
      }),
    // ts_rank knows nothing of how rare a word is, so each word's rank is weighted by that, as BM25 does.
    matching: ({ table, condition, limit }, terms) =>
      rows(
        store,
        sql`WITH hits AS (
          SELECT t.serial, ts_rank(t.words, word, 1) AS rank, count(*) OVER (PARTITION BY word) AS frequency
          FROM (SELECT DISTINCT plainto_tsquery('hanzo_words', unnest(${
          terms.filter((it) => !it.prefix).map((it) => it.text)
        }::text[])) AS word
            UNION ALL SELECT to_tsquery('hanzo_words', unnest(${
          terms.filter((it) => it.prefix).map((it) => `${it.text}:*`)
        }::text[]))) query
          JOIN ${table} t ON t.words @@ word WHERE ${condition})
        SELECT serial FROM hits GROUP BY serial
        ORDER BY sum(rank * ln(1 + (SELECT count(*) FROM hits)::float / frequency)) DESC, serial DESC LIMIT ${limit}`,
      ),
    nearest,
    indexEmbeddings,
    vector,
  };
}

/** pgvector indexes only a column of one size, so each model has an index of its own rows, cast to its size. */
function indexFor(
  model: string,
  size: number,
): { name: string; type: string; operators: string; holds: string } | undefined {
  const kind = Object.entries(MAX_DIMENSIONS).find(([, most]) => size <= most)?.[0];
  // A definition takes no parameters, so the name is spelled in escapes that cannot end the literal.
  const spelled = model.replace(/[^\w @./:-]/gu, (it) => `\\U${it.codePointAt(0)!.toString(16).padStart(8, "0")}`);
  return kind === undefined ? undefined : {
    name: `hanzo_chunks_nearest_${hash("sha256", model).slice(0, 16)}_${size}`,
    type: `${kind}(${size})`,
    operators: `${kind}_cosine_ops`,
    holds: `model = E'${spelled}' AND vector_dims(embedding) = ${size}`,
  };
}
