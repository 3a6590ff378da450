// The `skip-worktree` marks that hanzo has set in a workspace's repositories, and the files that a checkout left behind.
// All hanzo processes share the record, and the last command to end takes the marks away.
import { sleep } from "../base/sleep.ts";
import { childOf, ifPresent, lstatIfPresent } from "../os/paths.ts";
import { isMarkedFile } from "../os/placeholder_mark.ts";
import { StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import { gitFolderOf } from "./git_files.ts";
import type { Git, IndexEntry } from "./git_index.ts";
import { isVacant } from "./placeholders.ts";

const [RECORD, RECORD_VERSION] = ["marks.json", 1];
const POLL_MS = 20;
const MAX_NAMED = 10;

/** Each path starts at the top of the work tree. */
interface Marks {
  /** The files and folders whose entries are marked. */
  paths: string[];
  /** The entries that the user had marked. */
  theirs: string[];
  /** Each marked entry's blob, when it was last looked at. */
  blobs: [path: string, blob: string][];
  /** Files that git could not bring up to date: the blob that each still holds, if any, and its time. */
  behind: [path: string, blob: string, time: number][];
}

export function patternsPath(root: string): string {
  return `${gitFolderOf(root)}/info/sparse-checkout`;
}

export function isBelow(paths: readonly string[], path: string): boolean {
  return paths.some((it) => path === it || path.startsWith(`${it}/`));
}

export class IndexMarks {
  readonly #state: StateFolder;
  #inUse?: Deno.FsFile;

  constructor({ home, workspace }: Scope, readonly git: Git) {
    this.#state = new StateFolder(home).folder("sandbox").forWorkspace(workspace);
  }

  /** What git would take for the user's change, though it only was not brought up to date. */
  behind(root: string): string[] {
    return stillBehind(root, this.#read()[root]).map(([path]) => path);
  }

  /**
   * Marks the entries at or below these paths, but for those in `except`, until `release`.
   * With `all` it looks at the whole index, and gives the user's own marks too.
   */
  async add(root: string, paths: readonly string[], except: readonly string[], all: boolean): Promise<string[]> {
    using _turn = await this.#takeTurn();
    this.#inUse ??= this.#open("marks.lock");
    this.#inUse.lockSync(false);
    const record = this.#read();
    const old = record[root] ?? { paths: [], theirs: [], blobs: [], behind: [] };
    const entries = await this.git.entries(root, all ? [] : paths) ?? [];
    const found = entries.filter(({ path, skipped }) => skipped && !isBelow(old.paths, path)).map(({ path }) => path);
    const theirs = [...old.theirs, ...found];
    const wanted = entries.filter(({ path, skipped }) => skipped || (isBelow(paths, path) && !except.includes(path)));
    const blobs = [...new Map([...wanted.map(({ path, blob }) => [path, blob] as const), ...old.blobs])];
    record[root] = { ...old, paths: [...new Set([...old.paths, ...paths, ...found])], theirs, blobs };
    this.#write(record);
    await this.git.mark(root, wanted.filter(({ skipped }) => !skipped).map(({ path }) => path), true);
    return theirs;
  }

  /** Gives the lines to tell the caller. It also finishes for a hanzo that was killed. */
  async release(): Promise<string> {
    this.#inUse?.close();
    this.#inUse = undefined;
    if (!this.#state.stat(RECORD)) return "";
    using _turn = await this.#takeTurn();
    using lock = this.#open("marks.lock");
    const isLast = lock.tryLockSync(true);
    const record = this.#read();
    let notes = "";
    for (const [root, marks] of Object.entries(record)) {
      const exists = lstatIfPresent(childOf(root, ".git"));
      if (exists && marks.paths.length) notes += await this.#settle(root, marks, isLast);
      if (!exists || !(marks.paths.length || stillBehind(root, marks).length)) delete record[root];
    }
    this.#write(record);
    return notes;
  }

  async #settle(root: string, marks: Marks, isLast: boolean): Promise<string> {
    const entries = await this.git.entries(root, marks.paths);
    const note = entries ? noteBehind(root, marks, entries) : "";
    if (!isLast) return note;
    const patterns = lstatIfPresent(patternsPath(root));
    if (patterns && isMarkedFile(patterns)) ifPresent(() => Deno.removeSync(patternsPath(root)));
    const ours = entries?.filter(({ path, skipped }) => skipped && !marks.theirs.includes(path));
    if (!ours || !await this.git.mark(root, ours.map(({ path }) => path), false)) {
      return `${note}hanzo: git's index in ${root} could not be written. It overlooks changes to files that the guard ` +
        "covers, until the next guarded command has ended.\n";
    }
    Object.assign(marks, { paths: [], theirs: [], blobs: [] });
    return note;
  }

  #read(): Record<string, Marks> {
    if (!this.#state.stat(RECORD)) return {};
    return this.#state.readCache<{ roots: Record<string, Marks> }>(RECORD, RECORD_VERSION, { roots: "object" })
      ?.roots ?? {};
  }

  #write(roots: Record<string, Marks>): void {
    if (Object.keys(roots).length) this.#state.writeRecord(RECORD, RECORD_VERSION, { roots });
    else this.#state.remove(RECORD);
  }

  #open(name: string): Deno.FsFile {
    return this.#state.open(name, { write: true, create: true });
  }

  async #takeTurn(): Promise<Deno.FsFile> {
    const turn = this.#open("marking.lock");
    while (!turn.tryLockSync(true)) await sleep(POLL_MS);
    return turn;
  }
}

/** Brings the record up to date with the index, and names the files that have newly fallen behind it. */
function noteBehind(root: string, marks: Marks, entries: readonly IndexEntry[]): string {
  const before = new Map(marks.blobs);
  const now = new Map(entries.map(({ path, blob }) => [path, blob]));
  const skipped = entries.filter(({ skipped }) => skipped);
  // An entry that has lost its mark was staged from the file itself.
  const moved = [
    ...skipped.filter(({ path, blob }) => before.get(path) !== blob).map(({ path }) => path),
    ...[...before.keys()].filter((path) => !now.has(path)),
  ];
  const known = stillBehind(root, marks);
  const added = moved.filter((path) => !known.some(([it]) => it === path))
    .map((path): Marks["behind"][number] => [path, before.get(path) ?? "", timeOf(root, path)]);
  marks.behind = [...known, ...added].filter(([path, blob, time]) =>
    isBelow(marks.paths, path) ? (now.get(path) ?? "") !== (time ? blob : "") : true
  );
  marks.blobs = skipped.map(({ path, blob }) => [path, blob]);
  const fresh = moved.filter((path) => marks.behind.some(([it]) => it === path));
  if (!fresh.length) return "";
  const names = fresh.slice(0, MAX_NAMED).join(", ") +
    (fresh.length > MAX_NAMED ? ` and ${fresh.length - MAX_NAMED} more` : "");
  return `hanzo: the guard kept git from updating ${names} in ${root}. Guarded commits leave that alone, but the user's ` +
    "own git shows it as changed. They can read it, and then run `git restore`, or `rm` for what git dropped. `escalate` asks them.\n";
}

/** A file that has been written since is the user's own again. */
function stillBehind(root: string, marks: Marks | undefined): Marks["behind"] {
  return marks?.behind.filter(([path, , time]) => timeOf(root, path) === time) ?? [];
}

function timeOf(root: string, path: string): number {
  return isVacant(childOf(root, path)) ? 0 : lstatIfPresent(childOf(root, path))?.mtime?.getTime() ?? 0;
}
