import { ToolError } from "../../base/error.ts";
import { lstatIfPresent, parentOf } from "../../os/paths.ts";
import { type DiskAction, pathsOf } from "./action.ts";
import { fingerprint, hasFingerprint } from "./fingerprint.ts";
import type { Entry, Journal } from "./journal.ts";
import type { Found, Plan } from "./plan.ts";
import { planPut } from "./plan_changes.ts";

/** Plans the opposite of each step, last first. It refuses if anything is no longer as the change left it. */
export async function planUndo(plan: Plan, journal: Journal, entry: Entry): Promise<void> {
  const undo = new UndoPlanner(plan, journal, entry.id);
  for (const [index, step] of [...entry.steps.entries()].reverse()) await undo.reverse(step, index);
  plan.dropUnsureFingerprints();
}

class UndoPlanner {
  constructor(readonly plan: Plan, readonly journal: Journal, readonly id: number) {}

  async reverse(step: DiskAction, index: number): Promise<void> {
    const { plan } = this;
    const { path } = step;
    if (step.kind === "mkdir" && step.implied && !plan.files.scope.permissions.isPathAllowed(path)) return;
    for (const touched of pathsOf(step)) if (plan.entry(touched) !== touched) throw this.#stale(touched);
    if (step.kind === "mkdir") return this.#removeFolder(path, step.implied);
    if (step.kind === "rmdir") return plan.addFolder(path, true, step.mode);
    if (step.kind === "remove") return await this.#restore(path, index);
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

  #removeFolder(path: string, implied: boolean): void {
    const found = this.plan.find(path);
    if (!found) return;
    const empty = found.kind === "folder" && this.plan.isEmpty(path, found);
    if (empty) this.plan.steps.push({ kind: "rmdir", path, mode: found.mode });
    else if (!implied) throw this.#stale(path);
  }

  async #restore(path: string, index: number): Promise<void> {
    const content = this.#saved(path, index);
    this.#makeRoom(path);
    await this.plan.checkTree({ kind: "other", content }, [path]);
    const after = await fingerprint(content, this.plan.files.signal);
    this.plan.steps.push({ kind: "restore", path, from: this.journal.slot(this.id, index), after, content });
  }

  #makeRoom(path: string): void {
    if (this.plan.find(path)) throw this.#stale(path);
    this.plan.addFolder(parentOf(path), true);
  }

  #saved(path: string, index: number): string {
    const saved = this.journal.folder.pathOf(this.journal.slot(this.id, index));
    if (lstatIfPresent(saved)) return saved;
    throw new ToolError("damaged_state", `The journal has lost its copy of ${this.plan.files.display(path)}.`);
  }

  async #unchanged(path: string, after?: string): Promise<Found> {
    const found = this.plan.find(path);
    const { signal } = this.plan.files;
    if (found?.content && (after === undefined || await hasFingerprint(found.content, after, signal))) return found;
    throw this.#stale(path);
  }

  #stale(path: string): ToolError {
    const cause = `${this.plan.files.display(path)} has changed since change ${this.id}, so nothing was undone.`;
    return new ToolError("stale_file", `${cause} Undo the later changes first, or edit it by hand.`);
  }
}
