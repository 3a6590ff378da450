import { sleep } from "./sleep.ts";

/** How often to try, and how long to wait between. */
export interface RetryOptions {
  maxAttempts?: number;
  /** Seconds before the second attempt. */
  delay?: number;
  /** What each further delay is multiplied by. */
  backoff?: number;
  signal?: AbortSignal;
  /** `false` gives up on this error, and a number replaces the delay in seconds. */
  when?(error: unknown): boolean | number;
}

/** Runs the work until it succeeds, and rethrows its last error. */
export async function withRetries<T>(work: (attempt: number) => T | Promise<T>, options: RetryOptions): Promise<T> {
  const { maxAttempts = 3, delay = 1, backoff = 2, signal, when } = options;
  for (let attempt = 1;; attempt++) {
    try {
      return await work(attempt);
    } catch (error) {
      const verdict = attempt < maxAttempts && !signal?.aborted && (when?.(error) ?? true);
      if (verdict === false) throw error;
      await sleep(1000 * (verdict === true ? delay * backoff ** (attempt - 1) : verdict), signal);
    }
  }
}
