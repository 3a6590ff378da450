import { ToolError } from "../../base/error.ts";
import { variable } from "../../os/environment.ts";
import { ifPresent, lstatIfPresent, parentOf } from "../../os/paths.ts";
import { StateFolder } from "../../os/state.ts";
import type { Scope } from "../../policy/scope.ts";
import { journalFolder } from "../files.ts";
import { type DiskAction, pathsOf } from "./action.ts";
import { discard, discardTree, draftBeside, flush, hasCode, isFullDisk } from "./disk.ts";
import { checkEntry, refuseLinks } from "./spare_journal.ts";

export const JOURNAL_LIMITS = { bytes: 512 * 1024 * 1024, changes: 500, days: 14 };
const VERSION = 1;
const RECORD = "change.json";
const PENDING = "pending";
const SET_ASIDE = "set-aside";

export interface Entry {
  id: number;
  time: string;
  tool: string;
  steps: DiskAction[];
  /** Names this change's drafts. */
  token: string;
  /** The running total of saved bytes before and after it, so that pruning reads only the two ends. */
  bytes: [number, number];
  /** The change that this one reverted. */
  reverts?: number;
  /** It took work back, so an `undo` without an id passes over it. */
  backward?: boolean;
  /** Every change that it reverted, if it took back a stretch. */
  reverts_all?: number[];
  /** The start of the command whose changes these are. An `undo` without an id passes over it. */
  command?: string;
  /** It is a command's, or undoes one, so it may hold denied paths. */
  from_command?: boolean;
  /** The ignored paths in it. Like denied ones, they are never shown. */
  hidden?: string[];
  /** The changes by file tools that were a part of this command, and that its steps include. */
  parts?: number[];
  /** This many of its first steps came before the changes that follow `after`, which were made while it ran. */
  early?: { steps: number; after: number };
}

/** One workspace's changes: a numbered folder each, with a record and what the change replaced. */
export class Journal {
  /** `spare`: it lies in the temporary folder, where confined commands can write too. */
  private constructor(readonly folder: StateFolder, readonly spare: boolean) {}

  /** It is kept in the temporary folder when hanzo's own cannot be written, as inside a sandbox. */
  static open({ home, workspace }: Scope, { spareOnly = false } = {}): Journal {
    // hanzo's sandbox guards the first of these, so a hanzo inside it needs the second.
    const spares = ["hanzo", "hanzo-confined"].map((name) => `${variable("TMPDIR") || "/tmp"}/${name}-${Deno.uid()}`);
    let cause: unknown;
    for (const place of spareOnly ? spares : [home, ...spares]) {
      try {
        if (place === home || isOwnFolder(place)) return Journal.#openIn(place, workspace, place !== home);
      } catch (error) {
        if (!hasCode(error, "EACCES", "EPERM", "EROFS", "ENOTDIR", "ENOENT", "EEXIST") && !isFullDisk(error)) {
          throw error;
        }
        cause ??= error;
      }
    }
    const problem = `The undo journal can be written neither in ${home} nor in the temporary folder.`;
    throw new ToolError("filesystem_error", `${problem} Set HANZO_HOME or TMPDIR to a writable folder.`, { cause });
  }

  static #openIn(home: string, workspace: string, spare: boolean): Journal {
    const journal = new Journal(journalFolder(home, workspace), spare);
    if (spare) {
      refuseLinks(parentOf(journal.folder.path));
      refuseLinks(journal.folder.path, (name) => name === PENDING);
    }
    if (!journal.folder.stat("lock")) removeAbandoned(new StateFolder(parentOf(journal.folder.path)));
    journal.openLock().close();
    return journal;
  }

  openLock(): Deno.FsFile {
    return this.folder.open("lock", { write: true, create: true });
  }

  /** Oldest first. */
  ids(): number[] {
    return this.folder.list().filter((name) => /^\d+$/.test(name)).map(Number).sort((a, b) => a - b);
  }

  /** The newest change that is no longer under way, or 0. */
  lastId(): number {
    const pending = this.pending();
    return this.ids().findLast((id) => id !== pending) ?? 0;
  }

  /** `undefined` if the record is missing or damaged. One of a newer version is an error. */
  read(id: number): Entry | undefined {
    let entry: Entry | undefined;
    try {
      entry = this.folder.readRecord<Entry>(`${id}/${RECORD}`, VERSION);
    } catch (error) {
      if (!hasCode(error, "damaged_state", "EISDIR")) throw error;
    }
    if (!entry || !isWellFormed(entry)) return undefined;
    if (this.spare) checkEntry(this.folder.pathOf(String(id)), id, entry);
    return entry.id === id ? entry : undefined;
  }

  /** The changes that are complete and within the age limit, newest first, down to but without `after`. */
  *entries(after = 0): Generator<Entry> {
    const pending = this.pending();
    for (const id of this.ids().filter((id) => id > after).reverse()) {
      const entry = id === pending || this.isSetAside(id) ? undefined : this.read(id);
      if (entry && !isExpired(new Date(entry.time))) yield entry;
    }
  }

  /** The changes after this one whose records cannot be read. */
  damagedAfter(id: number): number[] {
    return this.ids().filter((it) => it > id && this.folder.stat(`${it}/${RECORD}`) && !this.read(it));
  }

  /** Keeps what a change replaced, though the change itself can be neither finished nor undone. */
  setAside(id: number): void {
    this.folder.open(`${id}/${SET_ASIDE}`, { write: true, create: true }).close();
  }

  isSetAside(id: number): boolean {
    return lstatIfPresent(this.folder.pathOf(`${id}/${SET_ASIDE}`)) !== undefined;
  }

  /** Where a step keeps what it replaced, relative to the journal. */
  slot(id: number, step: number): string {
    return `${id}/${step}`;
  }

  /** The change that is under way, or that a crash cut short. */
  pending(): number | undefined {
    const marker = this.folder.pathOf(PENDING);
    const info = lstatIfPresent(marker);
    if (!info) return undefined;
    // A backup program may have left a folder or a file in the link's place.
    const id = info.isSymlink ? ifPresent(() => Deno.readLinkSync(marker)) : "";
    return id === undefined ? undefined : /^\d+$/.test(id) ? Number(id) : 0;
  }

  /** Marks a new change as under way. `record` must follow before anything else is touched. */
  begin(): { id: number; bytes: number } {
    const ids = this.ids();
    const last = ids.at(-1) ?? 0;
    const bytes = ids.reverse().values().map((id) => this.read(id)).find(Boolean)?.bytes[1] ?? 0;
    Deno.symlinkSync(String(last + 1), this.folder.pathOf(PENDING));
    return { id: last + 1, bytes };
  }

  async record(entry: Entry): Promise<void> {
    this.folder.writeRecord(`${entry.id}/${RECORD}`, VERSION, entry);
    await flush(this.folder.path);
  }

  /** Ends a change that `begin` marked, and whose steps someone else had taken by then. */
  async recordPast(entry: Entry): Promise<void> {
    this.folder.writeRecord(`${entry.id}/${RECORD}`, VERSION, entry);
    Deno.removeSync(this.folder.pathOf(PENDING));
    await this.prune(entry);
  }

  /** How many steps have been started. It is kept as a file's length, which can change on a full disk. */
  progress(id: number): number {
    return this.folder.stat(`${id}/progress`)?.size ?? 0;
  }

  setProgress(id: number, steps: number): void {
    using file = this.folder.open(`${id}/progress`, { write: true, create: true });
    file.truncateSync(steps);
  }

  async finish(): Promise<void> {
    Deno.removeSync(this.folder.pathOf(PENDING), { recursive: true });
    await flush(this.folder.path);
  }

  /** The record goes first, so that half a folder is never taken for a change. */
  async forget(id: number): Promise<void> {
    discard(this.folder.pathOf(`${id}/${RECORD}`));
    await discardTree(this.folder.pathOf(String(id)));
  }

  /** Drops the oldest changes until the limits hold. The newest always stays. */
  async prune(newest: Entry): Promise<void> {
    const ids = this.ids();
    for (const [index, id] of ids.slice(0, -1).entries()) {
      const entry = this.read(id);
      if (!entry && this.isSetAside(id) && !isExpired(this.folder.stat(String(id))?.mtime)) continue;
      const fits = entry && ids.length - index <= JOURNAL_LIMITS.changes && !isExpired(new Date(entry.time)) &&
        newest.bytes[1] - entry.bytes[0] <= JOURNAL_LIMITS.bytes;
      if (fits) return;
      await this.forget(id);
    }
  }

  /** Notes a draft that is filled outside the lock. If this process dies, the next change removes it. */
  watchDraft(token: string, draft: string): Disposable {
    let marker: Deno.FsFile | undefined;
    try {
      marker = this.folder.folder("drafts").open(token, { write: true, createNew: true });
      marker.lockSync(true);
      marker.writeSync(new TextEncoder().encode(draft));
    } catch (error) {
      if (!isFullDisk(error)) throw error;
    }
    return {
      [Symbol.dispose]: () => {
        discard(draft);
        this.folder.remove(`drafts/${token}`);
        marker?.close();
      },
    };
  }

  removeOrphanedDrafts(): void {
    const drafts = this.folder.folder("drafts");
    for (const token of drafts.list()) {
      using marker = ifPresent(() => drafts.open(token, { write: true }));
      // An empty marker is one that its owner has not locked yet.
      if (!marker?.statSync().size || !marker.tryLockSync(true)) continue;
      const draft = new TextDecoder().decode(drafts.read(token));
      if (draft === draftBeside(draft, token)) discard(draft);
      drafts.remove(token);
    }
  }
}

function isWellFormed({ steps, bytes, time, token }: Entry): boolean {
  const isPath = (path: unknown): boolean => typeof path === "string" && path.startsWith("/");
  return typeof time === "string" && typeof token === "string" && Number.isFinite(bytes?.[1]) &&
    Array.isArray(steps) && steps.every((step) => step && pathsOf(step).every(isPath));
}

/** Makes it if need be. In a shared folder, another user may have taken the name. */
function isOwnFolder(path: string): boolean {
  const { uid, mode, isDirectory } = Deno.lstatSync(new StateFolder(path).create().path);
  return isDirectory && uid === Deno.uid() && !(mode! & 0o022);
}

function isExpired(time: Date | null | undefined): boolean {
  return Date.now() - Number(time ?? Date.now()) > JOURNAL_LIMITS.days * 86_400_000;
}

/** A workspace that is never changed again would otherwise keep its journal for ever. */
function removeAbandoned(all: StateFolder): void {
  for (const name of all.list()) {
    if (isExpired(all.stat(name)?.mtime) && !lstatIfPresent(all.pathOf(`${name}/${PENDING}`))) {
      discard(all.pathOf(name));
    }
  }
}
