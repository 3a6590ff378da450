// @ts-types="@types/pg"
import pg from "pg";
import { PostgresConnection } from "../../core/kit/postgres.ts";
import { passedOn, settlesWithin, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { aftermath, CONNECTION_LOST, failedAt, NO_STATEMENT, notAQuery, ONE_STATEMENT } from "./failures.ts";
import { paceReading } from "./pacing.ts";
import { type Answer, exactInteger, type Request, Results, type Statement, toBound } from "./results.ts";
import { RowLimit } from "./row_limit.ts";
import type { Target } from "./target.ts";

const { BOOL, BYTEA, INT2, INT4, INT8, OID, FLOAT4, FLOAT8 } = pg.types.builtins;
/** Every other type keeps the server's own text, which is exact. */
const PARSERS: Record<number, (text: string) => unknown> = {
  [BOOL]: (text) => text === "t",
  [BYTEA]: pg.types.getTypeParser(BYTEA),
  ...Object.fromEntries([INT2, INT4, INT8, OID].map((type) => [type, exactInteger])),
  ...Object.fromEntries([FLOAT4, FLOAT8].map((type) => [type, Number])),
};
const types = { getTypeParser: (type: number) => PARSERS[type] ?? String };
const READ_ONLY_TRANSACTION = "25006";
const ACTIVE_TRANSACTION = "25001";
const ROLLBACK_MS = 1000;

export async function runPostgres(context: ToolContext, target: Target, request: Request): Promise<Answer> {
  await using connection = await PostgresConnection.open(context, target.location, target);
  const { mode, statements } = request;
  const results = new Results(request);
  const tags: string[] = [];
  let committing = false;
  /** How many statements had finished when an entry last left no transaction open. */
  let settled = 0;
  connection.client.on("notice", ({ severity, message }) => results.notes.push(`${severity}: ${message}`));
  try {
    await connection.until(context.signal, async () => {
      await connection.query(beginning(mode, context.call.deadline.seconds));
      for (const statement of statements) {
        context.signal.throwIfAborted();
        if (mode === "read" && !await returnsRows(connection, statement.sql)) throw notAQuery();
        if (!await stream(connection, statement, mode === "read", results, tags)) return await connection.abandon();
        if (connection.client.getTransactionStatus() === "I") settled = tags.length;
      }
    });
    committing = tags.length > 0;
    if (mode !== "read") await context.commits.make(() => commit(connection, mode, tags));
  } catch (thrown) {
    const { code, message, cause } = connection.explain(thrown);
    const state = cause instanceof pg.DatabaseError ? cause.code : undefined;
    if (/cannot insert multiple commands/.test(message)) throw new ToolError("invalid_input", ONE_STATEMENT);
    if (mode === "read") throw state === READ_ONLY_TRANSACTION ? notAQuery(message) : passedOn({ code, message });
    const committed = Math.max(settled, tags.lastIndexOf("COMMIT") + 1);
    if (committed) context.commits.mark();
    const outcome = !state && code === "database_error" ? CONNECTION_LOST : aftermath(tags.length, committed);
    const remedy = state === ACTIVE_TRANSACTION ? " Run it alone, with transaction set to false." : "";
    throw passedOn({ code, message }, `${failedAt(tags.length, committing)}${message} ${outcome}${remedy}`);
  } finally {
    // A pooler closes the server's connection if its client leaves in a transaction. Hanging up rolls back as well.
    if (connection.client.getTransactionStatus() !== "I") {
      await settlesWithin(connection.query("ROLLBACK"), ROLLBACK_MS);
    }
  }
  return results;
}

/**
 * Behind a pooler, a session's settings would pass to other clients, so each is local to the transaction. PgBouncer
 * keeps `datestyle` apart for each client.
 */
function beginning(mode: Request["mode"], seconds: number | null): string {
  if (mode === "autocommit") return "SET datestyle = ISO";
  const settings = ["datestyle = ISO", "bytea_output = hex", "extra_float_digits = 3"];
  // The server ends the statement by itself even if hanzo is killed first.
  if (seconds) settings.push(`statement_timeout = ${Math.min(Math.ceil(seconds + 10) * 1000, 2 ** 31 - 1)}`);
  const local = settings.map((it) => `SET LOCAL ${it}`).join("; ");
  // Once it has run a query, a transaction can no longer be made writable.
  return mode === "read" ? `BEGIN READ ONLY; ${local}; SELECT 1` : `BEGIN; ${local}`;
}

/** Also ends a transaction that the script began and left open. */
async function commit(connection: PostgresConnection, mode: Request["mode"], tags: string[]): Promise<void> {
  if (!tags.length) throw new ToolError("invalid_input", NO_STATEMENT);
  connection.client.removeAllListeners("notice");
  if (mode === "transaction" || tags.some((tag) => /^(BEGIN|START)/.test(tag))) await connection.query("COMMIT");
}

/** Has the server describe the statement unrun. COPY, DO, LOCK and the like pass a read-only transaction, but not this. */
function returnsRows({ client }: PostgresConnection, text: string): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const query = new pg.Query(text);
    query.submit = (line) => {
      line.parse({ name: "", text, types: [] }, true);
      line.describe({ type: "S", name: "" }, true);
      line.sync();
    };
    client.query(query).on("error", reject).on("end", ({ fields }) => resolve(fields.length > 0));
  });
}

/** False if a read was left running because it reached a cap. */
function stream(
  { client }: PostgresConnection,
  statement: Statement,
  reading: boolean,
  results: Results,
  tags: string[],
): Promise<boolean> {
  let described = false;
  const describe = ({ fields }: { fields: pg.FieldDef[] }): void => {
    described = true;
    results.begin(fields.map(({ name }) => name));
  };
  const complete = ({ text }: { text: string }): void => {
    const set = described ? results.sets.at(-1)! : results.begin();
    described = false;
    tags.push(text);
    if (/^COPY \d/.test(text)) results.notes.push("COPY to the client is not shown. Use database_query with csv.");
    if (!reading) set.rows_affected = Number(/^(?:INSERT \d+|UPDATE|DELETE|MERGE) (\d+)$/.exec(text)?.[1] ?? 0);
  };
  client.connection.on("rowDescription", describe).on("commandComplete", complete);
  const { promise, resolve, reject } = Promise.withResolvers<boolean>();
  const limit = reading ? new RowLimit(client.connection.stream, results.caps, reject) : undefined;
  const stopPacing = paceReading(client.connection.stream);
  const values = statement.params?.map(toBound);
  // The extended protocol takes exactly one statement.
  const config = {
    text: statement.sql,
    values,
    types,
    rowMode: "array",
    queryMode: reading ? "extended" : undefined,
  };
  client.query(new pg.Query(config as pg.QueryConfig))
    .on("row", (row) => {
      limit?.nextRow();
      if (!results.add(row) && reading) resolve(false);
    })
    .on("error", reject)
    .on("end", () => resolve(true));
  return promise.finally(() => {
    client.connection.off("rowDescription", describe).off("commandComplete", complete);
    limit?.close();
    stopPacing();
  });
}
