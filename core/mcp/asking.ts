// Runs a tool call for a client that can show forms. Until 2025 the server sends it a request of its own. From
// protocol 2026-07-28 a question ends the request and the client repeats it, so the call waits here in between.
import { type InputRequiredResult, INVALID_PARAMS, ProtocolError } from "@modelcontextprotocol/server";
import { messageOf, ToolError } from "../base/error.ts";
import type { Outcome } from "../base/result.ts";
import type { Service } from "../base/service.ts";
import type { Runtime } from "../call/runtime.ts";
import { suspendOnQuestions, type Turn, type Waiting } from "../call/suspend.ts";
import type { Ask } from "../protocol/ask.ts";
import type { Caller } from "../protocol/caller.ts";
import { clientCaller, type ClientRequest } from "./client_caller.ts";
import { answerFrom, formFor } from "./forms.ts";

type Run = (caller: Caller) => Promise<Outcome>;

const ANSWER_MS = 60 * 60 * 1000;
const MAX_WAITING = 256;

export async function callWithRequests(request: ClientRequest, run: Run): Promise<Outcome> {
  let open = true;
  const ask: Ask = async (asked, signal) => {
    if (!open) return undefined;
    const message = { method: "elicitation/create", params: formFor(asked) } as const;
    try {
      return answerFrom(asked, await request.send!(message, { signal, timeout: ANSWER_MS }));
    } catch (error) {
      signal?.throwIfAborted();
      throw new ToolError("approval_required", `The client could not ask the user: ${messageOf(error)}`);
    }
  };
  try {
    return await run({ ...clientCaller(request), ask });
  } finally {
    open = false;
  }
}

/** One call over all of its requests. */
interface Conversation {
  /** The tool and its input, which each repeat must match. */
  identity: string;
  cancel: AbortController;
  /** The request that is open now, if one is. */
  current?: Caller;
}

class WaitingCalls implements Service {
  readonly #calls = new Map<
    string,
    { conversation: Conversation; turn: Waiting; timer: ReturnType<typeof setTimeout> }
  >();

  /** Returns a handle that cannot be guessed, and that says nothing by itself. */
  keep(conversation: Conversation, turn: Waiting): string {
    if (this.#calls.size >= MAX_WAITING) this.#drop(this.#calls.keys().next().value!);
    const handle = crypto.randomUUID();
    this.#calls.set(handle, { conversation, turn, timer: setTimeout(() => this.#drop(handle), ANSWER_MS) });
    return handle;
  }

  /** A handle works once, and only for the call that it came from. */
  take(handle: string, identity: string): { conversation: Conversation; turn: Waiting } | undefined {
    const call = this.#calls.get(handle);
    if (call?.conversation.identity !== identity) return undefined;
    clearTimeout(call.timer);
    this.#calls.delete(handle);
    return call;
  }

  close(): void {
    for (const handle of this.#calls.keys()) this.#drop(handle);
  }

  #drop(handle: string): void {
    this.take(handle, this.#calls.get(handle)!.conversation.identity)!.turn.cancel();
  }
}

export async function callInRounds(
  runtime: Runtime,
  request: ClientRequest,
  call: unknown,
  run: Run,
): Promise<Outcome | InputRequiredResult> {
  const calls = runtime.service("mcp:waiting", () => new WaitingCalls());
  const identity = JSON.stringify(call, sortKeys);
  const handle = request.requestState?.();
  const earlier = typeof handle === "string" ? calls.take(handle, identity) : undefined;
  if (handle !== undefined && !earlier) {
    const message = "That answer was for another call, has been used, or has expired. Nothing was run: call again.";
    throw new ProtocolError(INVALID_PARAMS, message);
  }
  const conversation = earlier?.conversation ?? { identity, cancel: new AbortController() };
  const cancel = (): void => conversation.cancel.abort();
  conversation.current = clientCaller(request);
  request.signal.addEventListener("abort", cancel);
  if (request.signal.aborted) cancel();
  let turn: Turn;
  try {
    turn = await (earlier ? resume(earlier.turn, request) : begin(conversation, run));
  } finally {
    request.signal.removeEventListener("abort", cancel);
    conversation.current = undefined;
  }
  if (turn.status === "done") return turn.outcome;
  return {
    resultType: "input_required",
    inputRequests: { [turn.request.request_id]: { method: "elicitation/create", params: formFor(turn.request) } },
    requestState: calls.keep(conversation, turn),
  };
}

function begin(conversation: Conversation, run: Run): Promise<Turn> {
  return suspendOnQuestions(({ ask, signal }) =>
    run({
      ask,
      signal: AbortSignal.any([signal, conversation.cancel.signal]),
      log: (...args) => conversation.current?.log?.(...args),
      progress: (...args) => conversation.current?.progress?.(...args),
    })
  );
}

/** A repeat that brings no answer gets the same question again. */
function resume(turn: Waiting, { inputResponses }: ClientRequest): Turn | Promise<Turn> {
  const response = inputResponses?.[turn.request.request_id];
  return response === undefined ? turn : turn.resume(answerFrom(turn.request, response));
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1));
}
