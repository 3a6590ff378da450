// One command's sandbox, for as long as any process is in it.
import { sleep } from "../base/sleep.ts";
import { listed } from "../base/words.ts";
import { signalProcess } from "../os/child.ts";
import { isWithin, lstatIfPresent, parentOf } from "../os/paths.ts";
import { processIds, readProc } from "../os/proc.ts";
import type { Backend } from "./backend.ts";
import { mountsOf, occupants } from "./occupants.ts";
import type { Plan } from "./plan.ts";
import { type Cover, fitting, lostCovers } from "./covers.ts";
import { unlessClosed } from "./tool_folders.ts";

const TRIES = 5;
/** git leaves a process behind for a moment after each commit. Others get time to clean up. */
const ENDING: { signal?: Deno.Signal; waitMs: number }[] = [
  { waitMs: 100 },
  { signal: "SIGTERM", waitMs: 1000 },
  { signal: "SIGKILL", waitMs: 200 },
];
const POLL_MS = 10;
/** By then bubblewrap has set the sandbox up, and no process that is outside it can come in. */
const SET_UP_MS = 1000;
/** Until then a new secret is taken for the command's own, as in `cp .env.example .env && make`. */
const OWN_SECRETS_MS = 5000;
const MAX_PATHS = 2000;

export interface Project {
  root: string;
  /** Where a new secret is likeliest. */
  folders: readonly string[];
  /** Whether a file at this path below the root must be hidden. */
  isDenied(path: string): boolean;
}

export class Enclosure {
  /** The paths that it covers. */
  readonly #paths: Set<string>;
  /** Those that were removed from outside at some time, which freed their names. */
  readonly freed = new Set<string>();
  /** What to tell the caller. */
  note = "";
  readonly #startedAt = Date.now();
  readonly #identities = new Map<string, string | undefined>();
  /** Those that have changed, and have not been looked for among the mounts. */
  readonly #due = new Set<string>();
  #others = new Set(processIds());
  #lastSeen?: string;
  readonly #hidden: Set<string>;
  /** Whether each process is in here. */
  #census = new Map<string, boolean>();

  /** Make it just before the command starts. The plan needs a marker. */
  constructor(readonly plan: Plan, readonly backend: Backend, readonly project: Project) {
    this.#paths = new Set([...plan.readOnly, ...plan.unreadable]);
    this.#hidden = new Set([...plan.hidden, ...plan.unreadable]);
  }

  /** The folders whose entries matter to it. */
  get folders(): string[] {
    return [...this.project.folders, ...[...this.#paths].map(parentOf)];
  }

  /** Whether it covers a path, which it may from now on. */
  takesIn(path: string): boolean {
    const isNew = !this.#paths.has(path) && this.#paths.size < MAX_PATHS &&
      Date.now() - this.#startedAt > OWN_SECRETS_MS;
    if (isNew && isWithin(this.project.root, path) && this.project.isDenied(path)) {
      for (const set of [this.#paths, this.#hidden]) set.add(path);
    }
    return this.#paths.has(path);
  }

  get isOccupied(): boolean {
    if (this.#lastSeen && this.#holds(this.#lastSeen)) return true;
    const { done, value } = occupants([this.plan.marker!], this.#others).next();
    this.#lastSeen = value;
    return !done;
  }

  /** Whether its processes are all other programs than git. Not so while it has none. */
  get isWithoutGit(): boolean {
    const names = this.#occupants().map((pid) => readProc(`${pid}/comm`));
    return names.length > 0 && !names.some((name) => /^git\b/.test(name));
  }

  /** Notes its processes, so that `pause` need not look for them. */
  takeCensus(): void {
    if (Date.now() - this.#startedAt < SET_UP_MS) return;
    const isIn = (pid: string): boolean => this.#census.get(pid) ?? (!this.#others.has(pid) && this.#holds(pid));
    this.#census = new Map(processIds().map((pid) => [pid, isIn(pid)]));
  }

  /**
   * Stops its processes if one of these paths is a secret of the project, until the result is disposed of.
   * A development server reads a replaced `.env` sooner than it can be covered.
   */
  pause(paths: readonly string[]): Disposable {
    const isDue = paths.some((path) => this.#hidden.has(path) && isWithin(this.project.root, path));
    const pids = isDue ? [...this.#census].filter(([, isIn]) => isIn).map(([pid]) => Number(pid)) : [];
    for (const pid of pids) signalProcess(pid, "SIGSTOP");
    // Children go on first, or a shell would take them for suspended.
    return { [Symbol.dispose]: () => pids.reverse().forEach((pid) => signalProcess(pid, "SIGCONT")) };
  }

  /** Covers again what has been replaced since the last look. If that fails, it ends every process. */
  async repair(): Promise<void> {
    for (const path of this.#paths) if (this.#hasChanged(path)) this.#due.add(path);
    // The sandbox may still be being set up.
    if (!this.#due.size || !this.isOccupied) return;
    const changed = [...this.#due].sort();
    this.#due.clear();
    for (let tries = 0;;) {
      const lost = this.#lost(changed);
      if (!lost) return;
      const [pid, covers] = lost;
      await this.backend.remount!(pid, fitting(covers));
      // It is no failure if the file was replaced once more, or the process has ended.
      const [[, path]] = covers;
      tries = this.#lost([path], [pid]) && !this.#hasChanged(path) ? tries + 1 : 0;
      if (tries < TRIES) continue;
      this.note += `hanzo: ${listed(covers.map(([, path]) => path))} was replaced while a command ran. The sandbox ` +
        "could not cover it again, and has ended the command.\n";
      await this.evict(true);
      return;
    }
  }

  /** Ends every process in it, and gives the names of those that did not end by themselves. */
  async evict(atOnce = false): Promise<string[]> {
    const names = new Set<string>();
    for (const { signal, waitMs } of ENDING.slice(atOnce ? -1 : 0)) {
      for (const pid of signal ? this.#occupants() : []) {
        names.add(readProc(`${pid}/comm`).trim());
        signalProcess(Number(pid), signal!);
      }
      for (const until = Date.now() + waitMs; Date.now() < until; await sleep(POLL_MS)) {
        if (!this.isOccupied) return [...names].filter(Boolean);
      }
    }
    return [...names].filter(Boolean);
  }

  #holds(pid: string): boolean {
    return mountsOf(pid).some(({ point }) => point === this.plan.marker);
  }

  #occupants(): string[] {
    // The number of a process that has ended may go to one in here.
    this.#others = this.#others.intersection(new Set(processIds()));
    return [...occupants([this.plan.marker!], this.#others)].filter((pid) => pid !== undefined);
  }

  /** Each process is looked at, since one may have made itself a copy of the mounts. */
  #lost(paths: readonly string[], pids = this.#occupants()): [pid: string, Cover[]] | undefined {
    for (const pid of pids) {
      const covers = lostCovers(paths, this.#hidden, mountsOf(pid));
      if (covers.length) return [pid, covers];
    }
  }

  #hasChanged(path: string): boolean {
    const info = unlessClosed(() => lstatIfPresent(path));
    const identity = info && `${info.ino} ${info.birthtime?.getTime()} ${info.ctime?.getTime()}`;
    const [isKnown, before] = [this.#identities.has(path), this.#identities.get(path)];
    this.#identities.set(path, identity);
    if (!info) this.freed.add(path);
    // Most commands end before the first look, so none is taken at the start. A ctime comes in whole seconds.
    return !!info && (isKnown ? identity !== before : info.ctime!.getTime() > this.#startedAt - 2000);
  }
}
