import { configuredUrl } from "../../core/kit/network.ts";
import type { StateFolder } from "../../core/kit/system.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Sql } from "./sql.ts";
import type { Term } from "./words.ts";

/** What the two stores spell differently in a schema. */
export interface Dialect {
  /** The type of a key that counts up. */
  serial: string;
  /** Adds word search, and `TABLE_embeddings`, to a table with the columns `serial`, `content` and `terms`. */
  searchable(table: string): string;
}

export interface Format {
  /** Whether a damaged file is moved aside. */
  replaceable?: boolean;
  name: string;
  /** Only ever append. */
  migrations(dialect: Dialect): string[];
}

/** Which rows to rank. A condition calls its table `t`. */
export interface Selection {
  table: Sql;
  condition: Sql;
  limit: number;
  /** Lets a search of this collection's chunks miss a few. `filtered` says that the condition leaves some out. */
  approximate?: { collection: number; filtered: boolean };
}

export interface Meaning {
  model: string;
  embedding: Float32Array;
}

export interface Near {
  serial: number;
  /** The cosine distance. */
  distance: number;
}

/** SQLite or PostgreSQL, as memory and vector use them. */
export interface SearchStore {
  /** Whether it also holds other people's projects. */
  shared: boolean;
  /** Runs a statement that only reads. */
  all<Row>(query: Sql): Promise<Row[]>;
  /** Runs all the statements or none, and gives each one's rows. */
  batch<Row>(statements: Iterable<Sql>): Promise<Row[][]>;
  /** The rows that have any of the terms, best first. */
  matching(selection: Selection, terms: Term[]): Promise<{ serial: number }[]>;
  /** The nearest rows, nearest first. */
  nearest(selection: Selection, meaning: Meaning): Promise<Near[]>;
  /** Builds what an approximate search of chunks needs, where the search cannot. Gives the reason if that fails. */
  indexEmbeddings?(model: string, dimensions: number): Promise<string | undefined>;
  vector(embedding: Float32Array): Sql;
}

/** The shared store if one is configured, and otherwise a file in the folder. */
export async function openSearchStore(context: ToolContext, format: Format, folder: StateFolder): Promise<SearchStore> {
  const store = await openConfigured(context, format, folder);
  // A search also writes, but only embeddings that can be computed again.
  if (context.call.tool.effect === "read") return store;
  return { ...store, batch: (statements) => context.commits.make(() => store.batch(statements)) };
}

async function openConfigured(context: ToolContext, format: Format, folder: StateFolder): Promise<SearchStore> {
  const shared = context.settings.shared_store;
  if (!shared) return (await import("./sqlite_store.ts")).openSqlite(context, format, folder);
  const location = configuredUrl(shared, "shared_store");
  if (!/^postgres(ql)?:\/\//.test(location)) {
    throw new ToolError("invalid_config", "shared_store must be a postgres:// URL.");
  }
  return await (await import("./postgres_store.ts")).openPostgres(context, format, location);
}
