// What a command changes in the workspace, as one entry in the journal.
import { messageOf } from "../../base/error.ts";
import { Pace, settlesWithin } from "../../base/sleep.ts";
import { variable } from "../../os/environment.ts";
import { isWithin, realPath } from "../../os/paths.ts";
import type { Difference, Entry as Tree } from "../../os/snapshot/entry.ts";
import type { Services } from "../../base/service.ts";
import type { Scope } from "../../policy/scope.ts";
import { type DiskAction, pathsOf } from "../changes/action.ts";
import { newToken } from "../changes/disk.ts";
import { isSha256 } from "../changes/fingerprint.ts";
import { type Entry, Journal } from "../changes/journal.ts";
import { withJournalLock } from "../changes/locks.ts";
import { rollBack } from "../changes/roll_back.ts";
import { checkpointsKey, type Recorded } from "../context.ts";
import { attribute, type Attributed } from "./attribution.ts";
import { CHECKPOINT_LIMITS } from "./coverage.ts";
import { type PastStep, stepsOf } from "./steps.ts";
import { summaryOf } from "./summary.ts";
import { Tracker, TreeTooLarge } from "./tracker.ts";

const { waitMs, entries, treeBytes } = CHECKPOINT_LIMITS;
const UNCOVERED = "What this command changed cannot be undone";

export class Checkpoint {
  /** The changes that file tools made as part of this command, as a graph's steps do. */
  readonly parts = new Set<number>();
  readonly #ended = Promise.withResolvers<void>();
  #waitLeftMs = waitMs;

  private constructor(
    readonly tracker: Tracker,
    readonly scope: Scope,
    readonly about: Pick<Entry, "tool" | "command">,
    readonly journal: Journal,
    readonly base: { tree: Tree; time: number; lastId: number },
  ) {
    tracker.keepOpenFor(this.#ended.promise);
  }

  /** It never throws. Where there can be no checkpoint it gives what the reply should say, if anything. */
  static async begin(
    runtime: Services,
    scope: Scope,
    about: Pick<Entry, "tool" | "command">,
  ): Promise<Checkpoint | string | undefined> {
    const [time, started] = [Date.now(), performance.now()];
    let tracker: Tracker | undefined;
    const turnOff = (why: string): string => (tracker!.off = true, `Commands here cannot be undone, since ${why}.`);
    try {
      tracker = runtime.service(checkpointsKey(scope), () => new Tracker(scope));
      if (tracker.off) return undefined;
      if (isWithin(scope.workspace, realPath(variable("HOME") || "/nonexistent", "/"))) {
        return turnOff("the workspace holds the whole home folder");
      }
      const journal = Journal.open(scope);
      // Copies of secrets do not belong where confined commands can read and write.
      if (journal.spare) return turnOff(`${scope.home} cannot be written`);
      const lastId = journal.lastId();
      const holding = tracker.hold();
      if (!await settlesWithin(holding, waitMs - (performance.now() - started))) {
        void Promise.allSettled([holding.then((tree) => tracker!.release(tree))]);
        return `${UNCOVERED}, since reading the workspace took over ${waitMs / 1000}s. That goes on for later ones.`;
      }
      const checkpoint = new Checkpoint(tracker, scope, about, journal, { tree: await holding, time, lastId });
      checkpoint.#waitLeftMs -= performance.now() - started;
      return checkpoint;
    } catch (error) {
      return error instanceof TreeTooLarge ? turnOff(TOO_LARGE) : `${UNCOVERED}: ${messageOf(error)}`;
    }
  }

  /** Records what has changed. It never throws, and unless `patient` it leaves slow work to go on by itself. */
  async end({ patient = false } = {}): Promise<Recorded> {
    const recording = this.#record().catch((error): Recorded => {
      this.tracker.off ||= error instanceof TreeTooLarge;
      return { summary: `${UNCOVERED}: ${error instanceof TreeTooLarge ? `${TOO_LARGE}.` : messageOf(error)}` };
    }).finally(() => this.abandon());
    this.tracker.recorded = Promise.allSettled([this.tracker.recorded, recording]).then(() => {});
    if (patient || await settlesWithin(recording, this.#waitLeftMs)) return await recording;
    return { summary: "What this command changed is still being recorded. undo with list will show it." };
  }

  abandon(): void {
    this.tracker.release(this.base.tree);
    this.#ended.resolve();
  }

  async #record(): Promise<Recorded> {
    const { tracker, journal, base } = this;
    const lastId = journal.lastId();
    let tree = await tracker.look();
    if (tree === base.tree && lastId === base.lastId) return {};
    return await withJournalLock(journal, new AbortController().signal, async () => {
      // Another call's change may have been under way during that look.
      if (journal.pending() !== undefined || journal.lastId() !== lastId) {
        await rollBack(journal);
        tree = await tracker.look();
      }
      const since = [...journal.entries(base.lastId)].reverse();
      const isPart = (entry: Entry): boolean => this.#includes(entry);
      const others = since.filter((it) => !isPart(it)).flatMap(({ steps }) => steps);
      const found = attribute(tracker.coverage, [base.tree, tree], others, base.time);
      const id = await this.#write(found, since.filter(isPart).map(({ id }) => id));
      const apart = since.filter((it) => this.parts.has(it.id) && (!id || !isPart(it))).map((it) => String(it.id));
      const summary = summaryOf(found, id, apart, this.scope, tracker.coverage);
      return { id: id ?? (apart.length === 1 ? apart[0] : undefined), summary };
    });
  }

  /** Whether a change was made as part of this command, and the snapshots show all of it. */
  #includes({ id, steps, reverts }: Entry): boolean {
    const isPlain = (step: DiskAction, index: number): boolean =>
      step.kind === "remove"
        ? this.journal.folder.stat(this.journal.slot(id, index))?.isFile === true
        : step.kind !== "put" || isSha256(step.after);
    return this.parts.has(id) && reverts === undefined && steps.every(isPlain) &&
      steps.flatMap(pathsOf).every((path) => this.tracker.coverage.reaches(path));
  }

  /** What turns out to be lost moves to `found.uncovered`, and the entry is written again without it. */
  async #write(found: Attributed, parts: number[]): Promise<string | undefined> {
    const { journal, tracker: { coverage } } = this;
    const early = await stepsOf(found.early);
    const steps = [...early, ...await stepsOf(found.own, found.moves)];
    if (steps.length === 0) return undefined;
    const { id, bytes } = journal.begin();
    try {
      const { size, lost } = await this.#fillSlots(id, steps);
      if (lost.size === 0) {
        const entry: Entry = {
          id,
          time: new Date().toISOString(),
          ...this.about,
          token: newToken(),
          bytes: [bytes, bytes + size],
          steps: steps.map(({ replaces: _replaces, ...step }) => step),
          from_command: true,
          hidden: [...new Set(steps.flatMap(pathsOf))].filter((path) => coverage.ignores(path)),
          parts,
          early: early.length > 0 ? { steps: early.length, after: this.base.lastId } : undefined,
        };
        await journal.recordPast(entry);
        return String(id);
      }
      const isSaved = ({ path }: Difference): boolean => !lost.has(path);
      [found.own, found.early] = [found.own.filter(isSaved), found.early.filter(isSaved)];
      found.uncovered = found.uncovered.concat([...lost]);
    } finally {
      // It takes back nothing, since no step was started, and clears away an entry that is not whole.
      await rollBack(journal);
    }
    return await this.#write(found, parts);
  }

  async #fillSlots(id: number, steps: PastStep[]): Promise<{ size: number; lost: Set<string> }> {
    const { folder } = this.journal;
    const [pace, lost] = [new Pace(), new Set<string>()];
    let size = 0;
    folder.folder(String(id)).create();
    for (const [index, { path, replaces }] of steps.entries()) {
      if (!replaces) continue;
      if (pace.due) await pace.rest();
      const slot = folder.pathOf(this.journal.slot(id, index));
      const bytes = replaces.kind === "file" ? await this.tracker.read(replaces.hash) : undefined;
      if (replaces.kind === "link") Deno.symlinkSync(replaces.hash, slot);
      else if (bytes) Deno.writeFileSync(slot, bytes, { mode: replaces.mode & 0o777 });
      else lost.add(path);
      size += bytes?.length ?? 0;
    }
    return { size, lost };
  }
}

const TOO_LARGE = `the workspace holds over ${entries} files or ${treeBytes / 1024 / 1024} MB outside ignored folders`;
