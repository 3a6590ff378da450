// This loads `pg`, so import it lazily.
// @ts-types="@types/pg"
import pg from "pg";
import { messageOf, ToolError } from "../base/error.ts";
import type { ServiceContext } from "./context.ts";
import { couldNotConnect, displayUrl, parseDatabaseUrl, passwordOf, serverOf } from "./database_url.ts";
import type { Endpoint } from "./network.ts";

const CONNECT_MS = 10_000;
/** Options that make the driver read a file. */
const FILE_OPTIONS = ["sslcert", "sslkey", "sslrootcert"];

export interface PostgresQueries {
  /** Runs one statement with bound values, or several without. */
  query<Row = Record<string, unknown>>(sql: string, values?: readonly unknown[]): Promise<Row[]>;
}

/** One connection, whose errors are coded and never show the password. */
export class PostgresConnection implements PostgresQueries {
  /** False once the connection is closed or lost. */
  usable = true;

  private constructor(readonly client: pg.Client, readonly name: string) {
    // The query in flight gets the same error, and an idle connection has nobody to tell.
    client.on("error", () => this.usable = false).on("end", () => this.usable = false);
  }

  static async open(context: ServiceContext, text: string, endpoint: Endpoint = {}): Promise<PostgresConnection> {
    const url = parseDatabaseUrl(text);
    context.network.check(serverOf(url), endpoint);
    const options = url.searchParams;
    for (const name of FILE_OPTIONS) {
      if (options.has(name) && !endpoint.configured) options.set(name, context.files.resolve(options.get(name)!));
    }
    // Makes sslmode mean what it means to psql.
    if (options.has("sslmode")) options.set("uselibpqcompat", "true");
    const client = new pg.Client({
      connectionString: url.href,
      connectionTimeoutMillis: CONNECT_MS,
      fallback_application_name: "hanzo",
      keepAlive: true,
    });
    // PGPASSWORD and ~/.pgpass must not be sent to a host that a model chose.
    if (!endpoint.configured && context.scope.driver === "model") client.password = passwordOf(url);
    const connection = new PostgresConnection(client, displayUrl(url));
    const hangUp = (): void => void client.connection.stream.destroy();
    context.signal.addEventListener("abort", hangUp);
    try {
      await client.connect();
      return connection;
    } catch (error) {
      hangUp();
      context.signal.throwIfAborted();
      throw couldNotConnect(connection.name, error);
    } finally {
      context.signal.removeEventListener("abort", hangUp);
    }
  }

  async query<Row = Record<string, unknown>>(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    // Above all, nothing may commit while a cancellation is on its way.
    if (!this.usable) throw new ToolError("database_error", `The connection to ${this.name} has ended. Try again.`);
    try {
      return [await this.client.query(sql, values as unknown[])].flat().at(-1)!.rows;
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** Gives a driver's error a code. Its `cause` has the SQLSTATE as `code`. */
  explain(error: unknown): ToolError {
    if (error instanceof ToolError) return error;
    if (!(error instanceof pg.DatabaseError)) {
      return new ToolError("database_error", `${this.name}: ${messageOf(error)}`, { cause: error });
    }
    const message = [`${error.message} (SQLSTATE ${error.code}).`, error.detail, error.hint].filter(Boolean).join(" ");
    return new ToolError("database_error", message, { cause: error });
  }

  /** Runs work that the signal stops on the server too. The connection is then closed. */
  async until<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    let stopped: Promise<void> | undefined;
    const stop = (): void => void (stopped = this.abandon());
    signal.addEventListener("abort", stop);
    try {
      return await work();
    } finally {
      signal.removeEventListener("abort", stop);
      await stopped;
    }
  }

  /** Cancels the statement in flight and hangs up, which rolls back an open transaction. */
  async abandon(): Promise<void> {
    this.usable = false;
    const { host, port, processID, secretKey } = this.client as pg.Client & { processID: number; secretKey: number };
    const line = new pg.Connection() as pg.Connection & CancelLine;
    await new Promise<void>((resolve) => {
      // If the request cannot be delivered, hanging up is all that is left.
      line.on("connect", () => line.cancel(processID, secretKey)).on("error", resolve).on("end", resolve);
      if (host.startsWith("/")) line.connect(`${host}/.s.PGSQL.${port}`);
      else line.connect(port, host);
      AbortSignal.timeout(2000).onabort = () => resolve();
    });
    line.stream.destroy();
    this.client.connection.stream.destroy();
  }

  async close(): Promise<void> {
    if (!this.usable) return void this.client.connection.stream.destroy();
    this.usable = false;
    await this.client.end();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** What `pg.Connection` has beyond its published types. */
interface CancelLine {
  connect(portOrPath: number | string, host?: string): void;
  cancel(processId: number, secretKey: number): void;
}
