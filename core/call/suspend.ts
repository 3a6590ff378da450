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

/** The same for any kind of request and reply. */
export interface Suspended<Request, Reply> {
  status: "waiting";
  request: Request;
  resume(reply?: Reply): Promise<TurnOf<Request, Reply>>;
  cancel(): Promise<Outcome>;
}

export type TurnOf<Request, Reply> = Suspended<Request, Reply> | { status: "done"; outcome: Outcome };

type Asker<Request, Reply> = (request: Request, signal?: AbortSignal) => Promise<Reply | undefined>;

/**
 * Turns a call's questions into returns, for a host that cannot wait inside a callback:
 * `await suspendOnQuestions((caller) => runtime.invoke("ask_question", input, caller))`.
 */
export function suspendOnQuestions(
  start: (caller: { ask: Ask; signal: AbortSignal }) => Promise<Outcome>,
): Promise<Turn> {
  return suspendOnRequests<AskRequest, Answer>(start);
}

export function suspendOnRequests<Request, Reply>(
  start: (caller: { ask: Asker<Request, Reply>; signal: AbortSignal }) => Promise<Outcome>,
): Promise<TurnOf<Request, Reply>> {
  const cancelled = new AbortController();
  const queue = new Set<{ request: Request; answer(reply?: Reply): void }>();
  let asked = Promise.withResolvers<void>();
  let ended = false;

  const ask: Asker<Request, Reply> = (request, signal) =>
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

  async function nextTurn(): Promise<TurnOf<Request, Reply>> {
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
      async resume(answer) {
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
