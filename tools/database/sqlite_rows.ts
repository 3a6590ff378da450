import { isUtf8 } from "node:buffer";
import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import { Omitted, type Request } from "./results.ts";

/** The most arguments that a SQL function takes. */
const MAX_STREAMED_COLUMNS = 1000;

/** Takes a row, and says whether to go on. */
type RowSink = (row: unknown[]) => boolean;

/**
 * Streams a query's rows through a SQL function. The driver's own ways will not do: `iterate` takes an error for the
 * end of the rows, `all` cannot stop early, and both cut text at a NUL.
 */
export class RowReader {
  #sink: RowSink = () => false;
  #stopped = false;

  /** By column: what stands in for a value of the row that is over the cap, or is text that is not UTF-8. */
  readonly #replaced = new Map<number, Omitted | Uint8Array>();

  constructor(readonly database: DatabaseSync, readonly request: Request) {
    const options = { varargs: true, useBigIntArguments: true, directOnly: true };
    database.function("hanzo_stops_at", options, (...row: unknown[]) => {
      for (const [column, value] of this.#replaced) row[column] = value;
      this.#replaced.clear();
      this.#stopped = !this.#sink(row);
      return Number(this.#stopped);
    });
    database.function("hanzo_omits", options, (column, size) => {
      this.#replaced.set(Number(column), new Omitted(Number(size)));
      return null;
    });
    database.function("hanzo_checks", options, (column, bytes) => {
      if (!isUtf8(bytes as Uint8Array)) this.#replaced.set(Number(column), bytes as Uint8Array);
      return null;
    });
  }

  read(statement: StatementSync, bindings: unknown[], sink: RowSink): void {
    const values = bindings as SQLInputValue[];
    [this.#sink, this.#stopped] = [sink, false];
    const streaming = this.#streaming(statement, values);
    try {
      if (streaming) return void streaming.all(...values);
    } catch (error) {
      if (this.#stopped) return;
      throw error;
    }
    statement.setReadBigInts(true);
    statement.setReturnArrays(true);
    (statement.all(...values) as unknown as unknown[][]).every(sink);
  }

  /** `undefined` for what cannot be a subquery: a write, a pragma or EXPLAIN. */
  #streaming(statement: StatementSync, values: SQLInputValue[]): StatementSync | undefined {
    const columns = statement.columns();
    const names = columns.map((_, index) => `c${index}`);
    if (!names.length || names.length > MAX_STREAMED_COLUMNS) return undefined;
    // A value is measured inside SQLite, before the driver would copy it. Without random(), which is never reached,
    // SQLite would cast a constant ahead of time.
    const capped = names.map((name, column) =>
      `CASE WHEN octet_length(${name}) > ${this.request.maxValueBytes} THEN hanzo_omits(${column}, octet_length(${name}))
        WHEN octet_length('a') = 1 AND typeof(${name}) = 'text' AND ${name} GLOB '*[^\t-~]*'
          THEN coalesce(hanzo_checks(${column}, CAST(coalesce(${name}, random()) AS BLOB)), ${name})
        ELSE ${name} END`
    );
    const source = `${statement.sourceSQL.replace(/;$/, "")}\n`;
    const head = (query: string): string => `WITH hanzo_rows(${names}) AS (${query})`;
    // OFFSET keeps the planner from merging the two queries, which would call the function before sorting.
    const apart = this.#prepare(
      `${
        head(source)
      } SELECT 1 FROM (SELECT * FROM hanzo_rows LIMIT -1 OFFSET 0) WHERE hanzo_stops_at(${capped}) LIMIT 1`,
    );
    if (!apart || this.request.mode !== "read") return apart;
    // SQLite copies what one query hands to another. Merged, they measure a stored value without even reading it.
    const query = this.#mergeable(source, columns.every(({ column }) => column !== null), values);
    if (!query) return apart;
    // Here only an error can stop the rows, and it must be SQLite's own: the driver goes on after a function throws.
    const merged = `${head(query)} SELECT CASE WHEN hanzo_stops_at(${capped}) THEN json('') END FROM hanzo_rows`;
    const isSamePlan = this.#plan(merged, values)?.join() === this.#plan(query, values)?.join();
    return isSamePlan && this.#prepare(merged) || apart;
  }

  /** Merging takes rows as they are found and evaluates a column several times, so neither may make a difference. */
  #mergeable(source: string, isStored: boolean, values: SQLInputValue[]): string | undefined {
    const plan = this.#plan(source, values);
    if (isStored) return plan?.every((step) => /^(SCAN|SEARCH) /.test(step)) ? source : undefined;
    // SQLite merges only a query that has a FROM.
    const isConstant = plan?.join() === "SCAN CONSTANT ROW" && !/random/i.test(source);
    return isConstant ? `${source} FROM (SELECT 1 AS hanzo_one)` : undefined;
  }

  #plan(sql: string, values: SQLInputValue[]): string[] | undefined {
    return this.#prepare(`EXPLAIN QUERY PLAN ${sql}`)?.all(...values).map(({ detail }) => detail as string);
  }

  #prepare(sql: string): StatementSync | undefined {
    try {
      return this.database.prepare(sql);
    } catch (error) {
      if (error instanceof Error && /syntax error|incomplete input/.test(error.message)) return undefined;
      throw error;
    }
  }
}
