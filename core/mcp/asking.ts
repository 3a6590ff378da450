// Runs a call for a client that can answer requests, such as to show a form. Until 2025 the server sends it requests of
// its own. From protocol 2026-07-28 they end the request and the client repeats it, so the call waits here in between.
import { type InputRequiredResult, INVALID_PARAMS, ProtocolError } from "@modelcontextprotocol/server";
import { messageOf, ToolError } from "../base/error.ts";
import type { Outcome } from "../base/result.ts";
import type { Service } from "../base/service.ts";
import type { Runtime } from "../call/runtime.ts";
import { type Suspended, suspendOnRequests, type TurnOf } from "../call/suspend.ts";
import type { Ask, AskClient, ClientMessage } from "../protocol/ask.ts";
import type { Caller } from "../protocol/caller.ts";
import { type Client, methodsOf } from "./client.ts";
import type { ClientRequest } from "./client_caller.ts";
import { answerFrom, formFor } from "./forms.ts";

type Run = (caller: Caller) => Promise<Outcome>;
type Requests = Record<string, ClientMessage>;
type Results = Record<string, unknown>;
type Waiting = Suspended<Requests, Results>;
type Turn = TurnOf<Requests, Results>;

const ANSWER_MS = 60 * 60 * 1000;
const MAX_WAITING = 256;

/** What a call can ask of this client, given a way to reach it. */
function askers(client: Client, send: AskClient): Pick<Caller, "ask" | "askClient"> {
  const methods = methodsOf(client);
  const askClient: AskClient = async (requests, signal) =>
    Object.values(requests).every(({ method }) => methods.includes(method)) ? await send(requests, signal) : undefined;
  const ask: Ask = async (asked, signal) => {
    const params = formFor(asked, client.revision);
    const results = await send({ [asked.request_id]: { method: "elicitation/create", params } }, signal);
    return results && answerFrom(asked, results[asked.request_id]);
  };
  return { askClient, ask: methods.includes("elicitation/create") ? ask : undefined };
}

export async function callWithRequests(
  client: Client,
  request: ClientRequest,
  caller: Caller,
  run: Run,
): Promise<Outcome> {
  let open = true;
  const send: AskClient = async (requests, signal) => {
    const results: Results = {};
    for (const [key, message] of Object.entries(requests)) {
      if (!open) return undefined;
      try {
        results[key] = await request.send!(message, { signal, timeout: ANSWER_MS });
      } catch (error) {
        signal?.throwIfAborted();
        throw message.method === "elicitation/create"
          ? new ToolError("approval_required", `The client could not ask the user: ${messageOf(error)}`)
          : new ToolError("unavailable", `The client refused ${message.method}: ${messageOf(error)}`);
      }
    }
    return results;
  };
  try {
    return await run({ ...caller, ...askers(client, send) });
  } finally {
    open = false;
  }
}

/** One call over all of its requests. */
interface Conversation {
  /** What was called and with what, which each repeat must match. */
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
  client: Client,
  request: ClientRequest,
  caller: Caller,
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
  conversation.current = caller;
  request.signal.addEventListener("abort", cancel);
  if (request.signal.aborted) cancel();
  let turn: Turn;
  try {
    turn = await (earlier ? resume(earlier.turn, request) : begin(conversation, client, run));
  } finally {
    request.signal.removeEventListener("abort", cancel);
    conversation.current = undefined;
  }
  if (turn.status === "done") return turn.outcome;
  return {
    resultType: "input_required",
    inputRequests: turn.request as InputRequiredResult["inputRequests"],
    requestState: calls.keep(conversation, turn),
  };
}

function begin(conversation: Conversation, client: Client, run: Run): Promise<Turn> {
  return suspendOnRequests<Requests, Results>(({ ask, signal }) =>
    run({
      ...askers(client, ask),
      serving: true,
      signal: AbortSignal.any([signal, conversation.cancel.signal]),
      log: (...args) => conversation.current?.log?.(...args),
      progress: (...args) => conversation.current?.progress?.(...args),
    })
  );
}

/** A repeat that lacks an answer gets the same requests again. */
function resume(turn: Waiting, { inputResponses = {} }: ClientRequest): Turn | Promise<Turn> {
  return Object.keys(turn.request).every((key) => inputResponses[key] !== undefined)
    ? turn.resume(inputResponses)
    : turn;
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1));
}
