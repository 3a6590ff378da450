import { constants, type DatabaseSync, type StatementSync } from "node:sqlite";
import { messageOf, passedOn, ToolError } from "../../core/kit/tool.ts";
import { aftermath, failedAt, NO_STATEMENT, notAQuery, ONE_STATEMENT } from "./failures.ts";
import { type Parameter, type Request, Results, type Statement, toBound, toValue } from "./results.ts";
import { RowReader } from "./sqlite_rows.ts";
import { placeholdersOf } from "./tokens.ts";

const { SQLITE_OK, SQLITE_DENY, SQLITE_ATTACH, SQLITE_PRAGMA, SQLITE_TRANSACTION, SQLITE_INSERT } = constants;
/** The argument of these names what to report. That of any other pragma sets something. */
const REPORTING_PRAGMA = /^(table_(x?info|list)|index_(x?info|list)|foreign_key_(list|check)|(integrity|quick)_check)$/;
const FILE_PRAGMA = /^(temp|data)_store_directory$/;
/** SQLite ignores or refuses these inside a transaction. */
const CONNECTION_PRAGMA = /^(foreign_keys|journal_mode|synchronous)$/;
const PRAGMA_ON = /^(on|yes|true|0*[1-9]\d*)$/i;
/** A script's own transaction nests in ours, so that the whole script still succeeds or fails as one. */
const NESTED: Record<string, string> = {
  BEGIN: "SAVEPOINT script",
  COMMIT: "RELEASE script",
  ROLLBACK: "ROLLBACK TO script; RELEASE script",
};
const FILLER = /[ \t\n\f\r\ufeff;]+|--[^\n]*|\/\*[^]*?(?:\*\/|$)/y;

/** What the authorizer learnt about the statement in hand. */
interface Seen {
  transaction?: string;
  connectionPragma?: { name: string; value: string };
  inserts?: boolean;
  refusal?: string;
}

/** Runs one request on an open database. */
export class SqliteSession {
  readonly #results: Results;
  readonly #rows: RowReader;
  #seen: Seen = {};
  #counting?: StatementSync;
  #committed = 0;

  constructor(readonly database: DatabaseSync, readonly request: Request) {
    this.#results = new Results(request);
    this.#rows = new RowReader(database, request);
    // A read-only connection can still write temporary tables, and other files through ATTACH and VACUUM INTO.
    if (request.mode === "read") database.exec("PRAGMA query_only = ON");
    database.setAuthorizer((action, first, second) => this.#authorize(action, first, second) ? SQLITE_OK : SQLITE_DENY);
  }

  run(): Results {
    const { database, request: { mode, statements } } = this;
    let committing = false;
    try {
      for (const statement of statements) this.#runScript(statement);
      committing = true;
      // From here on a stop must wait, or the change could be made and never reported.
      if (mode !== "read") Deno.addSignalListener("SIGTERM", () => {});
      if (database.isTransaction) database.exec("COMMIT");
      return this.#results;
    } catch (error) {
      const done = this.#results.sets.length;
      const reason = this.#seen.refusal ?? messageOf(error).replace(/\.?$/, ".");
      if (mode === "read" && (this.#seen.refusal || /attempt to write a readonly/.test(reason))) {
        throw notAQuery(reason);
      }
      const code = error instanceof ToolError ? error.code : "database_error";
      if (mode === "read") throw passedOn({ code, message: reason });
      throw passedOn(
        { code, message: reason },
        `${failedAt(done, committing)}${reason} ${aftermath(done, this.#committed)}`,
      );
    }
  }

  #authorize(action: number, first: string | null, second: string | null): boolean {
    const seen = this.#seen;
    const reading = this.request.mode === "read";
    if (action === SQLITE_TRANSACTION) seen.transaction = first!;
    if (action === SQLITE_INSERT && !first!.startsWith("sqlite_")) seen.inserts = true;
    // A plain VACUUM attaches a nameless temporary database.
    if (action === SQLITE_ATTACH && (reading || first !== "")) {
      seen.refusal = "ATTACH and VACUUM INTO are not authorized, since they open other files.";
    }
    if (action === SQLITE_PRAGMA && second !== null) {
      const name = first!.toLowerCase();
      if (reading ? !REPORTING_PRAGMA.test(name) : FILE_PRAGMA.test(name)) {
        seen.refusal = `Setting ${name} is not authorized.`;
      }
      if (CONNECTION_PRAGMA.test(name)) seen.connectionPragma = { name, value: second };
    }
    return !seen.refusal;
  }

  #runScript({ sql, params = [] }: Statement): void {
    const { database, request: { mode } } = this;
    let start = skipFiller(sql, 0);
    if (start === sql.length) throw new ToolError("invalid_input", NO_STATEMENT);
    while (start < sql.length) {
      const statement = this.#prepare(sql, start);
      start = skipFiller(sql, start + statement.sourceSQL.length);
      if (start < sql.length && (params.length || mode === "read")) {
        throw new ToolError("invalid_input", ONE_STATEMENT);
      }
      this.#runStatement(statement, params);
      // The script may have begun a transaction of its own.
      if (mode === "autocommit" && !database.isTransaction) this.#committed = this.#results.sets.length;
    }
  }

  /** SQLite finds the statement's end. It is shown a growing window, since the whole rest would take quadratic time. */
  #prepare(sql: string, start: number): StatementSync {
    for (let size = 200;; size *= 4) {
      const end = sql.indexOf(";", start + size) + 1 || sql.length;
      this.#seen = {};
      try {
        const statement = this.database.prepare(sql.slice(start, end));
        if (end === sql.length || start + statement.sourceSQL.length < end) return statement;
      } catch (error) {
        if (end === sql.length) throw error;
      }
    }
  }

  #runStatement(statement: StatementSync, params: Parameter[]): void {
    const { database, request: { mode } } = this;
    const { transaction, connectionPragma, inserts } = this.#seen;
    const bindings = bindingsFor(statement.sourceSQL, params);
    const columns = statement.columns().map(({ name }) => name);
    if (mode === "transaction") {
      if (connectionPragma && database.isTransaction) this.#cameTooLate(connectionPragma);
      if (!connectionPragma && !database.isTransaction) database.exec("BEGIN IMMEDIATE");
      if (transaction) {
        database.exec(NESTED[transaction]);
        return void this.#results.begin();
      }
    }
    const [before] = this.#counters();
    const set = this.#results.begin(columns);
    try {
      this.#rows.read(statement, bindings, (row) => this.#results.add(row) || mode !== "read");
    } catch (error) {
      this.#results.sets.pop();
      throw error;
    }
    if (mode === "read") {
      if (!columns.length) throw notAQuery();
      return;
    }
    const [after, changes, rowid] = this.#counters();
    // changes() keeps its value through statements that change no rows.
    set.rows_affected = after === before ? 0 : Number(changes);
    if (inserts && set.rows_affected && rowid) set.last_insert_id = toValue(rowid);
  }

  /** A migration turns foreign keys off to rebuild a table. With them still on, its DROP TABLE would cascade. */
  #cameTooLate({ name, value }: { name: string; value: string }): void {
    const remedy = "Put it first, before the transaction begins, or set transaction to false.";
    if (name === "foreign_keys") {
      const enforced = Boolean(this.database.prepare("PRAGMA foreign_keys").get()!.foreign_keys);
      if (enforced === PRAGMA_ON.test(value)) return;
      if (enforced) throw new ToolError("invalid_input", `PRAGMA foreign_keys = OFF comes too late. ${remedy}`);
    }
    this.#results.notes.push(`PRAGMA ${name} had no effect. ${remedy}`);
  }

  #counters(): bigint[] {
    this.#counting ??= this.database.prepare("SELECT total_changes(), changes(), last_insert_rowid()");
    this.#counting.setReadBigInts(true);
    return Object.values(this.#counting.get()!) as bigint[];
  }
}

/** The arguments that bind `params` in order. SQLite itself would take a missing one as NULL. */
function bindingsFor(sql: string, params: Parameter[]): unknown[] {
  const named = new Map<string, number>();
  let count = 0;
  for (const [token] of placeholdersOf(sql, "sqlite")) {
    if (named.has(token)) continue;
    const position = /^[?$]\d+$/.test(token) ? Number(token.slice(1)) : count + 1;
    count = Math.max(count, position);
    if (!token.startsWith("?")) named.set(token, position - 1);
  }
  if (count !== params.length) {
    throw new ToolError("invalid_input", `The statement has ${count} parameters, but params has ${params.length}.`);
  }
  const values = params.map(toBound).map((it) =>
    typeof it === "boolean" || Number.isSafeInteger(it) ? BigInt(it as number) : it
  );
  const taken = new Set(named.values());
  return [
    Object.fromEntries([...named].map(([name, index]) => [name, values[index]])),
    ...values.filter((_, index) => !taken.has(index)),
  ];
}

function skipFiller(sql: string, from: number): number {
  for (FILLER.lastIndex = from; FILLER.test(sql);) from = FILLER.lastIndex;
  return from;
}
