import { passedOn, ToolError } from "./error.ts";
import { abortable, LONGEST_TIMER_MS, nextTurn, settlesWithin } from "./sleep.ts";

/** How long stopped work gets to clean up and hand over what it has. */
const SETTLE_MS = 3000;

export function timeoutVariable(name: string): string {
  return `HANZO_TIMEOUT_${name.toUpperCase().replace(/\W/g, "_")}`;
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

  constructor(readonly name: string, readonly seconds: number | null, parents: (AbortSignal | undefined)[] = []) {
    this.#parents = parents.filter((parent) => parent !== undefined);
    this.#remainingMs = seconds === null ? Infinity : seconds * 1000;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Runs the work. Once the signal has aborted, whatever the work says, the call has failed. */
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
      // Nor does work that ends within this turn.
      if (!await Promise.race([settled, nextTurn()])) await this.#watch(settled);
    } finally {
      this.#finished = true;
      clearTimeout(this.#timer);
      for (const parent of this.#parents) parent.removeEventListener("abort", this.#followParents);
    }
    if (!this.signal.aborted) return await result;
    const { reason } = this.signal;
    throw await result.then(() => reason, (thrown) => withPartialResult(reason, thrown));
  }

  /** Stops the clock while a person is being asked. */
  async paused<T>(wait: () => Promise<T>): Promise<T> {
    if (this.#pauses++ === 0) {
      clearTimeout(this.#timer);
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

  #arm(): void {
    clearTimeout(this.#timer);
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
    } catch (reason) {
      if (!await settlesWithin(settled, SETTLE_MS)) throw reason;
    }
  }
}

function withPartialResult(reason: ToolError, thrown: unknown): ToolError {
  if (!(thrown instanceof ToolError)) return reason;
  const { data, text } = thrown;
  return passedOn(reason, reason.message, { data, text, exitCode: reason.exitCode });
}
