import type { Settings } from "../../../core/kit/tool.ts";
import type { AgentStatus, TranscriptEntry } from "../backend.ts";
import { LIMITS } from "../child/limits.ts";
import type { AgentRecord, AgentStore } from "./ledger.ts";

/** Runs one statement, with values for `$1`, `$2` and so on. */
export type Query = <Row>(sql: string, values: (string | number | null)[]) => Promise<Row[]>;

const ROWS_AT_ONCE = 5000;

/** Version 1 of the tables. `serial` is the dialect's own type for a rising primary key. */
export function createTables(serial: string): string {
  // JSON is kept as text, because PostgreSQL's own JSON types refuse a NUL in a string.
  return `
    CREATE TABLE hanzo_agents (
      position ${serial} PRIMARY KEY, agent_id text NOT NULL UNIQUE, key text NOT NULL UNIQUE, owners text NOT NULL,
      status text NOT NULL, revision integer NOT NULL, finished_at text, record text NOT NULL
    );
    CREATE INDEX hanzo_agents_status ON hanzo_agents (status);
    CREATE INDEX hanzo_agents_finished ON hanzo_agents (finished_at);
    CREATE TABLE hanzo_agent_entries (
      agent_id text NOT NULL REFERENCES hanzo_agents (agent_id) ON DELETE CASCADE,
      position integer NOT NULL, entry text NOT NULL, PRIMARY KEY (agent_id, position)
    )`;
}

/** Records and transcripts, in SQL that SQLite and PostgreSQL both take. */
export class SqlStore implements AgentStore {
  constructor(readonly query: Query) {}

  async insert(record: AgentRecord, prompt: string, earlier: readonly TranscriptEntry[] = []): Promise<boolean> {
    const { agent_id, key, owners, status, revision } = record;
    const added = await this.query(
      `INSERT INTO hanzo_agents (agent_id, key, owners, status, revision, record) VALUES ($1, $2, $3, $4, $5, $6)
       ON CONFLICT (key) DO NOTHING RETURNING agent_id`,
      [agent_id, key, JSON.stringify(owners), status, revision, JSON.stringify(record)],
    );
    if (!added.length) return false;
    const entries = [...earlier, { type: "prompt", text: prompt }];
    for (let start = 0; start < entries.length; start += ROWS_AT_ONCE) {
      const batch = entries.slice(start, start + ROWS_AT_ONCE);
      await this.query(
        `INSERT INTO hanzo_agent_entries VALUES ${batch.map((_, index) => `($1, ${start + index}, $${index + 2})`)}`,
        [agent_id, ...batch.map((entry) => JSON.stringify(entry))],
      );
    }
    return true;
  }

  async find(field: "agent_id" | "key", value: string): Promise<AgentRecord | undefined> {
    return (await this.#json<AgentRecord>(`SELECT record AS json FROM hanzo_agents WHERE ${field} = $1`, [value]))[0];
  }

  async replace(record: AgentRecord): Promise<boolean> {
    const { agent_id, status, revision, finished_at = null } = record;
    const changed = await this.query(
      `UPDATE hanzo_agents SET status = $2, revision = revision + 1, finished_at = $3, record = $4
       WHERE agent_id = $1 AND revision = $5 RETURNING agent_id`,
      [agent_id, status, finished_at, JSON.stringify(record), revision - 1],
    );
    return changed.length > 0;
  }

  list(owners: readonly string[], statuses: readonly AgentStatus[], limit: number): Promise<AgentRecord[]> {
    // Without its last bracket, a list's JSON is a prefix of exactly those lists that extend it.
    return this.#json(
      `SELECT record AS json FROM hanzo_agents
       WHERE status IN (${statuses.map((_, index) => `$${index + 3}`)}) AND substr(owners, 1, length($1)) = $1
       ORDER BY position DESC LIMIT $2`,
      [JSON.stringify(owners).slice(0, -1), limit, ...statuses],
    );
  }

  async append(agentId: string, position: number, entry: TranscriptEntry): Promise<void> {
    await this.query("INSERT INTO hanzo_agent_entries VALUES ($1, $2, $3)", [agentId, position, JSON.stringify(entry)]);
  }

  entries(agentId: string, skip: number): Promise<TranscriptEntry[]> {
    return this.#json(
      "SELECT entry AS json FROM hanzo_agent_entries WHERE agent_id = $1 AND position >= $2 ORDER BY position",
      [agentId, skip],
    );
  }

  /** Deletes the finished agents that are too old or too many, with their transcripts. */
  async prune({ agent }: Settings): Promise<void> {
    const oldest = new Date(Math.max(0, Date.now() - (agent?.keep_days ?? LIMITS.keep_days) * 86_400_000));
    await this.query(
      `DELETE FROM hanzo_agents WHERE finished_at < $1 OR (finished_at IS NOT NULL AND position NOT IN (
         SELECT position FROM hanzo_agents WHERE finished_at IS NOT NULL ORDER BY finished_at DESC LIMIT $2))`,
      [oldest.toISOString(), agent?.keep_count ?? LIMITS.keep_count],
    );
  }

  async #json<T>(sql: string, values: (string | number)[]): Promise<T[]> {
    return (await this.query<{ json: string }>(sql, values)).map(({ json }) => JSON.parse(json));
  }
}
