import type { Outcome } from "../base/result.ts";
import type { Answer, Ask, AskRequest } from "../protocol/ask.ts";

/** A call that has stopped at a question. It has no deadline meanwhile. */
export interface Waiting {
  status: "waiting";
  request: AskRequest;
  /** Goes on until the call ends or asks again. An answer that fails its checks is asked for again, with `problem`. */
  resume(answer: Answer): Promise<Turn>;
  cancel(): Promise<Outcome>;
}

/** Where a suspended call stands: at a question, or done. */
export type Turn = Waiting | { status: "done"; outcome: Outcome };

interface Pending {
  request: AskRequest;
  answer(answer?: Answer): void;
}

/**
 * Turns a call's questions into returns, for a host that cannot wait inside a callback:
 * `await suspendOnQuestions((caller) => runtime.invoke("ask_question", input, caller))`.
 */
export function suspendOnQuestions(
  start: (caller: { ask: Ask; signal: AbortSignal }) => Promise<Outcome>,
): Promise<Turn> {
  const cancelled = new AbortController();
  const queue = new Set<Pending>();
  let asked = Promise.withResolvers<void>();
  let ended = false;

  const ask: Ask = (request, signal) =>
    new Promise((resolve, reject) => {
      // Work that went on in the background has no turn left in which to ask.
      if (ended) return resolve(undefined);
      signal?.throwIfAborted();
      const pending = { request, answer: resolve };
      signal?.addEventListener("abort", () => (queue.delete(pending), reject(signal.reason)), { once: true });
      queue.add(pending);
      asked.resolve();
    });
  const outcome = start({ ask, signal: cancelled.signal }).finally(() => {
    ended = true;
    for (const pending of queue) pending.answer();
  });

  async function nextTurn(): Promise<Turn> {
    while (!ended && !queue.size) {
      asked = Promise.withResolvers();
      await Promise.race([outcome, asked.promise]);
    }
    if (ended) return { status: "done", outcome: await outcome };
    const [pending] = queue;
    queue.delete(pending);
    let used = false;
    return {
      status: "waiting",
      request: pending.request,
      async resume(answer): Promise<Turn> {
        if (used) throw new TypeError("This question has already been answered.");
        used = true;
        pending.answer(answer);
        return await nextTurn();
      },
      cancel(): Promise<Outcome> {
        cancelled.abort();
        pending.answer();
        return outcome;
      },
    };
  }
  return nextTurn();
}
