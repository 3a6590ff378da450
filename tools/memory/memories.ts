import { userEnvironment } from "../../core/kit/system.ts";
import { Pace, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { projectName } from "../vector/project.ts";
import { type Format, openSearchStore, type SearchStore } from "../vector/search_store.ts";
import { type Query, type Scored, Searchable } from "../vector/searchable.ts";
import { allOf, hasLabel, joinSql, labelText, type Sql, sql } from "../vector/sql.ts";
import { termsOf } from "../vector/words.ts";
import type { Memory, MemoryScope } from "./memory.ts";

const FORMAT: Format = {
  name: "memory",
  migrations: ({ serial, searchable }) => [`
    CREATE TABLE hanzo_memories (
      serial ${serial}, owner TEXT NOT NULL, id TEXT NOT NULL, scope TEXT NOT NULL,
      created_at TEXT NOT NULL, updated_at TEXT NOT NULL, tags TEXT NOT NULL, labels TEXT NOT NULL,
      content TEXT NOT NULL, terms TEXT NOT NULL, UNIQUE (owner, id));
    ${searchable("hanzo_memories")}`],
};
const SESSION_DAYS = 30;
const SELECT = sql`SELECT t.serial, t.id, t.content, t.tags, t.scope, t.created_at, t.updated_at FROM hanzo_memories t`;

type Row = Omit<Memory, "tags"> & { tags: string; serial?: number };

export interface Filter {
  scope?: MemoryScope;
  tags?: string[];
}

/** The memories that one call can see: its session's, its project's and the global ones. */
export class Memories {
  readonly searchable: Searchable;

  private constructor(readonly store: SearchStore, readonly owners: Record<MemoryScope, string>) {
    this.searchable = new Searchable(store, sql`hanzo_memories`, sql`t.content`);
  }

  static async open(context: ToolContext): Promise<Memories> {
    const store = await openSearchStore(context, FORMAT, context.state.folder("memory"));
    return new Memories(store, {
      session: `session:${sessionOf(context)}`,
      project: `project:${await projectName(context)}`,
      global: "global",
    });
  }

  condition({ scope, tags = [] }: Filter = {}): Sql {
    return allOf([
      sql`t.owner IN (${joinSql(scope ? [this.owners[scope]] : Object.values(this.owners))})`,
      ...tags.map(hasLabel),
    ]);
  }

  async add(memory: Memory): Promise<void> {
    // Nothing says when a session has ended for good, so its memories expire.
    const expiry = new Date(Date.now() - SESSION_DAYS * 86_400_000).toISOString();
    const expire = sql`DELETE FROM hanzo_memories WHERE scope = 'session' AND updated_at < ${expiry}`;
    await this.store.batch([...memory.scope === "session" ? [expire] : [], this.#inserting(memory)]);
  }

  async count(filter: Filter): Promise<number> {
    const [{ count }] = await this.store.all<{ count: number }>(
      sql`SELECT count(*) AS count FROM hanzo_memories t WHERE ${this.condition(filter)}`,
    );
    return Number(count);
  }

  /** Newest first. */
  async list(filter: Filter, limit: number, offset: number): Promise<Memory[]> {
    const query = sql`${SELECT} WHERE ${this.condition(filter)}
      ORDER BY t.created_at DESC, t.serial DESC LIMIT ${limit} OFFSET ${offset}`;
    return await new Pace().map(await this.store.all<Row>(query), toMemory);
  }

  /** Oldest first. They are sorted here, since the store would do it in one piece. */
  async all(filter: Filter, pace: Pace): Promise<Memory[]> {
    const rows = await this.store.all<Row>(sql`${SELECT} WHERE ${this.condition(filter)}`);
    const byAge = (a: Row, b: Row): number =>
      a.created_at === b.created_at ? a.serial! - b.serial! : a.created_at < b.created_at ? -1 : 1;
    return await pace.map(await pace.sort(rows, byAge), toMemory);
  }

  async search(query: Query): Promise<(Memory & Scored)[]> {
    return (await this.searchable.search<Row>(SELECT, query)).map((row) => ({ ...row, ...toMemory(row) }));
  }

  /** If another process changes the memory first, the change is made again on top of that one. */
  async update(id: string, change: (memory: Memory) => Memory): Promise<Memory> {
    for (;;) {
      const [row] = await this.#find([id]);
      const memory = { ...change(toMemory(row)), updated_at: new Date().toISOString() };
      const unchanged = sql`t.content = ${row.content} AND t.tags = ${row.tags} AND t.scope = ${row.scope}`;
      if ((await this.store.batch(this.#replacing(memory, unchanged))).flat().length) return memory;
    }
  }

  async forget(ids: string[]): Promise<Memory[]> {
    const rows = await this.#find(ids);
    await this.store.batch([sql`DELETE FROM hanzo_memories AS t WHERE ${this.#having(ids)}`]);
    return rows.map(toMemory);
  }

  /** Adds all or none. Where an id is already here, the more recently updated memory wins. */
  async merge(memories: Memory[], pace: Pace): Promise<{ imported: number; updated: number }> {
    const here = new Set(
      (await this.store.all<Row>(sql`SELECT t.id FROM hanzo_memories t WHERE ${this.condition()}`)).map(({ id }) => id),
    );
    const added = await pace.map(memories.filter(({ id }) => !here.has(id)), (memory) => this.#inserting(memory));
    const replaced = (await pace.map(
      memories.filter(({ id }) => here.has(id)),
      (memory) => this.#replacing(memory, sql`t.updated_at < ${memory.updated_at}`),
    )).flat();
    const results = await this.store.batch([...added, ...replaced]);
    return {
      imported: results.slice(0, added.length).flat().length,
      updated: results.slice(added.length).flat().length,
    };
  }

  #having(ids: string[]): Sql {
    return sql`${this.condition()} AND t.id IN (${joinSql(ids)})`;
  }

  async #find(ids: string[]): Promise<Row[]> {
    const rows = await this.store.all<Row>(sql`${SELECT} WHERE ${this.#having(ids)}`);
    const found = new Set(rows.map(({ id }) => id));
    const missing = ids.filter((id) => !found.has(id));
    if (!missing.length) return rows;
    throw new ToolError(
      "not_found",
      `There is no memory ${missing.join(", ")} here, so nothing changed. memory_list shows the ids.`,
    );
  }

  #values({ scope, updated_at, tags, content }: Memory): Sql {
    const terms = termsOf([content, ...tags].join(" "));
    return joinSql([this.owners[scope], scope, updated_at, JSON.stringify(tags), labelText(tags), content, terms]);
  }

  #inserting(memory: Memory): Sql {
    return sql`INSERT INTO hanzo_memories (id, created_at, owner, scope, updated_at, tags, labels, content, terms)
      VALUES (${memory.id}, ${memory.created_at}, ${this.#values(memory)}) ON CONFLICT DO NOTHING RETURNING id`;
  }

  /** Only the update returns a row. A memory whose text stays keeps its embeddings. */
  #replacing(memory: Memory, condition: Sql): Sql[] {
    const replaced = sql`${this.#having([memory.id])} AND ${condition}`;
    const values = this.#values(memory);
    return [
      sql`DELETE FROM hanzo_memories_embeddings
        WHERE serial IN (SELECT t.serial FROM hanzo_memories t WHERE ${replaced} AND t.content <> ${memory.content})`,
      sql`UPDATE hanzo_memories AS t SET (owner, scope, updated_at, tags, labels, content, terms) = (${values})
        WHERE ${replaced} RETURNING id`,
    ];
  }
}

function toMemory({ serial: _serial, ...row }: Row): Memory {
  return { ...row, tags: JSON.parse(row.tags) };
}

/** A server is one session. Separate commands have only HANZO_SESSION, or their user and workspace, in common. */
function sessionOf({ scope, runtime, workspace }: ToolContext): string {
  const { HANZO_SESSION, USER = "" } = userEnvironment();
  if (HANZO_SESSION) return HANZO_SESSION;
  if (scope.driver === "person") return `${USER}:${workspace}`;
  return runtime.service("memory-session", () => ({ id: crypto.randomUUID(), close(): void {} })).id;
}
