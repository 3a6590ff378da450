import type { Embedder } from "./embedder.ts";
import type { Meaning, SearchStore, Selection } from "./search_store.ts";
import { joinSql, type Sql, sql } from "./sql.ts";
import { queryTerms } from "./words.ts";

/** Reciprocal rank fusion's usual constant, which keeps one ranking's first place from deciding alone. */
const FUSION_CONSTANT = 60;
const MIN_CANDIDATES = 50;

export interface Query {
  text: string;
  condition: Sql;
  limit: number;
  /** Whether to rank by words. */
  lexical: boolean;
  /** To rank by meaning. */
  semantic?: Meaning & { minSimilarity?: number };
  approximate?: Selection["approximate"];
}

export interface Scored {
  /** From 0 to 1, which is first in every ranking. */
  score: number;
  /** The cosine, if the row was found by meaning. */
  similarity?: number;
}

/** A table whose rows are found by words at once, and by meaning once they are embedded. */
export class Searchable {
  /** `embedded` is the expression that the model reads. */
  constructor(readonly store: SearchStore, readonly table: Sql, readonly embedded: Sql) {}

  /** The best rows. `select` is a query on the table as `t`, up to its WHERE. */
  async search<Row>(select: Sql, query: Query): Promise<(Row & Scored)[]> {
    const { store, table } = this;
    const { text, condition, limit, lexical, semantic, approximate } = query;
    const depth = lexical && semantic ? Math.max(MIN_CANDIDATES, limit * 2) : limit;
    const selection = { table, condition, limit: depth, approximate };
    const terms = lexical ? queryTerms(text) : [];
    const rankings: { serial: number; distance?: number }[][] = [];
    if (semantic) {
      const nearest = await store.nearest(selection, semantic);
      rankings.push(nearest.filter(({ distance }) => 1 - distance >= (semantic.minSimilarity ?? -Infinity)));
    }
    if (terms.length) rankings.push(await store.matching(selection, terms));
    const best = fuse(rankings).slice(0, limit);
    const rows = await store.all<{ serial: number }>(
      sql`${select} WHERE t.serial IN (${joinSql(best.map(([serial]) => serial))})`,
    );
    const bySerial = new Map(rows.map(({ serial, ...row }) => [serial, row as Row]));
    return best.filter(([serial]) => bySerial.has(serial)).map(([serial, scored]) => ({
      ...bySerial.get(serial)!,
      ...scored,
    }));
  }

  async countUnembedded(model: string, condition: Sql): Promise<number> {
    const [{ count }] = await this.store.all<{ count: number }>(
      sql`SELECT count(*) AS count ${this.#unembedded(model, condition)}`,
    );
    return Number(count);
  }

  /** Embeds the rows that lack it, saving each batch. `proceed` is told how many are done, and may stop the work. */
  async embed(
    embedder: Embedder,
    condition: Sql,
    proceed: (done: number, dimensions: number) => boolean | Promise<boolean>,
  ): Promise<number> {
    const { store, table, embedded } = this;
    for (let done = 0, after = 0;;) {
      const rows = await store.all<{ serial: number; text: string }>(
        sql`SELECT t.serial, ${embedded} AS text ${this.#unembedded(embedder.id, condition)} AND t.serial > ${after}
          ORDER BY t.serial LIMIT ${embedder.batchSize}`,
      );
      if (!rows.length) return done;
      const embeddings = await embedder.embed(rows.map(({ text }) => text));
      const more = await proceed(done += rows.length, embeddings[0].length);
      // A row may have been changed or deleted in the meantime.
      await store.batch(
        rows.map(({ serial, text }, index) =>
          sql`INSERT INTO ${table}_embeddings SELECT t.serial, ${embedder.id}, ${store.vector(embeddings[index])}
          FROM ${table} t WHERE t.serial = ${serial} AND ${embedded} = ${text} ON CONFLICT DO NOTHING`
        ),
      );
      if (!more) return done;
      after = rows.at(-1)!.serial;
    }
  }

  #unembedded(model: string, condition: Sql): Sql {
    return sql`FROM ${this.table} t WHERE ${condition}
      AND NOT EXISTS (SELECT 1 FROM ${this.table}_embeddings e WHERE e.serial = t.serial AND e.model = ${model})`;
  }
}

function fuse(rankings: { serial: number; distance?: number }[][]): [number, Scored][] {
  const fused = new Map<number, Scored>();
  const rounded = (value: number): number => Number(value.toFixed(4));
  for (const ranking of rankings) {
    ranking.forEach(({ serial, distance }, rank) => {
      const { score = 0, similarity } = fused.get(serial) ?? {};
      fused.set(serial, {
        score: rounded(score + FUSION_CONSTANT / (FUSION_CONSTANT + rank) / rankings.length),
        similarity: distance === undefined ? similarity : rounded(1 - distance),
      });
    });
  }
  return [...fused].sort(([, a], [, b]) => b.score - a.score);
}
