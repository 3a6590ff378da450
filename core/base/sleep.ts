/** `setTimeout` fires at once for anything longer, which is over 24 days. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

let turn: Promise<void> | undefined;

/** Resolves once all that can run without waiting has run. */
export function nextTurn(): Promise<void> {
  return turn ??= new Promise((resolve) => setImmediate(() => resolve(turn = undefined)));
}

const SLICE_MS = 20;
/** Answering a request takes a few turns, so after a piece of work this long the rest is long enough for them. */
const LONG_PIECE_MS = 80;
const BREATH_MS = 5;
const SORTED_AT_ONCE = 8192;

/** For a long loop: `if (pace.due) await pace.rest()` gives other calls, signals and deadlines their turn. */
export class Pace {
  #restedAt = performance.now();

  constructor(readonly signal?: AbortSignal) {}

  get due(): boolean {
    return performance.now() - this.#restedAt > SLICE_MS;
  }

  async rest(): Promise<void> {
    await sleep(performance.now() - this.#restedAt > LONG_PIECE_MS ? BREATH_MS : 0, this.signal);
    this.#restedAt = performance.now();
  }

  /** `items.map(change)`, with rests. */
  async map<T, U>(items: Iterable<T>, change: (item: T, index: number) => U): Promise<U[]> {
    const changed: U[] = [];
    for (const item of items) {
      changed.push(change(item, changed.length));
      if (this.due) await this.rest();
    }
    return changed;
  }

  /** `items.toSorted(compare)`, with rests. */
  async sort<T>(items: readonly T[], compare: (a: T, b: T) => number): Promise<T[]> {
    if (this.due) await this.rest();
    if (items.length <= SORTED_AT_ONCE) return items.toSorted(compare);
    const half = items.length >> 1;
    const [first, second] = [
      await this.sort(items.slice(0, half), compare),
      await this.sort(items.slice(half), compare),
    ];
    const merged: T[] = [];
    for (let [a, b] = [0, 0]; merged.length < items.length;) {
      const isFirst = b === second.length || (a < first.length && compare(first[a], second[b]) <= 0);
      if (merged.push(isFirst ? first[a++] : second[b++]) % SORTED_AT_ONCE === 0 && this.due) await this.rest();
    }
    return merged;
  }
}

/** Stops the whole thread. */
export function block(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** Waits, or rejects with the signal's reason as soon as it aborts. */
export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, Math.min(milliseconds, LONGEST_TIMER_MS));
    const abort = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Whether the promise settles in time. It leaves no timer behind. */
export function settlesWithin(promise: Promise<unknown>, milliseconds: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(false), Math.min(milliseconds, LONGEST_TIMER_MS));
    const settled = () => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settled, settled);
  });
}

/** The promise's result, or the signal's reason as soon as it aborts. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Runs work that yields whatever it has to wait for. Work that never waits gives no promise, and so starts sooner. */
export function runToEnd<T>(
  steps: Generator<Promise<unknown>, T>,
  step: IteratorResult<Promise<unknown>, T> = steps.next(),
): T | Promise<T> {
  return step.done
    ? step.value
    : step.value.then(() => runToEnd(steps), (error) => runToEnd(steps, steps.throw(error)));
}
