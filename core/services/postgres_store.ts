// This loads `pg`, so import it lazily.
import { ToolError } from "../base/error.ts";
import type { Service } from "../base/service.ts";
import type { ServiceContext } from "./context.ts";
import { displayUrl, parseDatabaseUrl } from "./database_url.ts";
import { PostgresConnection, type PostgresQueries } from "./postgres.ts";

const MAX_IDLE_CONNECTIONS = 4;

class IdleConnections implements Service {
  readonly connections: PostgresConnection[] = [];
  readonly migrated = new Set<string>();
  closed = false;

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all(this.connections.splice(0).map((connection) => connection.close()));
  }
}

/** A database that the user configured for hanzo's own data. Its connections last as long as the runtime. */
export class PostgresStore implements PostgresQueries {
  readonly #idle: IdleConnections;

  constructor(readonly context: ServiceContext, readonly url: string) {
    this.#idle = context.runtime.service(`postgres:${url}`, () => new IdleConnections());
  }

  query<Row = Record<string, unknown>>(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    return this.#borrow((connection) => connection.query<Row>(sql, values));
  }

  transaction<T>(work: (queries: PostgresQueries) => Promise<T>): Promise<T> {
    return this.#borrow(async (connection) => {
      await connection.query("BEGIN");
      return await work(connection);
    }, "COMMIT");
  }

  /** Brings the tables of one format up to date. Step N makes version N, and a newer version is refused untouched. */
  async migrate(format: string, steps: readonly string[]): Promise<this> {
    if (this.#idle.migrated.has(format)) return this;
    // Looking first lets a role without the right to create tables use those that exist.
    if (await versionOf(this, format) !== steps.length) {
      await this.transaction(async (queries) => {
        await queries.query("SELECT pg_advisory_xact_lock(hashtext('hanzo_formats'))");
        await queries.query("CREATE TABLE IF NOT EXISTS hanzo_formats (name text PRIMARY KEY, version int NOT NULL)");
        const version = await versionOf(queries, format);
        if (version > steps.length) {
          const where = displayUrl(parseDatabaseUrl(this.url));
          throw new ToolError(
            "newer_format",
            `The ${format} tables of ${where} are from a newer hanzo. Upgrade to use them.`,
          );
        }
        for (const step of steps.slice(version)) await queries.query(step);
        await queries.query(
          "INSERT INTO hanzo_formats VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET version = $2",
          [format, steps.length],
        );
      });
    }
    this.#idle.migrated.add(format);
    return this;
  }

  /** A connection on which the work failed is closed, which also rolls back. No stop cuts `ending` short. */
  async #borrow<T>(work: (connection: PostgresConnection) => Promise<T>, ending?: string): Promise<T> {
    const idle = this.#idle.connections;
    let found: PostgresConnection | undefined;
    while ((found = idle.pop()) && !found.usable) await found.close();
    const connection = found ?? await PostgresConnection.open(this.context, this.url, { configured: true });
    let keep = false;
    try {
      const result = await connection.until(this.context.signal, () => work(connection));
      if (ending) await connection.query(ending);
      keep = !this.#idle.closed && idle.length < MAX_IDLE_CONNECTIONS;
      return result;
    } finally {
      if (keep) idle.push(connection);
      else await connection.close();
    }
  }
}

async function versionOf(queries: PostgresQueries, format: string): Promise<number> {
  const [{ present }] = await queries.query("SELECT to_regclass('hanzo_formats') IS NOT NULL AS present");
  if (!present) return 0;
  const rows = await queries.query<{ version: number }>("SELECT version FROM hanzo_formats WHERE name = $1", [format]);
  return rows[0]?.version ?? 0;
}
