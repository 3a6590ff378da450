// The `skip-worktree` marks that hanzo has set in a workspace's repositories, and the files that a checkout left behind.
// All hanzo processes share the record, and the last command to end takes the marks away.
import { acquireLock } from "../os/file_lock.ts";
import { childOf, ifPresent, isWithin, lstatIfPresent } from "../os/paths.ts";
import { isMarkedFile } from "../os/placeholder_mark.ts";
import { StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import { gitFolderOf } from "./git_files.ts";
import type { Git, IndexEntry } from "./git_index.ts";
import { explainBehind } from "./guard_notes.ts";
import { isVacant } from "./placeholders.ts";

const [RECORD, RECORD_VERSION] = ["marks.json", 1];
const [NO_BLOB, EDITED] = ["", "edited"];

/** Each path starts at the top of the work tree. */
interface Marks {
  /** The files and folders whose entries are marked. */
  paths: string[];
  /** The entries that the user had marked. */
  theirs: string[];
  /** During a checkout, each marked entry's blob when it was last looked at. */
  blobs?: [path: string, blob: string][];
  /** Files that git could not bring up to date, each with the blob that it holds: none, or one unknown if it was edited. */
  behind: [path: string, blob: string][];
}

export interface Checkout {
  /** Entries to leave unmarked. */
  except: readonly string[];
  /** Those with changes that are not committed. */
  edited: readonly string[];
}

export function patternsPath(root: string): string {
  return `${gitFolderOf(root)}/info/sparse-checkout`;
}

export function isBelow(paths: readonly string[], path: string): boolean {
  return paths.some((it) => isWithin(it, path));
}

export class IndexMarks {
  readonly #state: StateFolder;
  #inUse?: Deno.FsFile;
  /** Real paths of marked files that may hold the user's own work. */
  readonly #edited: string[] = [];

  constructor({ home, workspace }: Scope, readonly git: Git) {
    this.#state = new StateFolder(home).folder("sandbox").forWorkspace(workspace);
  }

  get isHeld(): boolean {
    return !!this.#inUse;
  }

  /** The files that lack a change of the index, until the user has restored or committed them. */
  async behind(root: string): Promise<string[]> {
    if (!this.#read()[root]?.behind.length) return [];
    using _turn = await this.#takeTurn();
    const record = this.#read();
    const marks = record[root];
    const paths = marks?.behind.map(([path]) => path) ?? [];
    // While another command has its marks there, git cannot tell.
    const changed = paths.length && !marks.paths.length ? await this.git.changed(root, paths) : undefined;
    if (!changed || paths.every((path) => changed.includes(path))) return paths;
    marks.behind = marks.behind.filter(([path]) => changed.includes(path));
    this.#write(record);
    return marks.behind.map(([path]) => path);
  }

  /**
   * Marks the entries at or below these paths until `release`. It gives the user's own marks, all of them for a
   * checkout, or `undefined` if git cannot read or write the index.
   */
  async add(root: string, paths: readonly string[], checkout?: Checkout): Promise<string[] | undefined> {
    using _turn = await this.#takeTurn();
    this.#inUse ??= this.#open("marks.lock");
    this.#inUse.lockSync(false);
    const record = this.#read();
    const marks = record[root] ??= { paths: [], theirs: [], behind: [] };
    const entries = await this.git.entries(root, checkout ? [] : paths);
    if (!entries) return undefined;
    const found = entries.filter(({ path, skipped }) => skipped && !isBelow(marks.paths, path)).map(({ path }) => path);
    const wanted = entries.filter(({ path, skipped }) =>
      skipped || (isBelow(paths, path) && !checkout?.except.includes(path))
    );
    marks.theirs.push(...found);
    marks.paths = [...new Set([...marks.paths, ...paths, ...found])];
    if (checkout) {
      marks.blobs = [...new Map([...wanted.map(({ path, blob }) => [path, blob] as const), ...marks.blobs ?? []])];
    }
    this.#edited.push(...[...checkout?.edited ?? [], ...marks.theirs].map((path) => childOf(root, path)));
    this.#write(record);
    const unmarked = wanted.filter(({ skipped }) => !skipped).map(({ path }) => path);
    return await this.git.mark(root, unmarked, true) ? marks.theirs : undefined;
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
      if (!exists) delete record[root];
    }
    this.#write(record);
    return notes;
  }

  async #settle(root: string, marks: Marks, isLast: boolean): Promise<string> {
    const entries = await this.git.entries(root, marks.paths);
    const note = entries && marks.blobs ? noteBehind(root, marks, entries, this.#edited) : "";
    if (!isLast) return note;
    const patterns = lstatIfPresent(patternsPath(root));
    if (patterns && isMarkedFile(patterns)) ifPresent(() => Deno.removeSync(patternsPath(root)));
    const ours = entries?.filter(({ path, skipped }) => skipped && !marks.theirs.includes(path));
    if (!ours || !await this.git.mark(root, ours.map(({ path }) => path), false)) {
      return `${note}hanzo: git's index in ${root} could not be written. It overlooks changes to files that the guard ` +
        "covers, until the next guarded command has ended.\n";
    }
    Object.assign(marks, { paths: [], theirs: [], blobs: undefined });
    return note;
  }

  #read(): Record<string, Marks> {
    if (!this.#state.stat(RECORD)) return {};
    return this.#state.readCache<{ roots: Record<string, Marks> }>(RECORD, RECORD_VERSION, { roots: "object" })
      ?.roots ?? {};
  }

  #write(roots: Record<string, Marks>): void {
    for (const [root, { paths, behind }] of Object.entries(roots)) {
      if (!paths.length && !behind.length) delete roots[root];
    }
    if (Object.keys(roots).length) this.#state.writeRecord(RECORD, RECORD_VERSION, { roots });
    else this.#state.remove(RECORD);
  }

  #open(name: string): Deno.FsFile {
    return this.#state.open(name, { write: true, create: true });
  }

  async #takeTurn(): Promise<Deno.FsFile> {
    const turn = this.#open("marking.lock");
    await acquireLock(turn, true);
    return turn;
  }
}

/** Brings the record up to date with the index, and names the files that have newly fallen behind it. */
function noteBehind(root: string, marks: Marks, entries: readonly IndexEntry[], edited: readonly string[]): string {
  const before = new Map(marks.blobs);
  const now = new Map(entries.map(({ path, blob }) => [path, blob]));
  const skipped = entries.filter(({ skipped }) => skipped);
  // An entry that has lost its mark was staged from the file itself.
  const moved = [
    ...skipped.filter(({ path, blob }) => before.get(path) !== blob).map(({ path }) => path),
    ...[...before.keys()].filter((path) => !now.has(path)),
  ];
  const behind = new Map(marks.behind);
  for (const path of moved) {
    const real = childOf(root, path);
    const held = behind.get(path) ??
      (isVacant(real) ? NO_BLOB : edited.includes(real) ? EDITED : before.get(path) ?? EDITED);
    if (held === (now.get(path) ?? NO_BLOB)) behind.delete(path);
    else behind.set(path, held);
  }
  marks.behind = [...behind];
  marks.blobs = skipped.map(({ path, blob }) => [path, blob]);
  const fresh = moved.filter((path) => behind.has(path));
  return explainBehind(root, fresh, fresh.filter((path) => behind.get(path) === EDITED));
}
