import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { messageOf, newerFormat, ToolError } from "../base/error.ts";
import { type StateFolder, withFileLock } from "../os/state.ts";

export type SqlValue = SQLInputValue;

/** One owner's database. */
export interface StoreSchema {
  /** The file is `NAME.db`. */
  name: string;
  /** Only ever append: a file's version is the number of these that it has had. */
  migrations: readonly (string | ((store: Store) => void))[];
  /** Paths of SQLite extensions, loaded before any migration. */
  extensions?: readonly string[];
}

/** "HNZO", which tells hanzo's files from other programs' databases. */
const APPLICATION_ID = 0x484e5a4f;
const BUSY_SECONDS = 30;
/** SQLite takes some files shorter than its smallest page for empty ones, and would overwrite them. */
const SMALLEST_PAGE = 512;
const MAX_PREPARED = 200;

/** A SQLite file that several processes can share. Use it as `using store = Store.open(context.state, SCHEMA)`. */
export class Store {
  readonly #database: DatabaseSync;
  readonly #prepared = new Map<string, StatementSync>();
  #inTransaction = false;

  private constructor(readonly path: string, options: { readOnly?: boolean; allowExtension?: boolean }) {
    this.#database = this.#guard(() => new DatabaseSync(path, options));
    this.exec(`PRAGMA busy_timeout = ${BUSY_SECONDS * 1000}`);
  }

  /** Creates or migrates the file. A damaged or newer one is an error, and is left as it is. */
  static open(folder: StateFolder, { name, migrations, extensions = [] }: StoreSchema): Store {
    const file = `${name}.db`;
    const path = folder.create().pathOf(file);
    // SQLite does not wait its turn to switch to WAL, so racing first opens would fail.
    return withFileLock(`${path}.lock`, () => {
      const size = folder.stat(file)?.size;
      if (size === undefined) folder.open(file, { write: true, createNew: true }).close();
      else if (size > 0 && size < SMALLEST_PAGE) throw damaged(path, "it is too short to be a database");
      if (folder.stat(`${file}-wal`)?.size) {
        // Closing a writable connection would fold the log into a file that may not be ours to change.
        using probe = new Store(path, { readOnly: true });
        probe.#version(migrations.length);
      }
      const store = new Store(path, { allowExtension: extensions.length > 0 });
      try {
        store.#setUp(migrations, extensions);
        return store;
      } catch (error) {
        store.close();
        throw error;
      }
    });
  }

  /** Runs statements that take no parameters. */
  exec(sql: string): void {
    this.#guard(() => this.#database.exec(sql));
  }

  all<Row>(sql: string, ...parameters: SqlValue[]): Row[] {
    return this.#guard(() => this.#statement(sql).all(...parameters).map((row) => ({ ...row }) as Row));
  }

  get<Row>(sql: string, ...parameters: SqlValue[]): Row | undefined {
    return this.all<Row>(sql, ...parameters)[0];
  }

  run(sql: string, ...parameters: SqlValue[]): { changes: number; lastInsertRowid: number } {
    const { changes, lastInsertRowid } = this.#guard(() => this.#statement(sql).run(...parameters));
    return { changes: Number(changes), lastInsertRowid: Number(lastInsertRowid) };
  }

  /** Runs synchronous work as the only writer: all of it is on disk on return, or none. Calls may nest. */
  transaction<T>(work: () => T): T {
    if (this.#inTransaction) return work();
    this.exec("BEGIN IMMEDIATE");
    this.#inTransaction = true;
    try {
      const result = work();
      if (result instanceof Promise) throw new TypeError("A transaction's work must be synchronous.");
      this.exec("COMMIT");
      return result;
    } finally {
      this.#inTransaction = false;
      if (this.#database.isTransaction) this.exec("ROLLBACK");
    }
  }

  close(): void {
    if (this.#database.isOpen) this.#database.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #setUp(migrations: StoreSchema["migrations"], extensions: readonly string[]): void {
    const version = this.#version(migrations.length);
    for (const extension of extensions) this.#database.loadExtension(extension);
    this.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
    if (version === migrations.length) return;
    this.transaction(() => {
      for (const step of migrations.slice(version)) typeof step === "string" ? this.exec(step) : step(this);
      this.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${migrations.length}`);
    });
  }

  #version(newest: number): number {
    const { version, application, tables } = this.get<{ version: number; application: number; tables: number }>(
      `SELECT user_version AS version, application_id AS application, (SELECT count(*) FROM sqlite_schema) AS tables
       FROM pragma_user_version, pragma_application_id`,
    )!;
    if (version > newest) throw newerFormat(this.path);
    if (application !== APPLICATION_ID && tables + version > 0) throw damaged(this.path, "hanzo did not write it");
    return version;
  }

  #statement(sql: string): StatementSync {
    if (this.#prepared.size > MAX_PREPARED) this.#prepared.clear();
    if (!this.#prepared.has(sql)) this.#prepared.set(sql, this.#database.prepare(sql));
    return this.#prepared.get(sql)!;
  }

  #guard<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw explained(error, this.path);
    }
  }
}

function explained(error: unknown, path: string): unknown {
  const message = messageOf(error);
  if (/not a database|disk image is malformed|malformed database|unsupported file format/.test(message)) {
    return damaged(path, message);
  }
  if (/database is locked/.test(message)) {
    return new ToolError("store_busy", `Another process has held ${path} for over ${BUSY_SECONDS}s. Try again.`);
  }
  if (/disk is full|disk I\/O error|readonly database|unable to open database/.test(message)) {
    return new ToolError("filesystem_error", `${path} cannot be used: ${message}.`, { cause: error });
  }
  return error;
}

function damaged(path: string, why: string): ToolError {
  return new ToolError("damaged_state", `${path} is damaged (${why}). Restore it, or move it away to start afresh.`);
}
