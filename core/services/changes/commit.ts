import { messageOf, ToolError } from "../../base/error.ts";
import { Pace } from "../../base/sleep.ts";
import { attributesOfContent, copyAttributes } from "../../os/attributes.ts";
import { adoptFlags } from "../../os/file_flags.ts";
import { lstatIfPresent, parentOf } from "../../os/paths.ts";
import { type DiskAction, lineage, pathsOf, type PlannedAction, type Put } from "./action.ts";
import { sha256 } from "./fingerprint.ts";
import type { Entry, Journal } from "./journal.ts";
import { rollBack, scratchOf } from "./roll_back.ts";
import * as disk from "./disk.ts";

type PlannedPut = PlannedAction & Put;

interface Prepared {
  draft: string;
  /** The file that it replaces, as it was before the copy was saved. */
  replaces?: Deno.FileInfo;
  inPlace?: boolean;
}

/** By path, what a file had and no longer has, such as an extended attribute. */
export type Losses = Map<string, string[]>;

/** Carries out the steps, all or none. The caller holds the locks. */
export async function commit(
  journal: Journal,
  steps: readonly PlannedAction[],
  about: Omit<Entry, "id" | "time" | "token" | "bytes" | "steps">,
  signal: AbortSignal,
  losses: Losses = new Map(),
): Promise<Entry> {
  const { id, bytes } = journal.begin();
  const saved = steps.reduce((sum, step) => sum + (step.saved ?? 0), 0);
  const time = new Date().toISOString();
  const entry: Entry = {
    id,
    time,
    ...about,
    token: disk.newToken(),
    bytes: [bytes, bytes + saved],
    steps: steps.map(recorded),
  };
  try {
    await journal.record(entry);
    await new Commit(journal, entry, signal, losses).run(steps);
  } catch (error) {
    await rollBack(journal, { strict: true }).catch((second) => {
      const causes = `${messageOf(error)} Taking the change back failed too: ${messageOf(second)}`;
      throw new ToolError("filesystem_error", `${causes} The next change, or undo, tries again.`, { cause: second });
    });
    throw error;
  }
  await journal.finish();
  // Not sooner: these tell recovery which files to restore in place, so that their hard links hold.
  await new Pace().map(
    steps,
    ({ kind }, index) => kind === "put" && disk.discard(scratchOf(journal, entry, index).incoming),
  );
  return entry;
}

function recorded(
  { content: _c, encoding: _e, previous: _p, staged: _d, size: _s, saved: _j, ...step }: PlannedAction,
): DiskAction {
  return step;
}

class Commit {
  /** The steps that have written a file in place, by its inode. */
  readonly #overwritten = new Map<string, PlannedPut>();

  constructor(
    readonly journal: Journal,
    readonly entry: Entry,
    readonly signal: AbortSignal,
    readonly losses: Losses,
  ) {}

  async run(steps: readonly PlannedAction[]): Promise<void> {
    // The slow part, which is also what a full disk stops, comes before any file is touched.
    const pace = new Pace(this.signal);
    const ready = new Map<number, Prepared>();
    const earlier = new Set<string>();
    for (const [index, step] of steps.entries()) {
      if (pace.due) await pace.rest();
      const independent = !lineage(step.path).some((path) => earlier.has(path));
      if (step.kind === "put" && independent) ready.set(index, await this.#prepare(step, index));
      for (const path of pathsOf(step)) earlier.add(path);
    }
    for (const [index, step] of steps.entries()) {
      this.signal.throwIfAborted();
      if (pace.due) await pace.rest();
      const prepared = step.kind === "put" ? ready.get(index) ?? await this.#prepare(step, index) : undefined;
      this.journal.setProgress(this.entry.id, index + 1);
      if (step.kind === "put") await this.#install(step, index, prepared!);
      else await this.#apply(step, index, steps[index - 1]);
    }
    await disk.flushAll([this.journal.folder.pathOf(String(this.entry.id)), ...[...earlier].map(parentOf)]);
  }

  async #apply(step: Exclude<DiskAction, Put>, index: number, before?: DiskAction): Promise<void> {
    const { saved, token, crossing } = scratchOf(this.journal, this.entry, index);
    const copied = (): void => Deno.writeTextFileSync(crossing, "");
    if (step.kind === "mkdir") return disk.makeFolder(step.path, step.mode);
    if (step.kind === "chmod") return disk.setMode(step.path, step.mode);
    if (step.kind === "rmdir") return Deno.removeSync(step.path);
    if (step.kind === "remove") {
      if (!step.replaced) await disk.relocate(step.path, saved, token, copied);
      else if (!disk.tryLink(step.path, saved)) await disk.copyMissing(step.path, saved);
      return;
    }
    const [from, to] = step.kind === "move"
      ? [step.path, step.destination]
      : [this.journal.folder.pathOf(step.from), step.path];
    const [source, obstacle] = [Deno.lstatSync(from), lstatIfPresent(to)];
    const same = obstacle?.ino === source.ino && obstacle.dev === source.dev;
    const replacing = before?.kind === "remove" && before.replaced;
    if (obstacle && !same && !replacing) throw stale(to);
    // Renaming one hard link onto another of the same file does nothing.
    if (same && replacing) Deno.removeSync(to);
    this.losses.set(to, await disk.relocate(from, to, token, copied));
  }

  async #prepare(step: PlannedPut, index: number): Promise<Prepared> {
    const { saved, draft, incoming } = scratchOf(this.journal, this.entry, index);
    if (step.before === null) {
      const made = await this.#stage(step, draft, 0o666);
      if (step.mode !== undefined) disk.setMode(made, step.mode);
      return { draft: made };
    }
    const replaces = lstatIfPresent(step.path);
    if (!replaces?.isFile) throw stale(step.path);
    requireWritable(step.path);
    await disk.copyMissing(step.path, saved, this.signal);
    if (await sha256(saved, this.signal) !== step.before) throw stale(step.path);
    this.losses.set(step.path, attributesOfContent(step.path));
    const sibling = replaces.nlink === 1 ? await this.#stageAs(step, draft, replaces) : undefined;
    if (sibling) return { draft: sibling, replaces };
    disk.discard(draft);
    await disk.materialize(step.content!, incoming, 0o600, this.signal);
    return { draft: incoming, replaces, inPlace: true };
  }

  async #stage(step: PlannedPut, draft: string, mode: number): Promise<string> {
    if (step.staged) return step.content as string;
    const lost = await disk.materialize(step.content!, draft, mode, this.signal);
    if (step.before === null) this.losses.set(step.path, lost);
    return draft;
  }

  /** A draft with the file's owner, attributes, flags and mode, or `undefined` if it cannot be made or given those. */
  async #stageAs(step: PlannedPut, name: string, original: Deno.FileInfo): Promise<string | undefined> {
    let draft: string;
    try {
      draft = await this.#stage(step, name, 0o600);
    } catch (error) {
      if (disk.hasCode(error, "EACCES", "EROFS")) return undefined;
      throw error;
    }
    if (!disk.adoptOwner(draft, original) || copyAttributes(step.path, draft).length > 0) return undefined;
    if (!adoptFlags(step.path, draft)) return undefined;
    // A copy comes with its source's time, and `make` must see the file as new.
    if (typeof step.content === "string") Deno.utimeSync(draft, new Date(), new Date());
    disk.setMode(draft, step.mode ?? original.mode!);
    return draft;
  }

  async #install(step: PlannedPut, index: number, { draft, replaces, inPlace }: Prepared): Promise<void> {
    if (!replaces) return disk.claimName(draft, step.path);
    const inode = `${replaces.dev}:${replaces.ino}`;
    const twin = this.#overwritten.get(inode);
    if (twin && twin.after !== step.before) return joinTwin(step, twin);
    if (statKey(lstatIfPresent(step.path)) !== statKey(replaces)) throw stale(step.path);
    const { incoming } = scratchOf(this.journal, this.entry, index);
    if (!inPlace) {
      try {
        return Deno.renameSync(draft, step.path);
      } catch (error) {
        // The file is a mount point, as when Docker binds a single file.
        if (!disk.hasCode(error, "EBUSY", "EXDEV")) throw error;
        await disk.relocate(draft, incoming, this.entry.token);
      }
    }
    await disk.flush(`${parentOf(incoming)}/progress`);
    await disk.flush(parentOf(incoming));
    await disk.overwriteInPlace(incoming, step.path);
    this.#overwritten.set(inode, step);
    if (step.mode !== undefined) disk.setMode(step.path, step.mode);
    else if (Deno.lstatSync(step.path).mode !== replaces.mode) this.losses.get(step.path)!.push("its set-ID bits");
  }
}

/** An earlier step has written this file under another name. */
function joinTwin(step: PlannedPut, twin: PlannedPut): void {
  if (step.after !== twin.after) {
    const cause = `${twin.path} and ${step.path} are hard links to one file, which cannot get two contents.`;
    throw new ToolError("invalid_input", `${cause} Nothing was written. Change only one of them.`);
  }
  if (step.mode !== undefined) disk.setMode(step.path, step.mode);
}

/** A rename would get round a file's own permissions. */
function requireWritable(path: string): void {
  try {
    Deno.openSync(path, { write: true }).close();
  } catch (error) {
    if (disk.hasCode(error, "ETXTBSY")) return;
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
    const remedy = /os error 1\)/.test(error.message) ? "Clear its immutable or append-only flag" : "Make it writable";
    throw new ToolError("filesystem_error", `${path} is read-only. ${remedy} first.`, { cause: error });
  }
}

function statKey(info?: Deno.FileInfo): string {
  return [info?.ino, info?.size, info?.mtime?.getTime(), info?.ctime?.getTime()].join();
}

function stale(path: string): ToolError {
  return new ToolError(
    "stale_file",
    `Something else changed ${path} at the same moment. Nothing was written. Try again.`,
  );
}
