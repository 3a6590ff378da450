import { isUtf8 } from "node:buffer";
import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import { Omitted } from "./results.ts";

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

  /** By column: what stands in for a value of the row that is over the cap, or is text that is not UTF-8. */
  readonly #replaced = new Map<number, Omitted | Uint8Array>();

  constructor(readonly database: DatabaseSync, readonly maxValueBytes: number) {
    const options = { varargs: true, useBigIntArguments: true, directOnly: true };
    database.function("hanzo_stops_at", options, (...row: unknown[]) => {
      for (const [column, value] of this.#replaced) row[column] = value;
      this.#replaced.clear();
      return this.#sink(row) ? 0 : 1;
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
    this.#sink = sink;
    const streaming = this.#streaming(statement);
    if (streaming) return void streaming.all(...values);
    statement.setReadBigInts(true);
    statement.setReturnArrays(true);
    (statement.all(...values) as unknown as unknown[][]).every(sink);
  }

  /** `undefined` for what cannot be a subquery: a write, a pragma or EXPLAIN. */
  #streaming(statement: StatementSync): StatementSync | undefined {
    const names = statement.columns().map((_, index) => `c${index}`);
    if (!names.length || names.length > MAX_STREAMED_COLUMNS) return undefined;
    // A value is measured inside SQLite, before the driver would copy it.
    const capped = names.map((name, column) =>
      `CASE WHEN octet_length(${name}) > ${this.maxValueBytes} THEN hanzo_omits(${column}, octet_length(${name}))
        WHEN octet_length('a') = 1 AND typeof(${name}) = 'text' AND ${name} GLOB '*[^\t-~]*'
          THEN coalesce(hanzo_checks(${column}, CAST(${name} AS BLOB)), ${name})
        ELSE ${name} END`
    );
    try {
      // OFFSET keeps the planner from merging the two queries, which would call the function before sorting.
      return this.database.prepare(
        `WITH hanzo_rows(${names}) AS (${statement.sourceSQL.replace(/;$/, "")}\n)
         SELECT 1 FROM (SELECT * FROM hanzo_rows LIMIT -1 OFFSET 0) WHERE hanzo_stops_at(${capped}) LIMIT 1`,
      );
    } catch (error) {
      if (error instanceof Error && /syntax error|incomplete input/.test(error.message)) return undefined;
      throw error;
    }
  }
}
