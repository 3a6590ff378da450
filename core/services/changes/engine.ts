// Every change to a user's file: lock, recover, plan, journal, apply.
import { messageOf, passedOn, ToolError } from "../../base/error.ts";
import { abortable, Pace } from "../../base/sleep.ts";
import { childOf, parentOf } from "../../os/paths.ts";
import { writeAll } from "../../os/stdio.ts";
import { type ChangeWatcher, checkpointsKey, type ServiceContext } from "../context.ts";
import { Files } from "../files.ts";
import { type DiskAction, isImplied, pathsOf, type PlannedAction } from "./action.ts";
import {
  type Change,
  CHANGE_OBSERVER,
  type Changed,
  type ChangedFile,
  type ChangeObserver,
  type ChangeOptions,
  type ObservedFile,
  type Write,
} from "./change.ts";
import { syntaxNotes } from "../syntax_note.ts";
import { commit, type Losses } from "./commit.ts";
import { describeSteps } from "./diff.ts";
import { draftBeside, isFullDisk, nearestFolder, newToken } from "./disk.ts";
import { isSha256 } from "./fingerprint.ts";
import { type Entry, Journal, JOURNAL_LIMITS } from "./journal.ts";
import { lockFolders, withJournalLock } from "./locks.ts";
import { Plan } from "./plan.ts";
import { checkWrite, type Placement, planChanges, type StagedWrite } from "./plan_changes.ts";
import { planUndo } from "./plan_undo.ts";
import { type Interrupted, rollBack } from "./roll_back.ts";
import { SeenFiles } from "./seen.ts";
import { checkRights } from "./spare_journal.ts";
import { choose, type UndoTarget, withUndoing } from "./undo_choice.ts";

const OBSERVER_MS = 5000;
/** An undo of more steps than this works out no diff, unless it is a preview. */
const DESCRIBED_STEPS = 200;

export interface PastChange {
  id: string;
  time: string;
  tool: string;
  /** The start of the command, if one made the change. */
  command?: string;
  files: ChangedFile[];
  undone: boolean;
  /** The change that this one undid. */
  reverts?: string;
}

export interface Undone extends Changed {
  /** The change that was taken back. */
  reverted: string;
}

type Outcome = Changed & { texts: ObservedFile[] };

export async function change(
  files: Files,
  changes: readonly (Change | StagedWrite | Placement)[],
  { preview = false, automatic, checkSyntax }: ChangeOptions & { automatic?: boolean },
): Promise<Changed> {
  const plan = new Plan(files, preview);
  if (preview) {
    await planChanges(plan, changes);
    return await conclude(files, await carryOut(plan));
  }
  const paths = (await new Pace(files.signal).map(changes, (it) => lockedPaths(plan, it))).flat();
  return await conclude(
    files,
    await exclusively(files, async (journal, interrupted) => {
      using _folders = await lockFolders(paths, files.signal);
      await planChanges(plan, changes);
      const outcome = await carryOut(plan, journal, automatic ? { backward: true } : undefined);
      if (interrupted) outcome.notes.push(interruptedNote(interrupted));
      return outcome;
    }),
    checkSyntax,
  );
}

/** The stream fills a draft before any lock is taken, so a slow download holds up no other change. */
export async function writeStream(
  files: Files,
  target: Pick<Write, "path" | "expectedSha256">,
  chunks: AsyncIterable<Uint8Array>,
): Promise<Changed> {
  const plan = new Plan(files, false);
  const real = await checkWrite(plan, target);
  const token = newToken();
  const draft = draftBeside(childOf(nearestFolder(real), "file"), token);
  return await explainingFullDisk(async () => {
    using _watch = Journal.open(files.scope).watchDraft(token, draft);
    {
      using file = Deno.openSync(draft, { write: true, createNew: true, mode: plan.find(real) ? 0o600 : 0o666 });
      const source = chunks[Symbol.asyncIterator]();
      try {
        for (let next; !(next = await abortable(source.next(), files.signal)).done;) writeAll(file, next.value);
      } finally {
        if (!files.signal.aborted) await source.return?.();
      }
      await file.sync();
    }
    return await change(files, [{ kind: "staged", ...target, draft }], {});
  });
}

/** It goes round the journal, so that it works on a full disk. */
export async function removePermanently(files: Files, path: string): Promise<Changed> {
  const plan = new Plan(files, false);
  await planChanges(plan, [{ kind: "remove", path }]);
  await committing(files, () => Deno.remove(plan.steps[0].path, { recursive: true }));
  return { files: summarize(plan.steps, files), diff: "", notes: [] };
}

export async function undo(files: Files, target: UndoTarget, { preview = false }: ChangeOptions): Promise<Undone> {
  const isBare = target.id === undefined && target.since === undefined;
  const revert = async (journal: Journal, interrupted?: Interrupted): Promise<Outcome & Undone> => {
    const notes = interrupted ? [interruptedNote(interrupted)] : [];
    // That was the last change, so to go on would take back one too many.
    if (interrupted && isBare) return { reverted: String(interrupted.id), files: [], diff: "", notes, texts: [] };
    const { entry, entries, note } = choose(journal, target);
    const paths = entries.flatMap(({ steps }) => steps.flatMap(pathsOf));
    using _folders = await lockFolders(preview ? [] : paths, files.signal);
    const from_command = entries.some((it) => it.from_command) || undefined;
    const hidden = from_command && [...new Set(entries.flatMap((it) => it.hidden ?? []))];
    const isShown = shownBy(files, hidden);
    const plan = new Plan(from_command ? withoutDenials(files) : files, preview);
    await planUndo(plan, journal, entries, files, isShown).catch((error) => {
      throw note && error instanceof ToolError ? passedOn(error, `${error.message} ${note}`) : error;
    });
    const isStretch = target.since !== undefined;
    const outcome = await carryOut(plan, preview ? undefined : journal, {
      reverts: entry.id,
      reverts_all: isStretch ? entries.map(({ id }) => id) : undefined,
      backward: isStretch || !entry.backward,
      from_command,
      hidden,
    }, from_command && isShown);
    const damaged = isBare ? journal.damagedAfter(entry.id) : [];
    notes.push(
      ...damaged.map((it) => `The record of change ${it} is damaged, so it was passed over.`),
      ...note ? [note] : [],
    );
    return { ...outcome, notes: [...outcome.notes, ...notes], reverted: String(entry.id) };
  };
  if (!preview) files.requireWritable("The workspace");
  await recorded(files, preview);
  const outcome = preview ? await revert(Journal.open(files.scope)) : await exclusively(files, revert);
  return { ...await conclude(files, outcome), reverted: outcome.reverted };
}

/**
 * A large command's entry may follow its reply, and nothing may be chosen or listed without it. A change waits for that
 * of another process under the lock, which a `reader` does not otherwise take.
 */
async function recorded(files: Files, reader: boolean): Promise<void> {
  const watcher = files.context?.runtime.runningService<ChangeWatcher>(checkpointsKey(files.scope));
  if (watcher) await abortable(watcher.recorded, files.signal);
  const journal = reader ? Journal.open(files.scope) : undefined;
  if (journal?.pending() !== undefined) await withJournalLock(journal, files.signal, () => Promise.resolve());
}

/** What a command changed is put back even where file tools are denied, as in `.env`. */
function withoutDenials({ scope, signal, context }: Files): Files {
  return new Files({ ...scope, permissions: scope.permissions.withoutDenials() }, signal, context);
}

function shownBy({ scope }: Files, hidden?: string[]): (path: string) => boolean {
  const ignored = new Set(hidden);
  return (path) => !ignored.has(path) && !scope.permissions.isDenied(path);
}

export function pathsToUndo(files: Files, target: UndoTarget): string[] {
  const journal = Journal.open(files.scope);
  const named = target.id ?? target.since;
  // What comes next is known only once a change that is under way, or being recorded, has ended or been taken back.
  if (named === undefined ? journal.pending() !== undefined : named > journal.lastId()) return [files.scope.workspace];
  const paths = choose(journal, target).entries.flatMap(({ steps, from_command, hidden }) => {
    const paths = steps.filter((step) => !isImplied(step)).flatMap(pathsOf);
    // The plan checks each of them anyway, without holding up other calls.
    if (from_command && paths.length > DESCRIBED_STEPS) return [files.scope.workspace];
    // The folders of a command's paths may since have become links or files.
    const isOpen = (path: string): boolean => files.scope.permissions.isPathAllowed(parentOf(path));
    return from_command ? paths.filter(shownBy(files, hidden)).filter(isOpen) : paths;
  });
  return paths.length > 0 ? [...new Set(paths)] : [files.scope.workspace];
}

/** Newest first. A file tool's change that touches a path which is now denied is left out, and so is that path of a command's. */
export async function history(files: Files): Promise<PastChange[]> {
  await recorded(files, true);
  return [...withUndoing(Journal.open(files.scope))].flatMap(([entry, by]) => {
    const { id, time, tool, command, steps, reverts, hidden, from_command } = entry;
    const isShown = shownBy(files, hidden);
    const shown = steps.filter((step) => pathsOf(step).every(isShown));
    if (shown.length < steps.length && !from_command) return [];
    const changed = summarize(shown, files);
    return {
      id: String(id),
      time,
      tool,
      command,
      files: changed,
      undone: by !== undefined,
      reverts: reverts?.toString(),
    };
  });
}

/** Waits for a change that is under way, or takes back one that was killed. */
export async function settle(files: Files): Promise<void> {
  await exclusively(files, () => Promise.resolve());
}

function exclusively<T>(
  files: Files,
  work: (journal: Journal, interrupted?: Interrupted) => Promise<T>,
  open = () => Journal.open(files.scope),
): Promise<T> {
  return explainingFullDisk(() => {
    const journal = open();
    return withJournalLock(journal, files.signal, async () => {
      const id = journal.spare ? journal.pending() : undefined;
      const untrusted = id === undefined ? undefined : journal.read(id);
      if (untrusted) checkRights(journal.folder.pathOf(String(id)), untrusted, files);
      journal.removeOrphanedDrafts();
      return await work(journal, await rollBack(journal));
    });
  });
}

async function explainingFullDisk<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!isFullDisk(error)) throw error;
    const remedy = "Nothing was changed. Free some space, in the workspace or in hanzo's own folder.";
    throw new ToolError("filesystem_error", `${messageOf(error)}. ${remedy}`, { cause: error });
  }
}

function lockedPaths(plan: Plan, change: Change | StagedWrite | Placement): string[] {
  if (change.kind === "move") return [plan.entry(change.path), plan.entry(change.destination)];
  if (change.kind === "prune") return [];
  if (change.kind === "copy") return [plan.target(change.destination)];
  return [change.kind === "remove" || change.kind === "place" ? plan.entry(change.path) : plan.target(change.path)];
}

/** Without a journal it only describes the plan. */
async function carryOut(
  { files, steps: planned }: Plan,
  journal?: Journal,
  undoing?: Pick<Entry, "reverts" | "reverts_all" | "backward" | "from_command" | "hidden">,
  isShown?: (path: string) => boolean,
): Promise<Outcome> {
  const steps = planned.filter((step) => !isIdle(step));
  // Nobody reads the diff of a restore, which may hold thousands of files.
  const isRestore = undoing !== undefined && undoing.reverts === undefined;
  const isLong = undoing && journal && steps.length > DESCRIBED_STEPS;
  const shown = isShown ? planned.filter((step) => pathsOf(step).every(isShown)) : planned;
  const { diff, texts, notes } = await describeSteps(
    isRestore || isLong ? [] : shown.filter((it) => !isIdle(it)),
    files,
  );
  const unshown = new Set(planned.flatMap(pathsOf).filter((path) => isShown?.(path) === false)).size;
  if (unshown > 0) notes.push(`Not shown: ${unshown} ignored or denied ${unshown === 1 ? "file" : "files"}.`);
  const outcome: Outcome = { files: summarize(shown, files), diff, notes, texts: journal ? texts : [] };
  if (!journal || (steps.length === 0 && !undoing)) return outcome;
  const about = { tool: files.context?.call.tool.name ?? "write", ...undoing };
  const losses: Losses = new Map();
  const commitTo = (journal: Journal): Promise<Entry> => commit(journal, steps, about, files.signal, losses);
  const seen = SeenFiles.running(files.context?.runtime);
  const stillSeen = steps.filter((step) => step.kind === "put").filter((it) => seen?.wasSeenAs(it.path)(it.before));
  const entry = await committing(
    files,
    () => commitTo(journal).catch((error) => commitUnrecorded(files, journal, commitTo, error)),
  );
  outcome.notes.push(...lossNotes(losses, files));
  for (const { path, after } of stillSeen) seen!.set(path, after);
  if (!entry) {
    outcome.notes.push(`${files.scope.home} is full, so this change is not in the journal and cannot be undone.`);
    return outcome;
  }
  files.context?.call.checkpoint?.parts?.add(entry.id);
  files.context?.runtime.runningService<ChangeWatcher>(checkpointsKey(files.scope))?.noticeChange();
  if (entry.bytes[1] - entry.bytes[0] > JOURNAL_LIMITS.bytes) {
    outcome.notes.push("This change is larger than the journal, so it can be undone only until the next one.");
  }
  try {
    await journal.prune(entry);
  } catch (error) {
    outcome.notes.push(`The change was made, but the journal could not be pruned: ${messageOf(error)}`);
  }
  return { ...outcome, id: String(entry.id) };
}

/** When hanzo's home is what is full, a journal elsewhere still makes the change all or nothing. */
async function commitUnrecorded(
  files: Files,
  full: Journal,
  commitTo: (journal: Journal) => Promise<Entry>,
  error: unknown,
): Promise<undefined> {
  const deviceOf = (path: string): number => Deno.statSync(path).dev;
  const isApart = (path: string): boolean => deviceOf(path) !== deviceOf(full.folder.path);
  if (!isFullDisk(error) || full.spare || full.pending() !== undefined || !isApart(files.scope.workspace)) throw error;
  const spare = Journal.open(files.scope, { spareOnly: true });
  if (!isApart(spare.folder.path)) throw error;
  await exclusively(files, async () => spare.forget((await commitTo(spare)).id), () => spare);
}

function lossNotes(losses: Losses, files: Files): string[] {
  return [...losses].filter(([, lost]) => lost.length > 0)
    .map(([path, lost]) => `${files.display(path)} could not keep ${lost.join(", ")}.`);
}

function committing<T>({ context }: Files, change: () => Promise<T>): Promise<T> {
  return context ? context.call.deadline.commits.make(change) : change();
}

function isIdle(step: DiskAction): boolean {
  return step.kind === "put" && step.before === step.after && (step.mode ?? step.previous_mode) === step.previous_mode;
}

function summarize(steps: readonly PlannedAction[], files: Files): ChangedFile[] {
  return steps.flatMap((step): ChangedFile[] => {
    const path = files.display(step.path);
    if (isImplied(step)) return [];
    if (step.kind === "rmdir" || step.kind === "remove") return [{ path, operation: "removed" }];
    if (step.kind === "move") return [{ path, operation: "moved", destination: files.display(step.destination) }];
    if (step.kind === "chmod") return [{ path, operation: "overwritten" }];
    if (step.kind !== "put" || !isSha256(step.after)) return [{ path, operation: "created" }];
    const operation = step.before === null ? "created" : isIdle(step) ? "unchanged" : "overwritten";
    return [{ path, operation, sha256: step.after, previous_sha256: step.before, bytes_written: step.size }];
  });
}

function interruptedNote({ entry, setAside }: Interrupted): string {
  const what = entry ? `The ${entry.tool} of ${entry.time}` : "An earlier change";
  if (!setAside) return `${what} was cut short, and has been taken back.`;
  return `${what} was cut short, and not all of it could be taken back. What it replaced is kept in ${setAside}.`;
}

async function conclude(
  { context }: Files,
  { texts, id, files, diff, notes }: Outcome,
  checkSyntax = false,
): Promise<Changed> {
  if (context && checkSyntax) notes.push(...await syntaxNotes(context, texts));
  const note = context && texts.length > 0 ? await tellObserver(context, texts) : undefined;
  return { id, files, diff, notes: note ? [...notes, note] : notes };
}

/** The change is made by now, so neither the observer nor the deadline may turn it into a failure. */
async function tellObserver(context: ServiceContext, texts: ObservedFile[]): Promise<string | undefined> {
  const observer = context.runtime.runningService<ChangeObserver>(CHANGE_OBSERVER);
  if (!observer) return undefined;
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(OBSERVER_MS)]);
  try {
    return await context.call.deadline.paused(() =>
      abortable(observer.changed(context.with({ signal }), texts), signal)
    );
  } catch (error) {
    return `The change was made, but not checked: ${messageOf(error)}`;
  }
}
