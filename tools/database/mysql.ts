import mysql from "mysql2";
import { messageOf, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { aftermath, CONNECTION_LOST, failedAt, notAQuery } from "./failures.ts";
import { MysqlConnection, mysqlPlan } from "./mysql_connection.ts";
import { paceReading } from "./pacing.ts";
import { type Answer, exactInteger, type Request, Results, type Statement, toBound } from "./results.ts";
import { RowLimit } from "./row_limit.ts";
import type { Target } from "./target.ts";

const IN_TRANSACTION = 1;
const READ_ONLY_TRANSACTION = 1792;
const UNPREPARABLE = 1295;
const NO_SUCH_SAVEPOINT = 1305;
const MAX_LIMIT_SECONDS = 1_000_000;
/** Spaces and comments, but not the comments that the server runs. */
const FILLER = /(?:\s|--[^\n]*\n|#[^\n]*\n|\/\*(?!M?!)(?:[^*]|\*(?!\/))*\*\/)*/.source;
/** The server cannot name the columns of these before it runs them. They too run in the read-only transaction. */
const REPORT = new RegExp(`^${FILLER}(?:SHOW|EXPLAIN|DESC|DESCRIBE|HELP|CHECKSUM)\\b`, "i");
const OWN_TRANSACTION = new RegExp(`^${FILLER}(?:BEGIN|START\\s+TRANSACTION)\\s*;`, "i");
const BEGIN = {
  read: ["SET SESSION TRANSACTION READ ONLY", "START TRANSACTION READ ONLY"],
  // Without autocommit, what follows a statement that commits by itself is in a transaction again.
  transaction: ["SET autocommit = 0", "START TRANSACTION", "SAVEPOINT hanzo_start"],
  autocommit: [],
};

/** What the server's replies have told of a write. */
interface Progress {
  finished: number;
  /** How many had finished when no transaction was last seen to be open. */
  committed: number;
}

export async function runMysql(context: ToolContext, target: Target, request: Request): Promise<Answer> {
  const { signal } = context;
  const { mode, statements } = request;
  const attempts = mysqlPlan(context, target).map((it) => ({ ...it, multipleStatements: mode !== "read" }));
  const connection = await MysqlConnection.open(attempts, target.name, signal);
  const results = new Results(request);
  const progress: Progress = { finished: 0, committed: 0 };
  let running = false;
  try {
    for (const sql of [...timeLimit(context.call.deadline.seconds), ...BEGIN[mode]]) {
      await connection.query(sql, signal);
    }
    for (const statement of statements) {
      if (mode === "read" && !await returnsRows(connection, statement.sql, signal)) throw notAQuery();
      running = !await stream(connection, statement, mode === "read", results, progress, signal);
      if (running) return results;
    }
    signal.throwIfAborted();
    if (mode !== "read") await context.commits.make(() => connection.query("COMMIT"));
    return results;
  } catch (error) {
    if (progress.committed) context.commits.mark();
    if (error instanceof ToolError) throw error;
    const { errno, fatal } = error as mysql.QueryError;
    const message = `${messageOf(error)}${errno && errno > 0 ? ` (error ${errno})` : ""}.`;
    if (mode === "read") {
      throw errno === READ_ONLY_TRANSACTION ? notAQuery(message) : new ToolError("database_error", message);
    }
    const outcome = fatal ? CONNECTION_LOST : await rollBack(connection, request, progress);
    throw new ToolError("database_error", `${failedAt(progress.finished)}${message} ${outcome}`);
  } finally {
    await (running || signal.aborted ? connection.abandon(target.name) : connection.close());
  }
}

/** The server ends the statement by itself even if hanzo is killed first. MariaDB and MySQL each read one comment. */
function timeLimit(seconds: number | null): string[] {
  if (!seconds || seconds > MAX_LIMIT_SECONDS) return [];
  const limit = Math.ceil(seconds) + 10;
  return [`SET /*M! max_statement_time = ${limit}, */ /*!50708 max_execution_time = ${limit * 1000}, */ @hanzo = 0`];
}

/** Says truly what is left. BEGIN and a change of schema commit what came before them, even when they then fail. */
async function rollBack(connection: MysqlConnection, request: Request, progress: Progress): Promise<string> {
  const { finished, committed } = progress;
  const isOpen = await isStillOpen(connection, request);
  const { warningStatus } = await connection.query("ROLLBACK") as mysql.ResultSetHeader;
  if (warningStatus) return "Changes to tables without transactions could not be rolled back.";
  if (committed === finished || (isOpen && !committed)) return aftermath(finished, committed);
  const unsure = "may or may not be committed, since MySQL commits at BEGIN and before it changes a schema.";
  return committed
    ? `Everything up to statement ${committed} was already committed. Later statements ${unsure}`
    : `Statements before this one ${unsure}`;
}

/** Only the savepoint tells hanzo's transaction from one that the script began midway. */
async function isStillOpen(connection: MysqlConnection, { mode, statements }: Request): Promise<boolean> {
  const isOurs = mode === "transaction" && !OWN_TRANSACTION.test(statements[0].sql);
  try {
    const probe = isOurs ? "RELEASE SAVEPOINT hanzo_start" : "DO 0";
    const { serverStatus } = await connection.query(probe) as mysql.ResultSetHeader;
    return Boolean(serverStatus & IN_TRANSACTION);
  } catch (error) {
    if ((error as mysql.QueryError).errno === NO_SUCH_SAVEPOINT) return false;
    throw error;
  }
}

/** SELECT INTO OUTFILE, SET GLOBAL, KILL and compound statements pass a read-only transaction, but not this. */
async function returnsRows(connection: MysqlConnection, sql: string, signal: AbortSignal): Promise<boolean> {
  if (REPORT.test(sql)) return true;
  try {
    const prepared = await connection.wait<object>((done) => connection.driver.prepare(sql, done), signal);
    return (prepared as { columns: unknown[] }).columns.length > 0;
  } catch (error) {
    if ((error as mysql.QueryError).errno === UNPREPARABLE) return false;
    throw error;
  }
}

/** False if a read was left running because it reached a cap. */
function stream(
  connection: MysqlConnection,
  { sql, params }: Statement,
  reading: boolean,
  results: Results,
  progress: Progress,
  signal: AbortSignal,
): Promise<boolean> {
  const values = params?.map(toBound) as mysql.ExecuteValues[] | undefined;
  let fields: mysql.FieldPacket[] = [];
  let limit: RowLimit | undefined;
  const stopPacing = paceReading(connection.socket);
  return connection.wait<boolean>((done) => {
    if (reading) limit = new RowLimit(connection.socket, results.caps, done);
    const query = values?.length ? connection.driver.execute(sql, values) : connection.driver.query(sql);
    query.on("error", done).on("end", () => done(null, true));
    query.on("fields", (described?: mysql.FieldPacket[]) => {
      progress.finished++;
      fields = described ?? [];
      results.begin(fields.map(({ name }) => name));
    });
    query.on("result", (result: unknown[] | mysql.ResultSetHeader) => {
      if (Array.isArray(result)) {
        limit?.nextRow();
        if (!results.add(result.map((it, index) => convert(it, fields[index]))) && reading) done(null, false);
        return;
      }
      const set = results.sets.at(-1)!;
      set.rows_affected = Number(result.affectedRows);
      if (Number(result.insertId)) set.last_insert_id = exactInteger(String(result.insertId));
      if (result.warningStatus) {
        results.notes.push(`Statement ${progress.finished} gave ${result.warningStatus} warnings.`);
      }
      if (!(result.serverStatus & IN_TRANSACTION)) progress.committed = progress.finished;
    });
  }, signal).finally(() => {
    limit?.close();
    stopPacing();
  });
}

function convert(value: unknown, { columnType }: mysql.FieldPacket): unknown {
  if (value !== null && columnType === mysql.Types.LONGLONG) return exactInteger(String(value));
  if (typeof value !== "number" || columnType !== mysql.Types.FLOAT) return value;
  // A bound statement gives a FLOAT widened to a double: 0.1 as 0.10000000149011612.
  const shorter = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
  return shorter.find((it) => Math.fround(it) === value) ?? value;
}
