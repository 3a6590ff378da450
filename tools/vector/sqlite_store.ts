import { assetPath } from "../../core/kit/package.ts";
import { type SqlValue, Store } from "../../core/kit/store.ts";
import type { StateFolder } from "../../core/kit/system.ts";
import { abortable, Pace, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { SQLITE_VEC } from "./assets.ts";
import type { Dialect, Format, Meaning, Near, SearchStore, Selection } from "./search_store.ts";
import { Sketches } from "./sketches.ts";
import { type Sql, sql } from "./sql.ts";
import type { Term } from "./words.ts";

/** How many rows an exact search compares between two rests. */
const SLICE = 16_384;
/** The share of rows above which a word alone does not bring a row into a ranking. BM25 gives no weight above a half. */
const COMMON = { exact: 0.5, approximate: 0.1 };
/** Fewer rows than this are ranked in no time. */
const MANY_ROWS = 2000;
const ROWS_A_LOOK = 1024;

interface Ranked {
  serial: number;
  score: number | null;
}

const DIALECT: Dialect = {
  serial: "INTEGER PRIMARY KEY",
  searchable(table) {
    const add = `INSERT INTO ${table}_words (rowid, terms) VALUES (new.serial, new.terms);`;
    const drop = `INSERT INTO ${table}_words (${table}_words, rowid, terms) VALUES ('delete', old.serial, old.terms);`;
    return `
      CREATE VIRTUAL TABLE ${table}_words
        USING fts5(terms, content=${table}, content_rowid=serial, tokenize='porter ascii');
      CREATE TRIGGER ${table}_added AFTER INSERT ON ${table} BEGIN ${add} END;
      CREATE TRIGGER ${table}_dropped AFTER DELETE ON ${table} BEGIN ${drop} END;
      CREATE TRIGGER ${table}_changed AFTER UPDATE OF terms ON ${table} BEGIN ${drop} ${add} END;
      CREATE TABLE ${table}_embeddings (
        serial INTEGER NOT NULL REFERENCES ${table} ON DELETE CASCADE, model TEXT NOT NULL, embedding BLOB NOT NULL,
        UNIQUE (serial, model));`;
  },
};

/** By file: when the work that is under way will be done. A transaction rests, and nothing may come between. */
const turns = new Map<string, Promise<unknown>>();

export async function openSqlite(
  context: ToolContext,
  { migrations, ...format }: Format,
  folder: StateFolder,
): Promise<SearchStore> {
  const { signal, runtime } = context;
  const open = (): Store => {
    const opened = Store.open(folder, {
      ...format,
      migrations: migrations(DIALECT),
      extensions: [assetPath(SQLITE_VEC)],
    });
    // A search reads every embedding, and mapping the file spares a system call for each page.
    opened.exec("PRAGMA mmap_size = 2000000000");
    return opened;
  };
  const store = await Store.whenFree(() => runtime.service(`store:${folder.pathOf(format.name)}`, open), signal);
  const pace = new Pace(signal);
  const rows = <Row>(query: Sql): Row[] => store.all<Row>(query.text(() => "?"), ...query.values as SqlValue[]);
  const each = <Row>(query: Sql): Iterable<Row> =>
    store.each<Row>(query.text(() => "?"), ...query.values as SqlValue[]);
  const vector = (it: Float32Array): Sql => sql`${new Uint8Array(it.buffer, it.byteOffset, it.byteLength)}`;

  function inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    const before = turns.get(store.path) ?? Promise.resolve();
    const result = abortable(before, signal).then(work);
    turns.set(store.path, Promise.allSettled([before, result]).then(() => {}));
    return result;
  }

  /** `undefined` where sketches cannot be stored, which leaves the exact search. */
  async function likeliest(
    { table, condition, limit, approximate }: Selection,
    meaning: Meaning,
  ): Promise<number[] | undefined> {
    const allowed = approximate!.filtered
      ? rows<{ list: string }>(sql`SELECT json_group_array(t.serial) AS list FROM ${table} t WHERE ${condition}`)[0]
      : undefined;
    try {
      const sketches = new Sketches(store, approximate!.collection, meaning.model, signal);
      return await sketches.likeliest(meaning.embedding, limit, allowed && new Set(JSON.parse(allowed.list)));
    } catch (error) {
      if (!(error instanceof ToolError) || error.code !== "filesystem_error") throw error;
    }
  }

  async function nearest(selection: Selection, meaning: Meaning): Promise<Near[]> {
    const { table, condition, limit, approximate } = selection;
    const distance = sql`vec_distance_cosine(embedding, ${vector(meaning.embedding)}) AS distance`;
    const likely = approximate && await likeliest(selection, meaning);
    if (likely) {
      return rows(sql`SELECT serial, ${distance} FROM ${table}_embeddings
        WHERE serial IN (SELECT value FROM json_each(${JSON.stringify(likely)})) AND model = ${meaning.model}
        ORDER BY distance, serial LIMIT ${limit}`);
    }
    const [{ last }] = rows<{ last: number }>(sql`SELECT max(serial) AS last FROM ${table}`);
    const found: Near[] = [];
    for (let first = 0; first <= last; first += SLICE) {
      found.push(...rows<Near>(sql`SELECT t.serial, ${distance}
        FROM ${table} t JOIN ${table}_embeddings e ON e.serial = t.serial AND e.model = ${meaning.model}
        WHERE ${condition} AND t.serial >= ${first} AND t.serial < ${first + SLICE} ORDER BY distance LIMIT ${limit}`));
      if (pace.due) await pace.rest();
    }
    return found.sort((a, b) => a.distance - b.distance).slice(0, limit);
  }

  /** Scoring is what takes the time, so rows that have only common words are scored only if the others are too few. */
  async function matching(
    { table, condition, limit, approximate }: Selection,
    terms: Term[],
  ): Promise<{ serial: number }[]> {
    const words = sql`${table}_words`;
    const having = (some: Term[]): Sql =>
      sql`${words} MATCH ${some.map(({ text, prefix }) => `"${text}"${prefix ? "*" : ""}`).join(" OR ")}`;
    const count = (from: Sql): number => rows<{ count: number }>(sql`SELECT count(*) AS count FROM ${from}`)[0].count;
    const ranked = async (among: Sql): Promise<{ serial: number }[]> => {
      // A row that the condition leaves out comes now and then, without a score, only to allow a rest.
      const scored = each<Ranked>(sql`SELECT t.serial,
          CASE WHEN t.serial % ${ROWS_A_LOOK} <> 0 OR (${condition}) THEN bm25(${words}) END AS score
        FROM ${words} CROSS JOIN ${table} t ON t.serial = ${words}.rowid
        WHERE ${having(terms)} AND ${among} AND (t.serial % ${ROWS_A_LOOK} = 0 OR (${condition}))`);
      return await lowest(scored, limit, pace);
    };
    const total = terms.length > 1 ? count(table) : 0;
    if (total > MANY_ROWS) {
      const common = Math.ceil(total * COMMON[approximate ? "approximate" : "exact"]);
      const counts = await pace.map(
        terms,
        (term) => count(sql`(SELECT 1 FROM ${words} WHERE ${having([term])} LIMIT ${common})`),
      );
      const rare = terms.filter((_, index) => counts[index] < common);
      if (rare.length && rare.length < terms.length) {
        const best = await ranked(sql`+${words}.rowid IN (SELECT rowid FROM ${words} WHERE ${having(rare)})`);
        if (best.length === limit) return best;
      }
    }
    if (pace.due) await pace.rest();
    return await ranked(sql`TRUE`);
  }

  return {
    shared: false,
    all: <Row>(query: Sql) => inTurn(() => pace.map(each<Row>(query), (row) => ({ ...row }))),
    batch: <Row>(statements: Iterable<Sql>) =>
      inTurn(() => store.restingTransaction(() => pace.map(statements, (it) => rows<Row>(it)), signal)),
    matching: (selection, terms) => inTurn(() => matching(selection, terms)),
    nearest: (selection, meaning) => inTurn(() => nearest(selection, meaning)),
    vector,
  };
}

/** The rows with the lowest scores, and among equals the newest. SQLite would sort them all in one piece. */
async function lowest(rows: Iterable<Ranked>, limit: number, pace: Pace): Promise<Ranked[]> {
  let [best, bar, count] = [[] as Ranked[], Infinity, 0];
  const cut = (): Ranked[] => best.sort((a, b) => a.score! - b.score! || b.serial - a.serial).slice(0, limit);
  for (const row of rows) {
    if (row.score !== null && row.score <= bar && best.push(row) > limit + ROWS_A_LOOK) {
      best = cut();
      bar = best.at(-1)!.score!;
    }
    if ((row.score === null || ++count % 64 === 0) && pace.due) await pace.rest();
  }
  return cut();
}
