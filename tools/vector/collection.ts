import { hash } from "node:crypto";
import { dirname, relative } from "node:path";
import * as z from "zod";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Chunk } from "./chunks.ts";
import { projectName, repositoryOf } from "./project.ts";
import { type Format, openSearchStore, type SearchStore } from "./search_store.ts";
import { Searchable } from "./searchable.ts";
import { labelText, type Sql, sql, storable } from "./sql.ts";
import { termsOf } from "./words.ts";

const FORMAT: Format = {
  replaceable: true,
  name: "vector",
  migrations: ({ serial, searchable }) => [`
    CREATE TABLE hanzo_collections (
      serial ${serial}, project TEXT NOT NULL, name TEXT NOT NULL, model TEXT, dimensions INTEGER, UNIQUE (project, name));
    CREATE TABLE hanzo_sources (
      serial ${serial}, collection BIGINT NOT NULL REFERENCES hanzo_collections ON DELETE CASCADE,
      kind TEXT NOT NULL, name TEXT NOT NULL, digest TEXT NOT NULL, metadata TEXT NOT NULL, labels TEXT NOT NULL,
      UNIQUE (collection, kind, name));
    CREATE TABLE hanzo_chunks (
      serial ${serial}, collection BIGINT NOT NULL, source BIGINT NOT NULL REFERENCES hanzo_sources ON DELETE CASCADE,
      digest TEXT NOT NULL, source_digest TEXT NOT NULL, start_line INTEGER NOT NULL, end_line INTEGER NOT NULL,
      title TEXT NOT NULL, content TEXT NOT NULL, terms TEXT NOT NULL, UNIQUE (source, digest));
    CREATE INDEX hanzo_chunks_by_collection ON hanzo_chunks (collection);
    ${searchable("hanzo_chunks")}`],
};

const ROWS_A_STATEMENT = 200;

const scalar = z.union([z.string(), z.number(), z.boolean()]);
export const metadataInput = z.record(z.string(), z.union([scalar, z.array(scalar)]));
export const collectionInput = z.string().regex(
  /^[\p{L}\p{N}_][^\p{Cc}]{0,99}$/u,
  "must start with a letter or digit, and be one line of at most 100",
)
  .describe("The collection's name.");

export type Metadata = z.output<typeof metadataInput>;
export type SourceKind = "file" | "document";

export interface Source {
  kind: SourceKind;
  name: string;
  digest: string;
  metadata: Metadata;
}

interface Row {
  serial: number;
  model: string | null;
  dimensions: number | null;
}

/** Where the collections of one folder are kept: the store, and the key under which it holds them. */
export interface Shelf {
  /** The folder, to which their paths are relative. */
  root: string;
  store: SearchStore;
  project: string;
}

/** The workspace's own, and then those of the folders above it, up to the top of its repository. */
export async function* shelvesOf(context: ToolContext): AsyncGenerator<Shelf, undefined> {
  const { workspace, state, settings: { shared_store } } = context;
  const repository = repositoryOf(workspace);
  // Outside a repository a shared store knows a project only by its folder's name, which could be a stranger's.
  const top = repository ?? (shared_store ? workspace : "/");
  for (let root = workspace;; root = dirname(root)) {
    const folder = state.folder("vector").forWorkspace(root);
    if (shared_store || root === workspace || folder.stat(`${FORMAT.name}.db`)) {
      const project = shared_store ? `${await projectName(context)}:${relative(repository ?? root, root)}` : "";
      yield { root, project, store: await openSearchStore(context, FORMAT, folder) };
    }
    if (root === top) return;
  }
}

export class Collection {
  readonly chunks: Searchable;
  /** The condition for its chunks. */
  readonly own: Sql;

  private constructor(readonly store: SearchStore, readonly root: string, readonly name: string, public row: Row) {
    this.chunks = new Searchable(store, sql`hanzo_chunks`, sql`(t.title || ' ' || t.content)`);
    this.own = sql`t.collection = ${row.serial}`;
  }

  /** The nearest collection of this name: the workspace's own, or that of a folder above. */
  static async open(context: ToolContext, name: string): Promise<Collection> {
    const names = new Set<string>();
    for await (const { root, store, project } of shelvesOf(context)) {
      const rows = await store.all<Row & { name: string }>(
        sql`SELECT * FROM hanzo_collections WHERE project = ${project} ORDER BY name`,
      );
      const row = rows.find((it) => it.name === name);
      if (row) return new Collection(store, root, name, row);
      for (const other of rows) names.add(other.name);
    }
    const others = names.size ? `The collections are: ${[...names].join(", ")}.` : "vector_index makes one.";
    throw new ToolError("not_found", `There is no collection "${name}". ${others}`);
  }

  /** The workspace's own, which is made if need be. `hides` is the folder above whose collection it then stands in for. */
  static async openOwn(context: ToolContext, name: string): Promise<{ collection: Collection; hides?: string }> {
    const known = await Collection.open(context, name).catch((error) => {
      if (error.code !== "not_found") throw error;
    });
    if (known?.root === context.workspace) return { collection: known };
    const { store, project } = (await shelvesOf(context).next()).value!;
    await store.batch([
      sql`INSERT INTO hanzo_collections (project, name) VALUES (${project}, ${name}) ON CONFLICT DO NOTHING`,
    ]);
    return { collection: await Collection.open(context, name), hides: known?.root };
  }

  async countUnembedded(model: string): Promise<number> {
    if (!this.store.shared) {
      // A chunk has one embedding at most, and counting whole tables takes SQLite no time.
      const [{ none }] = await this.store.all<{ none: number }>(
        sql`SELECT (SELECT count(*) FROM hanzo_chunks) = (SELECT count(*) FROM hanzo_chunks_embeddings) AS none`,
      );
      if (none) return 0;
    }
    return await this.chunks.countUnembedded(model, this.own);
  }

  /** Embeddings of different models cannot be compared. */
  requireModel(model: string, dimensions?: number): void {
    const { model: own, dimensions: size } = this.row;
    if (own === null || (own === model && (dimensions ?? size) === size)) return;
    const message = `"${this.name}" was embedded by ${own} (${size} dimensions), but the model in use is ` +
      `${model}${
        dimensions ? ` (${dimensions} dimensions)` : ""
      }. Go back to that model, or delete the collection and index it again.`;
    throw new ToolError("model_mismatch", message);
  }

  /** The first model to embed a collection owns it. */
  async claim(model: string, dimensions: number): Promise<void> {
    if (this.row.model === null) {
      const [[row]] = await this.store.batch<Row>([
        sql`UPDATE hanzo_collections SET model = coalesce(model, ${model}), dimensions = coalesce(dimensions, ${dimensions})
          WHERE serial = ${this.row.serial} RETURNING serial, model, dimensions`,
      ]);
      this.row = row ?? this.row;
    }
    this.requireModel(model, dimensions);
  }

  /** Each source's digest, by its name. */
  async digests(kind: SourceKind): Promise<Map<string, string>> {
    const rows = await this.store.all<Source>(
      sql`SELECT name, digest FROM hanzo_sources WHERE collection = ${this.row.serial} AND kind = ${kind}`,
    );
    return new Map(rows.map(({ name, digest }) => [name, digest]));
  }

  /** The statements that replace a source. A chunk whose text is unchanged keeps its embedding. */
  *replacing({ kind, name, digest, metadata }: Source, chunks: Chunk[]): Generator<Sql> {
    const { serial } = this.row;
    const source =
      sql`(SELECT serial FROM hanzo_sources WHERE collection = ${serial} AND kind = ${kind} AND name = ${name})`;
    const labels = labelText(
      Object.entries(metadata).flatMap(([key, value]) => [value].flat().map((it) => [key, String(it)])),
    );
    const repeats = new Map<string, number>();
    yield sql`INSERT INTO hanzo_sources (collection, kind, name, digest, metadata, labels)
        VALUES (${serial}, ${kind}, ${name}, ${digest}, ${JSON.stringify(metadata)}, ${labels})
        ON CONFLICT (collection, kind, name) DO UPDATE SET digest = excluded.digest, metadata = excluded.metadata, labels = excluded.labels`;
    for (const { start_line, end_line, title, content } of chunks) {
      const key = hash("sha256", `${title}\n${content}`, "base64").slice(0, 22);
      repeats.set(key, (repeats.get(key) ?? 0) + 1);
      yield sql`INSERT INTO hanzo_chunks (collection, source, digest, source_digest, start_line, end_line, title, content, terms)
          VALUES (${serial}, ${source}, ${key + repeats.get(key)}, ${digest}, ${start_line}, ${end_line},
            ${storable(title)}, ${storable(content)}, ${termsOf(`${name} ${title} ${content}`)})
          ON CONFLICT (source, digest) DO UPDATE
          SET source_digest = excluded.source_digest, start_line = excluded.start_line, end_line = excluded.end_line`;
    }
    yield sql`DELETE FROM hanzo_chunks WHERE source = ${source} AND source_digest <> ${digest}`;
  }

  async remove(kind: SourceKind, names: string[]): Promise<void> {
    await this.store.batch(
      names.toSorted().map((name) =>
        sql`DELETE FROM hanzo_sources WHERE collection = ${this.row.serial} AND kind = ${kind} AND name = ${name}`
      ),
    );
  }

  /** A few rows a statement, since nothing can interrupt one. */
  async drop(): Promise<void> {
    const { serial } = this.row;
    const inParts = async (table: Sql): Promise<Sql[]> => {
      const own = sql`FROM ${table} WHERE collection = ${serial}`;
      const [{ count }] = await this.store.all<{ count: number }>(sql`SELECT count(*) AS count ${own}`);
      const some = sql`DELETE FROM ${table} WHERE serial IN (SELECT serial ${own} LIMIT ${ROWS_A_STATEMENT})`;
      return Array(Math.ceil(count / ROWS_A_STATEMENT)).fill(some);
    };
    await this.store.batch([
      ...this.store.shared ? [] : [...await inParts(sql`hanzo_chunks`), ...await inParts(sql`hanzo_sources`)],
      sql`DELETE FROM hanzo_collections WHERE serial = ${serial}`,
    ]);
  }
}

/** Whether a file's name is this path, or lies below it. Both are as results name them. */
export function isUnder(path: string, name: string): boolean {
  return path === "." ? !name.startsWith("/") : name === path || name.startsWith(`${path}/`);
}
