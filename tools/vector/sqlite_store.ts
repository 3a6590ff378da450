import { assetPath } from "../../core/kit/package.ts";
import { type SqlValue, Store } from "../../core/kit/store.ts";
import type { StateFolder } from "../../core/kit/system.ts";
import type { ToolContext } from "../../core/kit/tool.ts";
import { SQLITE_VEC } from "./assets.ts";
import type { Dialect, Format, SearchStore } from "./search_store.ts";
import { type Sql, sql } from "./sql.ts";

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

export function openSqlite(context: ToolContext, { migrations, ...format }: Format, folder: StateFolder): SearchStore {
  const store = context.runtime.service(`store:${folder.pathOf(format.name)}`, () => {
    const opened = Store.open(folder, {
      ...format,
      migrations: migrations(DIALECT),
      extensions: [assetPath(SQLITE_VEC)],
    });
    // A search reads every embedding, and mapping the file spares a system call for each page.
    opened.exec("PRAGMA mmap_size = 2000000000");
    return opened;
  });
  const rows = <Row>(query: Sql): Row[] => store.all<Row>(query.text(() => "?"), ...query.values as SqlValue[]);
  const vector = (it: Float32Array): Sql => sql`${new Uint8Array(it.buffer, it.byteOffset, it.byteLength)}`;
  return {
    all: (query) => Promise.resolve(rows(query)),
    batch: <Row>(statements: readonly Sql[]) => Promise.resolve(store.transaction(() => statements.map(rows<Row>))),
    matching: (table, words, condition) =>
      sql`SELECT t.serial FROM ${table}_words CROSS JOIN ${table} t ON t.serial = ${table}_words.rowid
        WHERE ${table}_words MATCH ${words.map((word) => `"${word}"`).join(" OR ")} AND ${condition}
        ORDER BY bm25(${table}_words), t.serial DESC`,
    vector,
    distanceFrom: (embedding) => sql`vec_distance_cosine(embedding, ${vector(embedding)})`,
  };
}
