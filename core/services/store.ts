import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { messageOf, newerFormat, ToolError } from "../base/error.ts";
import { sleep } from "../base/sleep.ts";
import { ifPresent } from "../os/paths.ts";
import { type StateFolder, warnOfUnwritable, withFileLock } from "../os/state.ts";

export type SqlValue = SQLInputValue;

/** One owner's database. */
export interface StoreSchema {
  /** The file is `NAME.db`. */
  name: string;
  /** Only ever append: a file's version is the number of these that it has had. */
  migrations: readonly (string | ((store: Store) => void))[];
  /** Paths of SQLite extensions, loaded before any migration. */
  extensions?: readonly string[];
  /** It holds history or an index, so a damaged file is moved aside. The call that finds it says so, and the next starts afresh. */
  replaceable?: boolean;
}

/** "HNZO", which tells hanzo's files from other programs' databases. */
const APPLICATION_ID = 0x484e5a4f;
const BUSY_SECONDS = 30;
/** SQLite takes some files shorter than its smallest page for empty ones, and would overwrite them. */
const SMALLEST_PAGE = 512;
const MAX_PREPARED = 200;
const BUSY_POLL_MS = 10;

/** False during the work of `Store.whenFree`, which does the waiting. */
let mayBlock = true;

/** A SQLite file that several processes can share. Open and change it inside `Store.whenFree`. */
export class Store {
  #database: DatabaseSync;
  readonly #prepared = new Map<string, StatementSync>();
  #inTransaction = false;
  /** Moves a damaged file aside, and says where to. */
  #setAside?: () => string;
  /** Why it was opened only for reading. */
  #writeProblem?: string;
  /** What SQLite's own wait for other processes is set to. */
  #blocks?: boolean;

  private constructor(
    readonly path: string,
    options: { readOnly?: boolean; allowExtension?: boolean },
    location = path,
  ) {
    this.#database = this.#guard(() => new DatabaseSync(location, options));
  }

  /**
   * Runs synchronous work on stores, and while another process holds one, waits without blocking and runs it afresh. So
   * the work may change a store only once, last. Anywhere else, a store waits by stopping the whole thread.
   */
  static whenFree<T>(work: () => T, signal?: AbortSignal): T | Promise<T> {
    const end = Date.now() + BUSY_SECONDS * 1000;
    const attempt = (): { value: T } | undefined => {
      try {
        return { value: withBlocking(false, work) };
      } catch (error) {
        if (!(error instanceof ToolError) || error.code !== "store_busy" || Date.now() >= end) throw error;
      }
    };
    const later = async (): Promise<T> => {
      let done;
      do await sleep(BUSY_POLL_MS, signal); while (!(done = attempt()));
      return done.value;
    };
    const first = attempt();
    return first ? first.value : later();
  }

  /**
   * Creates or migrates the file. A newer one is an error and is left as it is, as is a damaged one unless it is
   * `replaceable`. In a folder that cannot be written, it opens for reading.
   */
  static open(folder: StateFolder, schema: StoreSchema): Store {
    let store: Store;
    try {
      store = Store.#openToWrite(folder, schema);
    } catch (error) {
      if (error instanceof Damaged && schema.replaceable) throw error.movedTo(setAside(error.path));
      const problem = !(error instanceof ToolError && error.code !== "filesystem_error") && folder.writeProblem();
      if (!problem) throw error;
      warnOfUnwritable(folder, problem, "What it holds can be read, but not changed.");
      store = Store.#openToRead(folder, schema, error);
      store.#writeProblem = messageOf(problem).split(" (os error")[0];
      return store;
    }
    if (!schema.replaceable) return store;
    store.#setAside = () => {
      store.close();
      store.#prepared.clear();
      const moved = setAside(store.path);
      store.#database = withBlocking(true, () => Store.#openToWrite(folder, schema)).#database;
      store.#blocks = undefined;
      return moved;
    };
    return store;
  }

  static #openToRead(folder: StateFolder, { name, migrations, extensions = [] }: StoreSchema, failure: unknown): Store {
    const file = `${name}.db`;
    const path = folder.pathOf(file);
    const readOnly = Boolean(folder.stat(file)?.size);
    // Reading in WAL mode makes two more files, unless SQLite is told that nothing will change.
    const uri = `file:${encodeURIComponent(path)}${folder.stat(`${file}-wal`)?.size ? "" : "?immutable=1"}`;
    const store = new Store(path, { readOnly, allowExtension: extensions.length > 0 }, readOnly ? uri : ":memory:");
    try {
      if (readOnly && store.#version(migrations.length) < migrations.length) throw failure;
      store.#setUp(migrations, extensions, !readOnly);
      store.exec("PRAGMA query_only = ON");
      return store;
    } catch (error) {
      store.close();
      throw error;
    }
  }

  static #openToWrite(folder: StateFolder, { name, migrations, extensions = [] }: StoreSchema): Store {
    const file = `${name}.db`;
    const path = folder.create().pathOf(file);
    // SQLite does not wait its turn to switch to WAL, so racing first opens would fail.
    using lock = folder.open(`${file}.lock`, { write: true, create: true });
    if (mayBlock) lock.lockSync(true);
    else if (!lock.tryLockSync(true)) throw busy(path);
    const size = folder.stat(file)?.size;
    if (size === undefined) folder.open(file, { write: true, createNew: true }).close();
    else if (size > 0 && size < SMALLEST_PAGE) throw new Damaged(path, "it is too short to be a database");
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
  }

  /** Runs statements that take no parameters. */
  exec(sql: string): void {
    this.#guard(() => this.#database.exec(sql));
  }

  all<Row>(sql: string, ...parameters: SqlValue[]): Row[] {
    return this.#guard(() => this.#statement(sql).all(...parameters).map((row) => ({ ...row }) as Row));
  }

  /** The rows one by one, so that a long reading can rest. Meanwhile nothing else may use the store. */
  *each<Row>(sql: string, ...parameters: SqlValue[]): Generator<Row> {
    const rows = this.#guard(() => this.#statement(sql).iterate(...parameters));
    const database = this.#database;
    try {
      for (let next; !(next = this.#guard(() => rows.next())).done;) yield next.value as Row;
    } finally {
      if (database.isOpen) rows.return?.();
    }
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

  /** The same for work that rests, and it waits for other writers without blocking. Meanwhile nothing else may use the file. */
  async restingTransaction<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    await Store.whenFree(() => this.exec("BEGIN IMMEDIATE"), signal);
    try {
      const result = await work();
      this.exec("COMMIT");
      return result;
    } finally {
      if (this.#database.isOpen && this.#database.isTransaction) this.exec("ROLLBACK");
    }
  }

  close(): void {
    if (this.#database.isOpen) this.#database.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #setUp(migrations: StoreSchema["migrations"], extensions: readonly string[], writable = true): void {
    const version = this.#version(migrations.length);
    for (const extension of extensions) this.#database.loadExtension(extension);
    if (!writable) return;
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
    if (application !== APPLICATION_ID && tables + version > 0) throw new Damaged(this.path, "hanzo did not write it");
    return version;
  }

  #statement(sql: string): StatementSync {
    if (this.#prepared.size > MAX_PREPARED) this.#prepared.clear();
    if (!this.#prepared.has(sql)) this.#prepared.set(sql, this.#database.prepare(sql));
    return this.#prepared.get(sql)!;
  }

  #guard<T>(work: () => T): T {
    try {
      if (this.#database && this.#blocks !== mayBlock) {
        this.#database.exec(`PRAGMA busy_timeout = ${mayBlock ? BUSY_SECONDS * 1000 : 0}`);
        this.#blocks = mayBlock;
      }
      return work();
    } catch (error) {
      if (this.#writeProblem && /readonly database/.test(messageOf(error))) {
        const remedy = "Make room or give permission there, or set HANZO_HOME to another folder.";
        throw new ToolError("filesystem_error", `${this.path} cannot be changed: ${this.#writeProblem}. ${remedy}`);
      }
      const explanation = explained(error, this.path);
      throw explanation instanceof Damaged && this.#setAside ? explanation.movedTo(this.#setAside()) : explanation;
    }
  }
}

function withBlocking<T>(allowed: boolean, work: () => T): T {
  const before = mayBlock;
  mayBlock = allowed;
  try {
    return work();
  } finally {
    mayBlock = before;
  }
}

function busy(path: string): ToolError {
  return new ToolError("store_busy", `Another process has held ${path} for over ${BUSY_SECONDS}s. Try again.`);
}

function explained(error: unknown, path: string): unknown {
  const message = messageOf(error);
  if (/not a database|disk image is malformed|malformed database|unsupported file format/.test(message)) {
    return new Damaged(path, message);
  }
  if (/database is locked/.test(message)) return busy(path);
  if (/disk is full|disk I\/O error|readonly database|unable to open database/.test(message)) {
    return new ToolError("filesystem_error", `${path} cannot be used: ${message}.`, { cause: error });
  }
  return error;
}

class Damaged extends ToolError {
  constructor(readonly path: string, readonly why: string) {
    super("damaged_state", `${path} is damaged (${why}). Restore it, or move it away to start afresh.`);
  }

  movedTo(place: string): ToolError {
    const next = "Repeat the call, which starts afresh.";
    return new ToolError("damaged_state", `${this.path} was damaged (${this.why}), and is now ${place}. ${next}`);
  }
}

function setAside(path: string): string {
  const place = `${path}.damaged-${Date.now()}`;
  withFileLock(`${path}.lock`, () => {
    for (const end of ["-wal", "-shm", ""]) ifPresent(() => Deno.renameSync(path + end, place + end));
  });
  return place;
}
