import { passedOn, ToolError } from "./error.ts";
import { abortable, LONGEST_TIMER_MS, nextTurn, settlesWithin } from "./sleep.ts";

/** How long stopped work gets to clean up and hand over what it has. */
const SETTLE_MS = 3000;
/** How much longer it gets while a change is being committed or taken back. */
const COMMIT_MS = 30_000;

const CHANGE_STANDS = "A change had been made by then, and it stands. Look before you repeat the call.";
const CHANGE_IN_DOUBT = "A change was under way, and may have been made. Look before you repeat the call.";

export function timeoutVariable(name: string): string {
  return `HANZO_TIMEOUT_${name.toUpperCase().replace(/\W/g, "_")}`;
}

/** The lasting changes of one call, and of the calls inside it. */
export class Commits {
  readonly #underWay = new Set<Promise<unknown>>();
  #made = false;
  #inDoubt = false;

  constructor(readonly outer?: Commits) {}

  get made(): boolean {
    return this.#made;
  }

  get inDoubt(): boolean {
    return this.#inDoubt || this.#underWay.size > 0;
  }

  get underWay(): Promise<unknown>[] {
    return [...this.#underWay];
  }

  /** Says that a change has been made. From now on, a stop cannot turn the call's result into an error. */
  mark(): void {
    this.#made = true;
    this.outer?.mark();
  }

  /** Says that if the call is stopped from now on, nobody can tell how much of its change was made. */
  markInDoubt(): void {
    this.#inDoubt = true;
    this.outer?.markInDoubt();
  }

  /** Has a call that is stopped wait for this cleanup, as long as it would for a change. */
  async waitFor<T>(cleanup: Promise<T>): Promise<T> {
    this.#underWay.add(cleanup);
    try {
      return await (this.outer?.waitFor(cleanup) ?? cleanup);
    } finally {
      this.#underWay.delete(cleanup);
    }
  }

  /** Makes a change that is all or nothing, and marks it. A call that is stopped meanwhile waits to learn which. */
  async make<T>(change: () => Promise<T>): Promise<T> {
    const making = this.outer ? this.outer.make(change) : change();
    this.#underWay.add(making);
    try {
      const result = await making;
      this.#made = true;
      return result;
    } finally {
      this.#underWay.delete(making);
    }
  }
}

/** One signal for a call's time limit and its cancellation. */
export class Deadline {
  readonly #controller = new AbortController();
  readonly #parents: AbortSignal[];
  #remainingMs: number;
  #armedAt = Date.now();
  #timer?: ReturnType<typeof setTimeout>;
  #pauses = 0;
  #finished = false;

  constructor(
    readonly name: string,
    readonly seconds: number | null,
    parents: (AbortSignal | undefined)[] = [],
    readonly commits: Commits = new Commits(),
  ) {
    this.#parents = parents.filter((parent) => parent !== undefined);
    this.#remainingMs = seconds === null ? Infinity : seconds * 1000;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Runs the work. Once the signal has aborted the call has failed, unless it has committed and still gives a result. */
  async run<T>(work: () => T | Promise<T>, waiting?: () => void): Promise<T> {
    this.#followParents();
    this.signal.throwIfAborted();
    const result = work();
    // The first timer costs a fifth of the start-up time, and work that is already done needs none.
    if (!(result instanceof Promise)) return result;
    waiting?.();
    for (const parent of this.#parents) parent.addEventListener("abort", this.#followParents);
    this.#followParents();
    const settled = result.then(() => true, () => true);
    try {
      // Nor does work that has no limit, or that ends within this turn.
      if (this.seconds === null || !await Promise.race([settled, nextTurn()])) await this.#watch(settled);
    } finally {
      this.#finished = true;
      this.#disarm();
      for (const parent of this.#parents) parent.removeEventListener("abort", this.#followParents);
    }
    if (!this.signal.aborted) return await result;
    try {
      const value = await result;
      if (this.commits.made) return value;
    } catch (thrown) {
      throw this.#stopped(thrown);
    }
    throw this.signal.reason;
  }

  /** Stops the clock while a person is being asked. */
  async paused<T>(wait: () => Promise<T>): Promise<T> {
    if (this.#pauses++ === 0) {
      this.#disarm();
      this.#remainingMs -= Date.now() - this.#armedAt;
    }
    try {
      return await wait();
    } finally {
      this.#pauses--;
      this.#armedAt = Date.now();
      this.#arm();
    }
  }

  /** Ends the call early. */
  abort(reason: ToolError): void {
    this.#controller.abort(reason);
  }

  /** Even clearing no timer loads Deno's timers. */
  #disarm(): void {
    if (this.#timer) clearTimeout(this.#timer);
  }

  #arm(): void {
    this.#disarm();
    if (this.#finished || this.#pauses > 0 || this.#remainingMs > LONGEST_TIMER_MS) return;
    const message = `Tool '${this.name}' timed out after ${this.seconds}s. ` +
      `To allow longer, set ${timeoutVariable(this.name)} or timeouts.${this.name} in the config.`;
    const left = this.#remainingMs - (Date.now() - this.#armedAt);
    this.#timer = setTimeout(() => this.#controller.abort(new ToolError("timeout", message)), Math.max(0, left));
  }

  readonly #followParents = (): void => {
    const stopped = this.#parents.find((parent) => parent.aborted);
    if (!stopped) return;
    const { reason } = stopped;
    this.#controller.abort(
      reason instanceof ToolError ? reason : new ToolError("cancelled", "The call was cancelled."),
    );
  };

  /** Waits for the work under the clock. It throws if stopped work does not end soon. */
  async #watch(settled: Promise<unknown>): Promise<void> {
    this.#arm();
    try {
      await abortable(settled, this.signal);
    } catch {
      if (await settlesWithin(settled, SETTLE_MS)) return;
      const { underWay } = this.commits;
      const decided = underWay.length > 0 && await settlesWithin(Promise.allSettled(underWay), COMMIT_MS);
      if (!decided || !await settlesWithin(settled, SETTLE_MS)) throw this.#stopped();
    }
  }

  /** Why the call was stopped, with its partial result and what became of its changes. */
  #stopped(thrown?: unknown): ToolError {
    const reason: ToolError = this.signal.reason;
    const { data, text } = thrown instanceof ToolError ? thrown : reason;
    const note = this.commits.made ? CHANGE_STANDS : this.commits.inDoubt ? CHANGE_IN_DOUBT : "";
    const message = note ? `${reason.message} ${note}` : reason.message;
    return passedOn(reason, message, { data, text, exitCode: reason.exitCode });
  }
}
