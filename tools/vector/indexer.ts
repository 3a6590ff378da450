import { hash } from "node:crypto";
import { freeTrees } from "../../core/kit/syntax.ts";
import { Pace, sleep, type ToolContext, toToolError } from "../../core/kit/tool.ts";
import { type Chunk, chunksOfSource } from "./chunks.ts";
import { type Collection, isUnder, type Metadata, type Source } from "./collection.ts";
import type { Embedder } from "./embedder.ts";
import { chunksOfFile, digestOf, readSource } from "./file_text.ts";
import type { Sql } from "./sql.ts";

const STATEMENTS_A_COMMIT = 1000;
/** What one file may fail with, without failing the others. */
const UNREADABLE = [
  "file_too_large",
  "path_not_found",
  "not_a_file",
  "filesystem_error",
  "binary_file",
  "unsupported",
  "invalid_notebook",
];

export interface Document {
  id?: string;
  content: string;
  metadata?: Metadata;
}

/** Brings a collection up to date. Every commit holds whole sources, so an interrupted run loses only its last batch. */
export class Indexer {
  readonly counts = { indexed: 0, unchanged: 0, removed: 0, chunks: 0, embedded: 0 };
  readonly skipped: { path: string; reason: string }[] = [];
  #statements: Sql[] = [];
  #restedAt = Date.now();

  constructor(readonly context: ToolContext, readonly collection: Collection, readonly metadata: Metadata) {}

  /** `present` is every file under the path, and `wanted` those of them to index. */
  async files(path: string, present: string[], wanted: string[]): Promise<void> {
    const { context: { files }, collection, metadata } = this;
    const known = await collection.digests("file");
    const kept = new Set(present.map((real) => files.display(real)));
    for (const [done, real] of wanted.entries()) {
      const name = files.display(real);
      await this.#report(done, wanted.length, name);
      const read = await this.#read(real, name, known.get(name));
      if (!read) kept.delete(name);
      else if (!read.chunks) this.counts.unchanged++;
      else await this.#add({ kind: "file", name, digest: read.digest, metadata }, read.chunks);
    }
    await this.#commit();
    const gone = [...known.keys()].filter((name) => isUnder(path, name) && !kept.has(name));
    await collection.remove("file", gone);
    this.counts.removed = gone.length;
  }

  /** Returns their ids. One without an id is named by its content. */
  async documents(documents: Document[]): Promise<string[]> {
    const known = await this.collection.digests("document");
    const ids: string[] = [];
    for (const { content, id = hash("sha256", content).slice(0, 12), ...own } of documents) {
      await this.#report(ids.push(id) - 1, documents.length, id);
      const metadata = { ...this.metadata, ...own.metadata };
      const digest = hash("sha256", JSON.stringify([content, metadata]));
      if (known.get(id) === digest) this.counts.unchanged++;
      else {await this.#add(
          { kind: "document", name: id, digest, metadata },
          await chunksOfSource(this.context, content, id, true),
        );}
      known.set(id, digest);
    }
    await this.#commit();
    return ids;
  }

  async embed(embedder: Embedder): Promise<void> {
    const { collection, context } = this;
    // Progress may only rise, so it goes on from the sources that were read.
    const read = this.counts.indexed + this.counts.unchanged + this.skipped.length;
    const total = await collection.countUnembedded(embedder.id);
    this.counts.embedded = await collection.chunks.embed(embedder, collection.own, async (done, dimensions) => {
      await collection.claim(embedder.id, dimensions);
      context.progress(read + done, read + total, `Embedded ${done} of ${total} chunks`);
      return true;
    });
  }

  /** `undefined` for a file that is skipped, and no chunks for one that is unchanged. */
  async #read(real: string, path: string, known?: string): Promise<{ digest: string; chunks?: Chunk[] } | undefined> {
    const { context } = this;
    try {
      const bytes = readSource(context.files, real);
      const digest = await digestOf(context.files, bytes, path, JSON.stringify(this.metadata));
      if (digest === known) return { digest };
      const chunks = await chunksOfFile(context, bytes, path);
      if (typeof chunks !== "string") return { digest, chunks };
      this.skipped.push({ path, reason: chunks });
    } catch (error) {
      const { code } = toToolError(error);
      if (!UNREADABLE.includes(code)) throw error;
      this.skipped.push({ path, reason: code });
    }
  }

  async #add(source: Source, chunks: Chunk[]): Promise<void> {
    const pace = new Pace(this.context.signal);
    await pace.map(this.collection.replacing(source, chunks), (statement) => this.#statements.push(statement));
    this.counts.indexed++;
    this.counts.chunks += chunks.length;
    await freeTrees();
    if (this.#statements.length >= STATEMENTS_A_COMMIT) await this.#commit();
  }

  async #commit(): Promise<void> {
    if (this.#statements.length) await this.collection.store.batch(this.#statements.splice(0));
  }

  /** Reading and chunking block the thread, so this also gives other calls and signals their turn. */
  async #report(done: number, total: number, name: string): Promise<void> {
    if (done && Date.now() - this.#restedAt < 100) return;
    this.context.progress(done, total, name);
    await sleep(0, this.context.signal);
    this.#restedAt = Date.now();
  }
}
