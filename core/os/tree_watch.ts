import { Inotify } from "./inotify.ts";
import { childOf, isMissing, nameOf, parentOf } from "./paths.ts";

export interface TreeChange {
  path: string;
  kind: "created" | "changed" | "deleted";
}

export interface WatchOptions {
  root: string;
  permissions: { isDenied(real: string, isDirectory: boolean): boolean };
  /** Whether a file of this name matters. */
  wants(name: string): boolean;
  /** False compares every file at each look, as systems without inotify do. */
  events?: boolean;
}

interface Folder {
  statKeys: Map<string, string>;
  subfolders: Set<string>;
  /** The kernel reports its changes. */
  watched: boolean;
}

export const MAX_WATCHED_FOLDERS = 20_000;
const SKIPPED_FOLDER = /^(\..*|node_modules|__pycache__|site-packages)$/;
/** These mark a build's output and a Python environment. */
const SKIP_MARKERS = ["CACHEDIR.TAG", "pyvenv.cfg"];
/** Network file systems send no events for what another machine writes. */
const FULL_SCAN_MS = 60_000;
/** Clocks are coarse, so a file this new could change again and keep its size and times. */
const UNSETTLED_MS = 20;
const UNSETTLED = "unsettled";
/** A folder that was itself touched may be another folder of the same name, so nothing below it can be assumed. */
const EVERY_NAME = { has: () => true };

/** Says, when asked, which of a project's files have changed. Every write that finished before the call counts. */
export class TreeWatch {
  /** The project has more folders than are followed. */
  overflowed = false;
  readonly #folders = new Map<string, Folder>();
  #events?: Inotify;
  #scannedAt = Date.now();

  constructor(readonly options: WatchOptions) {
    this.#events = options.events === false ? undefined : Inotify.open();
    this.#scan(options.root, []);
  }

  /** Real paths, as of the last look. */
  files(): string[] {
    return [...this.#folders].flatMap(([folder, { statKeys }]) =>
      [...statKeys.keys()].map((it) => childOf(folder, it))
    );
  }

  has(path: string): boolean {
    return this.#folders.get(parentOf(path))?.statKeys.has(nameOf(path)) ?? false;
  }

  changes(): TreeChange[] {
    const changes: TreeChange[] = [];
    const touched = this.#events?.drain();
    const everything = !touched || Date.now() - this.#scannedAt > FULL_SCAN_MS;
    if (everything) this.#scannedAt = Date.now();
    const due = [];
    for (const [path, { watched }] of this.#folders) if (everything || !watched || touched.has(path)) due.push(path);
    for (const path of due) if (this.#folders.has(path)) this.#scan(path, changes, touched?.get(path));
    return changes;
  }

  close(): void {
    this.#events?.close();
    this.#events = undefined;
  }

  #scan(path: string, changes: TreeChange[], touched?: Pick<Set<string>, "has">): void {
    const before = this.#folders.get(path);
    if (!before && this.#folders.size >= MAX_WATCHED_FOLDERS) return void (this.overflowed = true);
    // Watch first, so that nothing falls between the listing and the events.
    const folder: Folder = { statKeys: new Map(), subfolders: new Set(), watched: this.#events?.add(path) ?? false };
    this.#folders.set(path, folder);
    for (const { name, isDirectory, isFile } of this.#entries(path)) {
      const wanted = isDirectory ? !SKIPPED_FOLDER.test(name) : isFile && this.options.wants(name);
      if (!wanted || this.options.permissions.isDenied(childOf(path, name), isDirectory)) continue;
      if (isDirectory) folder.subfolders.add(name);
      const statKey = isFile && statKeyOf(childOf(path, name), folder.watched);
      if (!statKey) continue;
      folder.statKeys.set(name, statKey);
      const old = before?.statKeys.get(name);
      if (old !== statKey || old === UNSETTLED || touched?.has(name)) {
        changes.push({ path: childOf(path, name), kind: old ? "changed" : "created" });
      }
    }
    if (before) this.#dropMissing(path, before, folder, changes);
    for (const name of folder.subfolders) {
      if (!before?.subfolders.has(name) || touched?.has(name)) this.#scan(childOf(path, name), changes, EVERY_NAME);
    }
  }

  #dropMissing(path: string, before: Folder, now: Folder | undefined, changes: TreeChange[]): void {
    for (const name of before.statKeys.keys()) {
      if (!now?.statKeys.has(name)) changes.push({ path: childOf(path, name), kind: "deleted" });
    }
    for (const name of before.subfolders) {
      const gone = !now?.subfolders.has(name) && this.#folders.get(childOf(path, name));
      if (!gone) continue;
      this.#folders.delete(childOf(path, name));
      this.#dropMissing(childOf(path, name), gone, undefined, changes);
    }
  }

  #entries(path: string): Deno.DirEntry[] {
    const entries = ifReadable(() => [...Deno.readDirSync(path)]) ?? [];
    return path !== this.options.root && entries.some(({ name }) => SKIP_MARKERS.includes(name)) ? [] : entries;
  }
}

function statKeyOf(path: string, watched: boolean): string | undefined {
  const info = ifReadable(() => Deno.statSync(path));
  if (!info) return undefined;
  const changedAt = info.mtime?.getTime() ?? 0;
  if (!watched && Math.abs(Date.now() - changedAt) < UNSETTLED_MS) return UNSETTLED;
  return `${info.ino}:${info.size}:${changedAt}:${info.ctime?.getTime()}`;
}

function ifReadable<T>(lookUp: () => T): T | undefined {
  try {
    return lookUp();
  } catch (error) {
    if (isMissing(error) || error instanceof Deno.errors.PermissionDenied) return undefined;
    throw error;
  }
}
