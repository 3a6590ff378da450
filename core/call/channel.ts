// A call, made in another hanzo process: the keeper, or a job's supervisor. One JSON value a line, each way.
import { AsyncLocalStorage } from "node:async_hooks";
import { passedOn, ToolError, toToolError } from "../base/error.ts";
import { type Data, failure, type Outcome } from "../base/result.ts";
import { type Environment, useCallEnvironments, userEnvironment } from "../os/environment.ts";
import { readLines } from "../os/stdio.ts";
import { packScope, type PortableScope, unpackScope } from "../policy/portable_scope.ts";
import type { Scope } from "../policy/scope.ts";
import type { Caller } from "../protocol/caller.ts";

export interface RemoteCall {
  tool: string;
  input: unknown;
  scope: Scope;
  /** Set when the call has been authorized already, so that nothing is decided or asked twice. */
  granted?: { seconds: number | null; depth: number };
}

type CallMessage = Omit<RemoteCall, "scope"> & {
  type: "call";
  scope: PortableScope;
  environment: Environment;
  flags?: Data;
  /** The functions that the caller has. */
  methods: string[];
};

/** From the caller. A channel carries one call. */
export type Request =
  | CallMessage
  | { type: "answer"; id: number; value?: unknown; error?: { code: string; message: string } }
  /** Without bytes, the end of the input. */
  | { type: "stdin"; bytes?: Uint8Array }
  | { type: "cancel" }
  | { type: "stop" };

/** To the caller. `method` names a function of its `Caller`. */
export type Reply =
  | { type: "accepted"; pid: number }
  | { type: "method"; id: number; method: string; args: unknown[]; signalAt: number }
  /** The signal among that method's arguments has aborted. */
  | { type: "withdraw"; id: number }
  | { type: "outcome"; outcome: Outcome };

const MAX_MESSAGE_BYTES = 500 * 1024 * 1024;
/** How much input may wait for a program that is not reading it. */
const QUEUED_CHUNKS = 64;
/** A `Caller`'s functions that return nothing. The others wait for the caller's answer. */
const NOTIFICATIONS = ["log", "progress", "output", "event"];

/** Messages over a socket or a pair of pipes. A peer that has gone shows as the end of `messages`. */
export class Channel<In, Out> {
  /** `write` must keep the order of its calls. One that blocks holds back a writer that is too fast. */
  constructor(
    readonly chunks: AsyncIterable<Uint8Array>,
    readonly write: (bytes: Uint8Array) => void | Promise<void>,
  ) {}

  async *messages(): AsyncGenerator<In> {
    try {
      for await (const line of readLines(this.chunks, MAX_MESSAGE_BYTES)) {
        if (line === null) throw new RangeError(`A message may have at most ${MAX_MESSAGE_BYTES} bytes.`);
        yield JSON.parse(line, revive);
      }
    } catch (error) {
      if (!isGone(error)) throw error;
    }
  }

  /** Resolves to whether the peer was still there. */
  async send(message: Out): Promise<boolean> {
    try {
      await this.write(new TextEncoder().encode(`${JSON.stringify(message, replace)}\n`));
      return true;
    } catch (error) {
      if (isGone(error)) return false;
      throw error;
    }
  }
}

/** Gives `undefined` if the other process left before it took the call, which is then safe to repeat. */
export async function callOver(
  channel: Channel<Reply, Request>,
  call: RemoteCall,
  { waiting: _waiting, ...caller }: Caller,
): Promise<Outcome | undefined> {
  const functions = caller as Record<string, (...args: unknown[]) => unknown>;
  const withdrawals = new Map<number, AbortController>();
  const perform = async ({ id, method, args, signalAt }: Extract<Reply, { type: "method" }>): Promise<void> => {
    if (signalAt >= 0) args[signalAt] = withdrawals.set(id, new AbortController()).get(id)!.signal;
    try {
      const value = await functions[method](...args.map((arg) => arg ?? undefined));
      await channel.send({ type: "answer", id, value });
    } catch (thrown) {
      const { code, message } = toToolError(thrown);
      await channel.send({ type: "answer", id, error: { code, message } });
    }
  };
  const methods = Object.keys(caller).filter((name) => typeof functions[name] === "function");
  const { flags, signal, stdin } = caller;
  channel.send({ type: "call", ...call, scope: packScope(call.scope), environment: userEnvironment(), flags, methods });
  if (stdin) void sendInput(stdin(), channel);
  const cancel = (): void => void channel.send({ type: "cancel" });
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  let accepted = false;
  try {
    for await (const reply of channel.messages()) {
      if (reply.type === "accepted") accepted = true;
      else if (reply.type === "withdraw") withdrawals.get(reply.id)?.abort();
      else if (reply.type === "outcome") return reply.outcome;
      else if (NOTIFICATIONS.includes(reply.method)) {
        functions[reply.method](...reply.args.map((it) => it ?? undefined));
      } else void perform(reply);
    }
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
  if (!accepted) return undefined;
  throw new ToolError("connection_closed", "The process that made the call has ended, so its result is unknown.");
}

async function sendInput(chunks: AsyncIterable<Uint8Array>, channel: Channel<Reply, Request>): Promise<void> {
  for await (const bytes of chunks) if (!await channel.send({ type: "stdin", bytes })) return;
  await channel.send({ type: "stdin" });
}

const environments = new AsyncLocalStorage<Environment>();

/**
 * Makes the channel's call, and all that it starts, under the caller's environment.
 * It resolves once the call has ended and the caller has gone, or at once with "stop" if that was the request.
 */
export async function serveCall(
  channel: Channel<Request, Reply>,
  make: (call: RemoteCall, caller: Caller) => Promise<Outcome>,
): Promise<"stop" | undefined> {
  useCallEnvironments(() => environments.getStore());
  const remote = new RemoteCaller(channel);
  const answer = async ({ tool, input, scope, granted, ...offered }: CallMessage): Promise<void> => {
    let outcome: Outcome;
    try {
      outcome = await make({ tool, input, granted, scope: unpackScope(scope) }, remote.caller(offered));
    } catch (thrown) {
      outcome = failure(toToolError(thrown));
    }
    remote.finish();
    await channel.send({ type: "outcome", outcome });
  };
  let answered: Promise<void> | undefined;
  for await (const request of channel.messages()) {
    if (request.type === "call" || request.type === "stop") await channel.send({ type: "accepted", pid: Deno.pid });
    if (request.type === "stop") return "stop";
    if (request.type === "call") answered = environments.run(request.environment, answer, request);
    else await remote.take(request);
  }
  remote.leave();
  await answered;
}

/** Stands in for the `Caller` at the other end of a channel. */
class RemoteCaller {
  readonly #cancel = new AbortController();
  readonly #questions = new Map<number, PromiseWithResolvers<unknown>>();
  readonly #stdin = new TransformStream<Uint8Array, Uint8Array>({}, {}, { highWaterMark: QUEUED_CHUNKS });
  readonly #input = this.#stdin.writable.getWriter();
  #stopWaitingForReader?: () => void;
  #finished = false;
  #lastId = 0;

  constructor(readonly channel: Channel<Request, Reply>) {}

  caller({ methods, flags }: Pick<CallMessage, "methods" | "flags">): Caller {
    const functions = methods.map((name) => [
      name,
      name === "stdin" ? () => this.#stdin.readable : (...args: unknown[]) => this.#forward(name, args),
    ]);
    return { ...Object.fromEntries(functions), flags, signal: this.#cancel.signal };
  }

  async take(request: Exclude<Request, { type: "call" | "stop" }>): Promise<void> {
    if (request.type === "cancel") return this.#cancel.abort();
    if (request.type === "stdin") return await this.#feed(request.bytes);
    const question = this.#questions.get(request.id);
    if (request.error) question?.reject(passedOn(request.error));
    else question?.resolve(request.value);
  }

  /** The call has its outcome. Work that goes on has nobody to tell. */
  finish(): void {
    this.#finished = true;
    this.#stopWaitingForReader?.();
  }

  leave(): void {
    void Promise.allSettled([this.#input.close()]);
    this.#cancel.abort(new ToolError("cancelled", "The command that made this call has ended."));
    for (const question of this.#questions.values()) question.reject(this.#cancel.signal.reason);
  }

  /** Waiting for the program holds the caller back. One that has stopped reading is no failure. */
  #feed(bytes?: Uint8Array): Promise<void> {
    return new Promise((resolve) => {
      (bytes ? this.#input.write(bytes) : this.#input.close()).then(resolve, () => resolve());
      if (this.#finished) resolve();
      else this.#stopWaitingForReader = resolve;
    });
  }

  #forward(method: string, args: unknown[]): Promise<unknown> | undefined {
    const id = ++this.#lastId;
    const signal = args.find((arg) => arg instanceof AbortSignal);
    const message = { type: "method", id, method, args, signalAt: signal ? args.indexOf(signal) : -1 } as const;
    if (NOTIFICATIONS.includes(method)) return void (this.#finished || this.channel.send(message));
    if (this.#cancel.signal.aborted) return Promise.reject(this.#cancel.signal.reason);
    this.channel.send(message);
    const question = Promise.withResolvers();
    this.#questions.set(id, question);
    const withdraw = (): void => void this.channel.send({ type: "withdraw", id });
    if (signal?.aborted) withdraw();
    signal?.addEventListener("abort", withdraw);
    return question.promise.finally(() => signal?.removeEventListener("abort", withdraw));
  }
}

function isGone(error: unknown): boolean {
  return error instanceof Error && /^(BrokenPipe|ConnectionReset|BadResource|Interrupted)$/.test(error.name);
}

function replace(_key: string, value: unknown): unknown {
  if (value instanceof Uint8Array) return { $hanzoBytes: value.toBase64() };
  return value instanceof AbortSignal ? undefined : value;
}

function revive(_key: string, value: unknown): unknown {
  const encoded = (value as { $hanzoBytes?: unknown } | null)?.$hanzoBytes;
  return typeof encoded === "string" ? Uint8Array.fromBase64(encoded) : value;
}
