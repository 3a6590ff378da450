// Who is at the other end: what it can be asked, and how much of a reply reaches its model.
import type { ClientCapabilities } from "@modelcontextprotocol/server";
import type { Settings } from "../config/settings.ts";
import type { Scope } from "../policy/scope.ts";
import type { ClientMessage } from "../protocol/ask.ts";
import type { ReplyLimits } from "../protocol/caller.ts";
import type { ClientRequest } from "./client_caller.ts";

export interface Client {
  name?: string;
  /** Its protocol version. */
  revision?: string;
  capabilities: ClientCapabilities;
  /** It repeats a request to answer a question, as from protocol 2026-07-28. */
  repeats: boolean;
}

/** What a server of either major version of the SDK knows from the handshake. */
export interface Handshake {
  getClientCapabilities(): object | undefined;
  getClientVersion?(): { name: string } | undefined;
  getNegotiatedProtocolVersion?(): string | undefined;
}

const ENVELOPE_PREFIX = "io.modelcontextprotocol/";

/** A little under what each client passes on whole, by the name that it gives. */
const LIMITS = new Map<string | undefined, ReplyLimits & { bytes?: number }>([
  ["claude-code", { bytes: 48_000, errorBytes: 9500 }],
  ["codex-mcp-client", { bytes: 32_000 }],
  // It hands any binary content to an API that refuses the whole request over a type that it does not know.
  ["gemini-cli-mcp-client", {
    bytes: 38_000,
    mediaTypes: /^(image\/(png|jpeg|webp)|application\/pdf)$|^(audio|video|text)\//,
  }],
  ["opencode", { lines: 1990 }],
]);

export function clientOf(server: Handshake, { envelope = {} }: ClientRequest): Client {
  const own = envelope[`${ENVELOPE_PREFIX}clientCapabilities`];
  const info = envelope[`${ENVELOPE_PREFIX}clientInfo`] as { name: string } | undefined;
  return {
    name: (info ?? server.getClientVersion?.())?.name,
    revision: own ? undefined : server.getNegotiatedProtocolVersion?.(),
    capabilities: own ?? server.getClientCapabilities() ?? {},
    repeats: own !== undefined,
  };
}

/** The requests that a client has said it takes. */
export function methodsOf({ capabilities: { elicitation, sampling, roots } }: Client): ClientMessage["method"][] {
  return [
    // An empty capability means forms, as it did before there were modes.
    ...elicitation && (elicitation.form || !elicitation.url) ? ["elicitation/create" as const] : [],
    ...sampling ? ["sampling/createMessage" as const] : [],
    ...roots ? ["roots/list" as const] : [],
  ];
}

/** Kept, since what the sandbox works out is cached by the settings' identity. */
const narrowed = new WeakMap<Settings, Map<number, Settings>>();

/** The scope with this client's limits on a reply. A `max_output_bytes` that the user set stands. */
export function scopeFor(scope: Scope, { name }: Client): Scope {
  const { bytes, ...replyLimits } = LIMITS.get(name) ?? {};
  if (!bytes || scope.config.max_output_bytes) return { ...scope, replyLimits };
  const byLimit = narrowed.get(scope.settings) ?? new Map<number, Settings>();
  const settings = Object.assign(byLimit.get(bytes) ?? {}, scope.settings, { max_output_bytes: bytes });
  narrowed.set(scope.settings, byLimit.set(bytes, settings));
  return { ...scope, settings, replyLimits };
}
