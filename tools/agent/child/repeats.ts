import { ToolError } from "../../../core/kit/tool.ts";

const [TOLD_AT, STOPPED_AT] = [3, 5];

/** Notices an agent that makes one failing call again and again, with nothing between that could change the outcome. */
export class Repeats {
  readonly #failures = new Map<string, { name: string; count: number; step: number }>();
  readonly #seen = new Set<string>();

  /** Counts a call, known by the digest of its name and input. It gives what to add to the call's result. */
  note(call: { key: string; name: string; step: number; onlyReads: boolean }, ok: boolean): string | undefined {
    const { key, name, step, onlyReads } = call;
    // Running the same tests after each edit is work, however often they fail.
    if (!onlyReads && (ok || !this.#seen.has(key))) this.#failures.clear();
    this.#seen.add(key);
    if (ok) return void this.#failures.delete(key);
    const before = this.#failures.get(key);
    // Copies in one turn count once, so that the model is always told before it is stopped.
    const count = (before?.count ?? 0) + (before?.step === step ? 0 : 1);
    this.#failures.set(key, { name, count, step });
    if (count < TOLD_AT) return undefined;
    return `[This same call has now failed ${count} times. Do not repeat it: change the call or your approach, ` +
      `or end and say what blocks you. You are stopped when it has failed ${STOPPED_AT} times.]`;
  }

  check(): void {
    const stuck = this.#failures.values().find(({ count }) => count >= STOPPED_AT);
    if (!stuck) return;
    const message = `The agent repeated one failing call of ${stuck.name} ${STOPPED_AT} times, and was stopped.`;
    throw new ToolError("child_limited", message);
  }
}
