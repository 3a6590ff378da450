import {
  type CallToolResult,
  type ClientCapabilities,
  type InputRequiredResult,
  MissingRequiredClientCapabilityError,
} from "@modelcontextprotocol/server";
import { ToolError } from "../base/error.ts";
import type { Outcome } from "../base/result.ts";
import type { Runtime } from "../call/runtime.ts";
import type { Scope } from "../policy/scope.ts";
import type { Ask } from "../protocol/ask.ts";
import type { Caller } from "../protocol/caller.ts";
import { clientCaller, type ClientRequest } from "./client_caller.ts";
import { toReply } from "./reply.ts";

export interface ToolCall {
  name: string;
  input: unknown;
  scope: Scope;
  request: ClientRequest;
  /** What the client declared in the handshake of a protocol that has one. */
  capabilities?: ClientCapabilities;
  maxStructuredBytes?: number;
  /** The server listens on a port. */
  exposed?: boolean;
}

const CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities";

/** Answers one `tools/call`, putting the call's questions to the client if it can show a form. */
export async function serveToolCall(runtime: Runtime, call: ToolCall): Promise<CallToolResult | InputRequiredResult> {
  const { name, input, scope, request } = call;
  const run = (caller: Caller): Promise<Outcome> =>
    runtime.invoke(name, input, call.exposed ? withoutWidening(caller) : caller, { scope, depth: 0 });
  const perRequest = request.envelope?.[CAPABILITIES_KEY] as ClientCapabilities | undefined;
  const declared = perRequest ?? call.capabilities ?? {};
  const missing = runtime.tools.knownDeclaration(name)?.clientCapabilities?.filter((it) => !(it in declared));
  if (missing?.length) {
    const requiredCapabilities = Object.fromEntries(missing.map((it) => [it, {}]));
    throw new MissingRequiredClientCapabilityError({ requiredCapabilities });
  }
  const { elicitation } = declared;
  // An empty capability means forms, as it did before there were modes.
  const showsForms = elicitation && (elicitation.form || !elicitation.url);
  const asking = showsForms && await import("./asking.ts");
  const result = !asking
    ? await run(clientCaller(request))
    : perRequest
    ? await asking.callInRounds(runtime, request, [name, input], run)
    : await asking.callWithRequests(request, run);
  return "ok" in result ? toReply(result as Outcome, call.maxStructuredBytes) : result;
}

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
