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

  /** The sizes of the row's values that are over the cap, by column. */
  readonly #omitted = new Map<number, number>();

  constructor(readonly database: DatabaseSync, readonly maxValueBytes: number) {
    const options = { varargs: true, useBigIntArguments: true, directOnly: true };
    database.function("hanzo_stops_at", options, (...row: unknown[]) => {
      for (const [column, size] of this.#omitted) row[column] = new Omitted(size);
      this.#omitted.clear();
      return this.#sink(row) ? 0 : 1;
    });
    database.function("hanzo_omits", options, (column, size) => {
      this.#omitted.set(Number(column), Number(size));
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
      `iif(octet_length(${name}) > ${this.maxValueBytes}, hanzo_omits(${column}, octet_length(${name})), ${name})`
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
