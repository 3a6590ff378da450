import { ToolError } from "../../base/error.ts";
import { acquireLock } from "../../os/file_lock.ts";
import { nameOf } from "../../os/paths.ts";
import { differences, type Entry, walk } from "../../os/snapshot/entry.ts";
import { hashBytes } from "../../os/snapshot/hash.ts";
import { TreeScanner } from "../../os/snapshot/scanner.ts";
import { loadSnapshot, saveSnapshot } from "../../os/snapshot/stored.ts";
import type { StateFolder } from "../../os/state.ts";
import type { Scope } from "../../policy/scope.ts";
import { hasCode } from "../changes/disk.ts";
import type { ChangeWatcher } from "../context.ts";
import { journalFolder } from "../files.ts";
import { Store } from "../store.ts";
import { Contents } from "./contents.ts";
import { CHECKPOINT_LIMITS, Coverage, isLarge, markOfLarge } from "./coverage.ts";

const SNAPSHOT = "checkpoints.snapshot";
const IN_USE = "checkpoints.use";
const TOO_LARGE = "checkpoints.too-large";
/** How long a tree that was too large is not measured again. */
const TOO_LARGE_MS = 3600_000;
/** Old contents are dropped once this much has been added. */
const SLACK_BYTES = 64 * 1024 * 1024;

interface Opened {
  contents: Contents;
  scanner: TreeScanner;
  /** Held shared by each process that needs old contents, and alone by one that drops them. */
  use: Deno.FsFile;
}

export class TreeTooLarge extends Error {}

/** Keeps a workspace's snapshot current, with a copy of what each covered file holds. */
export class Tracker implements ChangeWatcher {
  readonly coverage: Coverage;
  readonly folder: StateFolder;
  /** Set once a reply has said that there will be no checkpoints. */
  off = false;
  recorded: Promise<unknown> = Promise.resolve();
  /** The snapshots that running commands started from. */
  readonly #bases: Entry[] = [];
  readonly #work = new Set<Promise<unknown>>();
  readonly #closing = new AbortController();
  #opened?: Opened;
  #queue: Promise<unknown> = Promise.resolve();
  /** The tree when the ignore rules were last known to be current, and when it was last saved. */
  #judged?: Entry;
  #saved?: Entry;
  #lookBytes = 0;
  #addedBytes = 0;

  constructor(readonly scope: Scope) {
    this.coverage = new Coverage(scope);
    this.folder = journalFolder(scope.home, scope.workspace);
  }

  /** The tree before a command. Its contents stay until `release`. */
  hold(): Promise<Entry> {
    return this.#inTurn(async (opened) => {
      const isFirst = !this.#judged;
      let tree = await this.#look(opened, isFirst, this.#closing.signal);
      const changesRules = ({ path }: { path: string }): boolean => nameOf(path) === ".gitignore";
      if (!isFirst && this.#bases.length === 0 && differences(this.#judged, tree).some(changesRules)) {
        this.coverage.forgetRules();
        tree = await this.#look(opened, true, this.#closing.signal);
      }
      if (this.#bases.push(tree) === 1 || isFirst) this.#judged = tree;
      return tree;
    });
  }

  /** The tree as it is now. */
  look(): Promise<Entry> {
    return this.#inTurn((opened) => this.#look(opened));
  }

  /** Keeps what a file tool has just written, since a running command may go on to change it. */
  noticeChange(): void {
    if (this.#bases.length > 0) this.#inBackground(this.look());
  }

  release(base: Entry): void {
    this.#bases.splice(this.#bases.indexOf(base), 1);
    this.#inBackground(this.#inTurn((opened) => this.#tidy(opened)));
  }

  /** `undefined` if the store has lost it. */
  async read(hash: string): Promise<Uint8Array | undefined> {
    const bytes = this.#opened?.contents.read(hash);
    if (bytes && await hashBytes(bytes) === hash) return bytes;
    await this.#opened?.contents.forget([hash]);
    // Others may be lost too, so the next look reads every file.
    if (this.#opened) this.#opened.scanner.latest = undefined;
  }

  /** Has `close` wait for this. */
  keepOpenFor<T>(work: Promise<T>): Promise<T> {
    const settled: Promise<unknown> = Promise.allSettled([work]).then(() => this.#work.delete(settled));
    this.#work.add(settled);
    return work;
  }

  async close(): Promise<void> {
    this.#closing.abort(new ToolError("cancelled", "hanzo is shutting down."));
    while (this.#work.size > 0) await Promise.all(this.#work);
    if (this.#opened) await Promise.allSettled([this.#save(this.#opened.scanner.latest)]);
    this.#shut();
  }

  /** What fails here fails again, and is reported, when a command next needs it. */
  #inBackground(work: Promise<unknown>): void {
    void Promise.allSettled([work]);
  }

  #inTurn<T>(work: (opened: Opened) => Promise<T>): Promise<T> {
    const turn = this.#queue.then(async () => {
      try {
        const opened = this.#opened ??= await this.#open();
        await acquireLock(opened.use, false, this.#closing.signal);
        return await work(opened);
      } catch (error) {
        // The snapshot may name contents that were never stored.
        if (!hasCode(error, "cancelled")) this.#shut();
        if (hasCode(error, "damaged_state") || error instanceof TreeTooLarge) Contents.remove(this.folder);
        throw error;
      } finally {
        if (this.#bases.length === 0) this.#opened?.use.unlockSync();
      }
    });
    this.#queue = Promise.allSettled([turn]);
    return this.keepOpenFor(turn);
  }

  async #open(): Promise<Opened> {
    const { folder, coverage } = this;
    if (Date.now() - Number(folder.stat(TOO_LARGE)?.mtime ?? 0) < TOO_LARGE_MS) throw new TreeTooLarge();
    const earlier = await loadSnapshot(folder, SNAPSHOT);
    using stack = new DisposableStack();
    const use = stack.use(folder.open(IN_USE, { write: true, create: true }));
    const [contents, stored] = await Store.whenFree(() => openContents(folder), this.#closing.signal);
    const isStored = ([, entry]: [string, Entry]): boolean => !isKept(entry) || stored.has(entry.hash);
    const scanner = new TreeScanner({
      root: this.scope.workspace,
      known: this.#saved = walk(earlier).every(isStored) ? earlier : undefined,
      watch: true,
      maxEntries: CHECKPOINT_LIMITS.entries,
      choose: (path, kind) => coverage.takes(coverage.realPath(path), kind === "folder") ? "take" : "skip",
      hashFile: async (real, info) => {
        if (!coverage.keeps(real, info.size)) return markOfLarge(info);
        if ((this.#lookBytes += info.size) > CHECKPOINT_LIMITS.treeBytes) throw this.#tooLarge();
        const bytes = Deno.readFileSync(real);
        const hash = await hashBytes(bytes);
        await contents.add(hash, bytes);
        return hash;
      },
    });
    // Earlier processes may have left old contents behind.
    this.#addedBytes = contents.bytes - sizeOf([scanner.latest]);
    stack.move();
    return { contents, scanner, use };
  }

  async #look({ scanner, contents }: Opened, relist = false, signal?: AbortSignal): Promise<Entry> {
    this.#lookBytes = 0;
    if (!relist) this.coverage.expectNewRules();
    const isWhole = !scanner.latest;
    const tree = await scanner.take(signal, { relist }).catch((error) => {
      throw hasCode(error, "invalid_input") ? this.#tooLarge() : error;
    });
    if (!tree) throw new ToolError("path_not_found", "The workspace no longer exists.");
    await contents.flush();
    if (!isWhole) this.#addedBytes += this.#lookBytes;
    return tree;
  }

  /** Saves a first snapshot for other processes, and drops the contents that no command can need any more. */
  async #tidy(opened: Opened): Promise<void> {
    const { contents, scanner, use } = opened;
    if (!this.#saved) await this.#save(scanner.latest);
    if (this.#addedBytes < SLACK_BYTES) return;
    // A job that runs for days must not let the store grow for ever. Its reply will say what was lost.
    if (!use.tryLockSync(true) && contents.bytes < 2 * CHECKPOINT_LIMITS.treeBytes) return void use.tryLockSync(false);
    try {
      const trees = [await this.#look(opened), ...this.#bases];
      if (sizeOf(trees.slice(0, 1)) > CHECKPOINT_LIMITS.treeBytes) throw this.#tooLarge();
      const needed = new Set(trees.flatMap((tree) => Array.from(walk(tree), ([, { hash }]) => hash)));
      await contents.forget([...contents.hashes().difference(needed)]);
      this.#addedBytes = 0;
    } finally {
      use.tryLockSync(false);
    }
  }

  async #save(tree?: Entry): Promise<void> {
    if (tree && tree !== this.#saved) await saveSnapshot(this.folder, SNAPSHOT, this.#saved = tree);
  }

  #tooLarge(): TreeTooLarge {
    this.folder.write(TOO_LARGE, "");
    return new TreeTooLarge();
  }

  #shut(): void {
    const opened = this.#opened;
    this.#opened = this.#judged = undefined;
    opened?.scanner.close();
    opened?.use.close();
    opened?.contents.close();
    if (this.#bases.length === 0) this.coverage.forgetRules();
  }
}

/** The store is only a copy of the workspace, so a damaged one is started afresh. */
function openContents(folder: StateFolder, again = false): [Contents, Set<string>] {
  let contents: Contents | undefined;
  try {
    contents = new Contents(folder);
    return [contents, contents.hashes()];
  } catch (error) {
    contents?.close();
    if (again || !hasCode(error, "damaged_state")) throw error;
    Contents.remove(folder);
    return openContents(folder, true);
  }
}

function isKept(entry: Entry): boolean {
  return entry.kind === "file" && entry.size > 0 && !isLarge(entry);
}

function sizeOf(trees: (Entry | undefined)[]): number {
  return trees.reduce((sum, tree) => walk(tree).reduce((sum, [, it]) => sum + (isKept(it) ? it.size : 0), sum), 0);
}
