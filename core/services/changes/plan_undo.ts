import { ToolError } from "../../base/error.ts";
import { Pace } from "../../base/sleep.ts";
import { lstatIfPresent, parentOf } from "../../os/paths.ts";
import type { Files } from "../files.ts";
import { type DiskAction, isImplied, lineage, pathsOf } from "./action.ts";
import { fingerprint, hasFingerprint } from "./fingerprint.ts";
import type { Entry, Journal } from "./journal.ts";
import type { Found, Plan } from "./plan.ts";
import { planPut } from "./plan_changes.ts";

/**
 * Plans the opposite of each step, last first. It refuses if anything is no longer as the changes left it.
 * `files` has the caller's own rights, which for a command's change the plan's go beyond.
 */
export async function planUndo(
  plan: Plan,
  journal: Journal,
  entries: readonly Entry[],
  files: Files,
  isShown: (path: string) => boolean,
): Promise<void> {
  const steps = entries.flatMap((entry) => {
    const undo = new UndoPlanner(plan, journal, entry.id, isShown);
    const { steps: early = 0, after = 0 } = entry.early ?? {};
    return entry.steps.map((step, index) => ({
      undo,
      entry,
      step,
      index,
      turn: index < early ? after + 0.5 : entry.id,
    }));
  });
  const pace = new Pace(files.signal);
  for (const { undo, entry, step, index } of steps.sort((a, b) => a.turn - b.turn).reverse()) {
    if (pace.due) await pace.rest();
    if (!entry.from_command && files !== plan.files && !isImplied(step)) {
      for (const path of pathsOf(step)) files.resolveEntry(path, plan.preview ? "read" : "write");
    }
    await undo.reverse(step, index);
  }
  plan.dropUnsureFingerprints();
}

class UndoPlanner {
  constructor(
    readonly plan: Plan,
    readonly journal: Journal,
    readonly id: number,
    readonly isShown: (path: string) => boolean,
  ) {}

  async reverse(step: DiskAction, index: number): Promise<void> {
    const { plan } = this;
    const { path } = step;
    if (step.kind === "mkdir" && step.implied && !plan.files.scope.permissions.isPathAllowed(path)) return;
    for (const touched of pathsOf(step)) this.#check(touched);
    if (step.kind === "mkdir") return this.#removeFolder(path, step.implied);
    if (step.kind === "rmdir") {
      if ((plan.find(path)?.kind ?? "folder") !== "folder") throw this.#stale(path);
      return plan.addFolder(path, true, step.mode);
    }
    if (step.kind === "remove") return await this.#restore(path, index, step.before);
    if (step.kind === "chmod") return this.#setMode(step);
    if (step.kind === "move") {
      const found = await this.#unchanged(step.destination, step.after);
      await plan.checkTree(found, [path, step.destination]);
      this.#makeRoom(path);
      plan.steps.push({ kind: "move", path: step.destination, destination: path, after: step.after });
      return;
    }
    const found = await this.#unchanged(path, step.after);
    if (step.kind === "restore" || step.before === null) {
      plan.steps.push({ kind: "remove", path, previous: found.content, saved: await plan.checkTree(found, [path]) });
      return;
    }
    const saved = this.#saved(path, index);
    if (!await hasFingerprint(saved, step.before)) throw new ToolError("damaged_state", `${saved} is damaged.`);
    await planPut(plan, path, saved, { mode: step.mode === undefined ? undefined : step.previous_mode });
  }

  /** A path must still be allowed, and must not have come to lead through a link. */
  #check(path: string): void {
    const { plan } = this;
    const link = plan.linkTo(parentOf(path));
    // The disk says nothing of what will be below a link that the plan replaces.
    const isAstray = link !== undefined &&
      (plan.lastStepAt(link) < 0 || lineage(parentOf(path)).some((it) => plan.find(it)?.kind === "other"));
    if (isAstray || /\/\.{0,2}(\/|$)/.test(path)) throw this.#stale(path);
    plan.files.scope.permissions.checkReal(path, plan.preview ? "read" : "write");
  }

  #setMode({ path, mode, previous_mode }: DiskAction & { kind: "chmod" }): void {
    const found = this.plan.find(path);
    if (!found || found.kind === "other" || (found.mode ?? mode) !== mode) throw this.#stale(path);
    this.plan.steps.push({ kind: "chmod", path, mode: previous_mode, previous_mode: mode });
  }

  #removeFolder(path: string, implied: boolean): void {
    const found = this.plan.find(path);
    if (!found) return;
    const empty = found.kind === "folder" && this.plan.namesIn(path, found).length === 0;
    if (empty) this.plan.steps.push({ kind: "rmdir", path, mode: found.mode });
    else if (!implied) throw this.#stale(path);
  }

  async #restore(path: string, index: number, before?: string): Promise<void> {
    const content = this.#saved(path, index);
    this.#makeRoom(path);
    await this.plan.checkTree({ kind: "other", content }, [path]);
    const after = await fingerprint(content, this.plan.files.signal);
    if (before !== undefined && before !== after) throw new ToolError("damaged_state", `${content} is damaged.`);
    this.plan.steps.push({ kind: "restore", path, from: this.journal.slot(this.id, index), after, content });
  }

  #makeRoom(path: string): void {
    if (this.plan.find(path)) throw this.#stale(path);
    this.plan.addFolder(parentOf(path), true);
  }

  #saved(path: string, index: number): string {
    const saved = this.journal.folder.pathOf(this.journal.slot(this.id, index));
    if (lstatIfPresent(saved)) return saved;
    throw new ToolError("damaged_state", `The journal has lost its copy of ${this.#name(path)}.`);
  }

  async #unchanged(path: string, after?: string): Promise<Found> {
    const found = this.plan.find(path);
    if (found && (after === undefined || await this.plan.hasFingerprint(path, found, after))) return found;
    throw this.#stale(path);
  }

  #name(path: string): string {
    return this.isShown(path) ? this.plan.files.display(path) : "An ignored or denied file";
  }

  #stale(path: string): ToolError {
    const cause = `${this.#name(path)} has changed since change ${this.id}, so nothing was undone.`;
    return new ToolError("stale_file", `${cause} Undo the later changes first, or edit it by hand.`);
  }
}
