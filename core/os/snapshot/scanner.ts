import { ToolError } from "../../base/error.ts";
import { sleep } from "../../base/sleep.ts";
import { childOf, isMissing } from "../paths.ts";
import { isMarkedFile } from "../placeholder_mark.ts";
import { type Entry, pathBelow } from "./entry.ts";
import { FolderEvents } from "./events.ts";
import { hashBytes, hashFile } from "./hash.ts";

/** `search` enters a folder for what it may hold, and leaves the folder itself out. */
export type Choice = "take" | "skip" | "search";

/** What a `TreeScanner` looks at, and how. */
export interface ScanOptions {
  /** The real path of a folder or a file. Links are recorded and never followed. */
  root: string;
  /** Judges a path from the root. It is asked once for each: when its answers change, take with `relist`. */
  choose?(path: string, kind: "file" | "link" | "folder" | "other"): Choice;
  /** Replaces the hashing of a new or changed file, as to keep a copy, or to pass over a large one. */
  hashFile?(real: string, info: Deno.FileInfo, signal?: AbortSignal): string | Promise<string>;
  /** A tree of more entries is refused with `invalid_input`. */
  maxEntries?: number;
  /** Follow the kernel's events where there are any, so that a look costs only what changed. `close` ends that. */
  watch?: boolean;
  /** An earlier snapshot, taken with the same `choose`, whose hashes are reused. */
  known?: Entry;
}

/** One look at the tree. */
interface Look {
  signal?: AbortSignal;
  relist: boolean;
  /** What the kernel reported, by folder. Missing when everything must be looked at. */
  touched?: Map<string, Set<string>>;
  /** The folders that are or hold a touched one. */
  due: Set<string>;
  seen: number;
  /** How many entries are new, which stops a first look at a huge tree early. */
  added: number;
  yieldedAt: number;
  /** A file has gained a name. A write under that one raises no event for its older name. */
  linked?: boolean;
}

/** Deno gives a ctime in whole seconds, FAT keeps only every other one, and the kernel's clock lags by a few ms. */
const TICK_MS = { usual: 1050, coarse: 2050 };
/** Bounds the life of the few changes that raise no event. */
const FULL_LOOK_MS = 60_000;
const YIELD_EVERY_MS = 40;

/**
 * Takes snapshots of one tree. As git does, it hashes a file again only when its size, times or inode changed, and
 * lists a folder again only when its times did. Every write that finished before a call counts.
 */
export class TreeScanner {
  /** The latest snapshot. It is `undefined` while the root does not exist. */
  latest?: Entry;
  #events?: FolderEvents;
  /** Folders with something below them that events do not cover. */
  readonly #unwatched = new Set<string>();
  #lookedFullyAt = -Infinity;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(readonly options: ScanOptions) {
    this.latest = options.known;
    this.#events = options.watch ? FolderEvents.open() : undefined;
  }

  /** The tree as it is now. It is the same object as the last if nothing was touched lately. Calls take turns. */
  take(signal?: AbortSignal, { relist = false } = {}): Promise<Entry | undefined> {
    const taken = this.#queue.then(() => this.#take(signal, relist));
    this.#queue = Promise.allSettled([taken]);
    return taken;
  }

  close(): void {
    this.#events?.close();
    this.#events = undefined;
  }

  async #take(signal: AbortSignal | undefined, relist: boolean): Promise<Entry | undefined> {
    const now = performance.now();
    const events = this.#events?.take();
    const touched = relist || now - this.#lookedFullyAt > FULL_LOOK_MS ? undefined : events;
    const look: Look = {
      signal,
      relist,
      touched,
      due: withAncestors(touched?.keys() ?? []),
      seen: 0,
      added: 0,
      yieldedAt: now,
    };
    const lookedFullyAt = touched ? this.#lookedFullyAt : now;
    // A look that fails has used up its events.
    this.#lookedFullyAt = -Infinity;
    const top = await this.#visit(look, this.options.root, "", "", this.latest, Boolean(touched));
    this.#checkSize(top?.counts?.all ?? 0);
    if (touched && look.linked) {
      this.latest = top;
      return await this.#take(signal, false);
    }
    this.#lookedFullyAt = lookedFullyAt;
    return this.latest = top;
  }

  /** `trusted`: the events since `old` are complete. It waits only for a folder, or for a file that must be read. */
  #visit(
    look: Look,
    real: string,
    path: string,
    name: string,
    old: Entry | undefined,
    trusted: boolean,
  ): Entry | undefined | Promise<Entry | undefined> {
    let info: Deno.FileInfo;
    try {
      info = Deno.lstatSync(real);
    } catch (error) {
      return failed(error, name);
    }
    if (isMarkedFile(info)) return undefined;
    const kind = kindOf(info);
    const unchanged = old?.kind === kind && !old.racy && old.ino === info.ino && old.size === info.size &&
      old.ctime === info.ctime?.getTime() && old.mtime === info.mtime?.getTime();
    if (unchanged && kind !== "folder" && !look.relist) return old;
    const known = old?.kind === kind && !look.relist ? old : undefined;
    const choice = known ? (known.searched ? "search" : "take") : this.#choose(path, kind);
    if (choice === "skip" || (choice === "search" && kind !== "folder")) return undefined;
    if (unchanged && kind !== "folder") return old;
    look.added += Number(!old);
    const own = { name, kind, ...statOf(info), ...choice === "search" && { searched: true as const } };
    look.linked ||= own.hardLinked && !(old?.hardLinked && old.ino === own.ino);
    const complete = kind === "folder"
      ? this.#folder(look, real, path, own, old, trusted && old?.ino === info.ino, unchanged && !look.relist)
      : this.#leaf(look, real, own, info);
    return complete.catch((error) => failed(error, name));
  }

  #choose(path: string, kind: Exclude<Entry["kind"], "unreadable">): Choice {
    return path === "" ? "take" : this.options.choose?.(path, kind) ?? "take";
  }

  async #leaf({ signal }: Look, real: string, own: Omit<Entry, "hash">, info: Deno.FileInfo): Promise<Entry> {
    if (own.kind !== "file") return { ...own, hash: own.kind === "link" ? Deno.readLinkSync(real) : "" };
    return { ...own, hash: await (this.options.hashFile?.(real, info, signal) ?? hashFile(real, signal)) };
  }

  async #folder(
    look: Look,
    real: string,
    path: string,
    own: Omit<Entry, "hash">,
    old: Entry | undefined,
    trusted: boolean,
    unchanged: boolean,
  ): Promise<Entry> {
    const touched = look.touched?.get(path);
    trusted &&= old?.entries !== undefined && this.#events?.isWatched(path) === true && !touched?.has("");
    trusted &&= ![...touched ?? []].some((name) => name.includes("\ufffd"));
    // Watch first, so that nothing falls between the listing and the events.
    let covered = trusted || (this.#events?.watch(path, real) ?? false);
    // What came between the caller's look at the folder and that watch raised no event.
    if (covered && !trusted) unchanged &&= Deno.lstatSync(real).ctime?.getTime() === own.ctime;
    const before = old?.entries ?? [];
    const names = trusted || unchanged
      ? withNames(before, trusted ? touched : undefined)
      : Array.from(Deno.readDirSync(real), ({ name }) => name).sort();
    const entries: Entry[] = [];
    let same = true;
    let at = 0;
    for (const name of names) {
      while (at < before.length && before[at].name < name) at++;
      const known = before[at]?.name === name ? before[at] : undefined;
      const quiet = trusted && !touched?.has(name);
      const inner = pathBelow(path, name);
      let entry = known;
      if (!quiet || !known || known.hardLinked || (known.entries && this.#isDue(look, inner))) {
        const visited = this.#visit(look, childOf(real, name), inner, name, known, quiet);
        const waits = visited instanceof Promise;
        entry = waits ? await visited : visited;
        if (++look.seen % 256 === 0 || waits) await this.#breathe(look);
      }
      if (!entry) continue;
      same &&= entry === before[entries.length];
      covered &&= !entry.hardLinked && !(entry.entries && this.#unwatched.has(inner));
      entries.push(entry);
    }
    if (covered) this.#unwatched.delete(path);
    else if (this.#events) this.#unwatched.add(path);
    if (!same || entries.length !== before.length || !old?.entries) return { ...own, ...await summarize(entries) };
    return unchanged ? old : { ...own, entries: before, hash: old.hash, counts: old.counts };
  }

  #isDue({ due }: Look, folder: string): boolean {
    return due.has(folder) || this.#unwatched.has(folder);
  }

  async #breathe(look: Look): Promise<void> {
    look.signal?.throwIfAborted();
    if (performance.now() - look.yieldedAt < YIELD_EVERY_MS) return;
    this.#checkSize(look.added);
    await sleep(0, look.signal);
    look.yieldedAt = performance.now();
  }

  #checkSize(count: number): void {
    const { maxEntries = Infinity, root } = this.options;
    if (count > maxEntries) throw new ToolError("invalid_input", `${root} holds over ${maxEntries} files and folders.`);
  }
}

function kindOf({ isFile, isDirectory, isSymlink }: Deno.FileInfo): Exclude<Entry["kind"], "unreadable"> {
  return isFile ? "file" : isDirectory ? "folder" : isSymlink ? "link" : "other";
}

function statOf(info: Deno.FileInfo): Omit<Entry, "name" | "kind" | "hash"> {
  const [mtime, ctime] = [info.mtime?.getTime() ?? 0, info.ctime?.getTime() ?? 0];
  const tick = mtime % 2000 === 0 ? TICK_MS.coarse : TICK_MS.usual;
  return {
    mode: info.mode! & 0o7777,
    size: info.size,
    ino: info.ino ?? 0,
    mtime,
    ctime,
    racy: Date.now() - ctime < tick || undefined,
    hardLinked: (info.isFile && info.nlink! > 1) || undefined,
  };
}

/** What has just gone is no entry, and what the system refuses is an unreadable one. */
function failed(error: unknown, name: string): Entry | undefined {
  const misspelt = isMissing(error) && name.includes("\ufffd");
  if (isMissing(error) && !misspelt) return undefined;
  const refused = error instanceof Deno.errors.PermissionDenied || (error as { code?: string }).code === "ENAMETOOLONG";
  if (!misspelt && !refused) throw error;
  return { name, kind: "unreadable", mode: 0, size: 0, hash: "", ino: 0, mtime: 0, ctime: 0 };
}

function withNames(entries: readonly Entry[], more?: Set<string>): string[] {
  const names = entries.map(({ name }) => name);
  return more ? [...new Set([...names, ...more])].filter((name) => name !== "").sort() : names;
}

function withAncestors(paths: Iterable<string>): Set<string> {
  const all = new Set(paths);
  for (const path of all) all.add(path.slice(0, Math.max(0, path.lastIndexOf("/"))));
  return all;
}

async function summarize(entries: Entry[]): Promise<Pick<Entry, "entries" | "hash" | "counts">> {
  const counts = { all: 0, leaves: 0, unusual: 0 };
  let text = "";
  for (const { name, kind, mode, hash, searched, counts: inner } of entries) {
    if (searched && inner!.all === 0) continue;
    counts.all += 1 + (inner?.all ?? 0);
    counts.leaves += inner?.leaves ?? 1;
    counts.unusual += inner?.unusual ?? Number(kind !== "file");
    text += `${name}\0${kind === "file" && mode & 0o100 ? "executable" : kind}\0${hash}\0`;
  }
  return { entries, counts, hash: await hashBytes(text) };
}
