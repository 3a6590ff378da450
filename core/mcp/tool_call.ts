import {
  type CallToolResult,
  type InputRequiredResult,
  MissingRequiredClientCapabilityError,
} from "@modelcontextprotocol/server";
import { ToolError } from "../base/error.ts";
import type { Outcome } from "../base/result.ts";
import type { Runtime } from "../call/runtime.ts";
import type { Scope } from "../policy/scope.ts";
import type { Ask } from "../protocol/ask.ts";
import type { Caller } from "../protocol/caller.ts";
import { clientOf, type Handshake, methodsOf, scopeFor } from "./client.ts";
import { clientCaller, type ClientRequest } from "./client_caller.ts";
import { toReply } from "./reply.ts";

/** One request, and the server that it came to. */
export interface Exchange {
  runtime: Runtime;
  scope: Scope;
  server: Handshake;
  request: ClientRequest;
  /** The server listens on a port. */
  exposed?: boolean;
}

/** Answers one `tools/call`. */
export async function serveToolCall(
  exchange: Exchange,
  name: string,
  input: unknown,
  maxStructuredBytes?: number,
): Promise<CallToolResult | InputRequiredResult> {
  const { runtime, server, request } = exchange;
  const needed = runtime.tools.knownDeclaration(name)?.clientCapabilities;
  const missing = needed?.filter((it) => !(it in clientOf(server, request).capabilities));
  if (missing?.length) {
    const requiredCapabilities = Object.fromEntries(missing.map((it) => [it, {}]));
    throw new MissingRequiredClientCapabilityError({ requiredCapabilities });
  }
  const result = await serve(
    exchange,
    [name, input],
    (caller, scope) => runtime.invoke(name, input, caller, { scope, depth: 0 }),
  );
  if (!("ok" in result)) return result;
  const outcome = result as Outcome;
  if (outcome.ok && outcome.images?.length) (await import("./images.ts")).keepImages(runtime, name, outcome.images);
  return toReply(outcome, maxStructuredBytes);
}

/** Does a request's work, and puts its questions to a client that can answer. A repeat must have the same `identity`. */
export async function serve(
  { runtime, scope, server, request, exposed }: Exchange,
  identity: unknown,
  work: (caller: Caller, scope: Scope) => Promise<Outcome>,
): Promise<Outcome | InputRequiredResult> {
  const client = clientOf(server, request);
  const run = (caller: Caller): Promise<Outcome> =>
    work(exposed ? withoutWidening(caller) : caller, scopeFor(scope, client));
  using caller = clientCaller(request);
  if (methodsOf(client).length === 0) return await run(caller);
  const { callInRounds, callWithRequests } = await (asking ??= import("./asking.ts"));
  return client.repeats
    ? await callInRounds(runtime, client, request, caller, identity, run)
    : await callWithRequests(client, request, caller, run);
}

/** Kept, since even a cached `import()` costs as much as a small call. */
let asking: Promise<typeof import("./asking.ts")> | undefined;

/** A sandboxed command can read the token and reach the port, and could then approve its own way out. */
function withoutWidening(caller: Caller): Caller {
  const ask: Ask = async (request, signal) => {
    if (request.type !== "approval" || (request.remembers && !request.unconfined)) {
      return await caller.ask!(request, signal);
    }
    const remedy = "That cannot be approved over HTTP. The user can do it on the command line, or connect over stdio.";
    throw new ToolError("approval_required", `${request.reason} ${remedy}`);
  };
  return caller.ask ? { ...caller, ask } : caller;
}
