// This loads `pg`, so import it lazily.
// @ts-types="@types/pg"
import pg from "pg";
import { messageOf, ToolError } from "../base/error.ts";
import type { ServiceContext } from "./context.ts";
import { couldNotConnect } from "./database_url.ts";
import type { Endpoint } from "./network.ts";
import { connectionPlan, type PostgresOptions } from "./postgres_options.ts";

/** What a server, and PgBouncer, answer when their rules want TLS on or off. */
const REFUSED_BY_RULE = ["28000", "08P01"];
const NO_TLS = "The server does not support SSL connections";

/**
 * Options for a `pg.Pool` or `pg.Client` that reach the server as hanzo's own connections do. It connects once, to
 * learn whether the server takes TLS.
 */
export async function postgresOptions(
  context: ServiceContext,
  url: string,
  endpoint?: Endpoint,
): Promise<PostgresOptions> {
  await using connection = await PostgresConnection.open(context, url, endpoint);
  return connection.options;
}

export interface PostgresQueries {
  /** Runs one statement with bound values, or several without. */
  query<Row = Record<string, unknown>>(sql: string, values?: readonly unknown[]): Promise<Row[]>;
}

/** One connection, whose errors are coded and never show the password. */
export class PostgresConnection implements PostgresQueries {
  /** False once the connection is closed or lost. */
  usable = true;
  readonly client: pg.Client;
  /** Whether anything answered at the address. */
  #reached = false;

  private constructor(readonly options: PostgresOptions, readonly name: string) {
    this.client = new options.Client(options);
    // The query in flight gets the same error, and an idle connection has nobody to tell.
    this.client.on("error", () => this.usable = false).on("end", () => this.usable = false);
    this.client.connection.once("connect", () => this.#reached = true);
  }

  static async open(context: ServiceContext, url: string, endpoint: Endpoint = {}): Promise<PostgresConnection> {
    const { name, attempts } = connectionPlan(context, url, endpoint);
    const errors: unknown[] = [];
    for (const options of attempts) {
      const connection = new PostgresConnection(options, name);
      try {
        return await connection.#connect(context.signal);
      } catch (error) {
        context.signal.throwIfAborted();
        errors.push(error);
        if (!connection.#mayDependOnTls(error)) break;
      }
    }
    const telling = errors.length > 1 ? errors.filter((it) => messageOf(it) !== NO_TLS) : errors;
    throw couldNotConnect(name, telling.length > 1 ? telling.map(messageOf).join("; then ") : telling[0]);
  }

  async #connect(signal: AbortSignal): Promise<this> {
    signal.throwIfAborted();
    const hangUp = (): void => void this.client.connection.stream.destroy();
    signal.addEventListener("abort", hangUp);
    try {
      await this.client.connect();
      return this;
    } catch (error) {
      hangUp();
      throw error;
    } finally {
      signal.removeEventListener("abort", hangUp);
    }
  }

  /** A wrong password is not sent a second time, in the clear. */
  #mayDependOnTls(error: unknown): boolean {
    if (error instanceof pg.DatabaseError) return REFUSED_BY_RULE.includes(error.code!);
    return this.#reached && !/^(SASL|timeout expired)/.test(messageOf(error));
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
