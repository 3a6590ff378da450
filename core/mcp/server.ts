import { type ListToolsResult, Server } from "@modelcontextprotocol/server";
import { VERSION } from "../base/version.ts";
import type { Runtime } from "../call/runtime.ts";
import type { Selection } from "../registry/selection.ts";
import type { ClientRequest } from "./client_caller.ts";
import type { ContentParams } from "./content.ts";
import { listingOf } from "./reply.ts";
import { Subscriptions } from "./subscriptions.ts";
import { serveToolCall } from "./tool_call.ts";

export interface ServerOptions {
  selection: Selection;
  /** Also send each result's data as `structuredContent`. */
  structured?: boolean;
  /** Whether anyone but the user's own client could connect. */
  exposed?: boolean;
  /** Told before each tool call. */
  onCall?(): void;
}

/** The data repeats the text with JSON's overhead, so it gets more room. */
const STRUCTURED_ROOM = 4;
const CONTENT_METHODS = [
  "resources/list",
  "resources/templates/list",
  "resources/read",
  "prompts/list",
  "prompts/get",
  "completion/complete",
] as const;

/** An MCP server over a runtime. The same one serves every protocol revision. */
export function createServer(runtime: Runtime, options: ServerOptions, era: "legacy" | "modern"): Server {
  const { selection, structured, exposed, onCall } = options;
  // From 2026-07-28 the SDK keeps subscriptions to itself, so hanzo would not know what to watch.
  const subscribe = era === "legacy" || undefined;
  const scope = { ...runtime.scope, tools: selection.callable };
  const server = new Server({ name: "hanzo", version: VERSION }, {
    capabilities: { tools: {}, logging: {}, resources: { subscribe }, prompts: {}, completions: {} },
    instructions: instructions(runtime, selection),
  });

  server.setRequestHandler("tools/list", async () => {
    const declarations = await runtime.tools.declarations(runtime.tools.enabled(scope, selection.listed));
    return { tools: declarations.map(listingOf) } as ListToolsResult;
  });

  server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => {
    onCall?.();
    const room = structured ? STRUCTURED_ROOM * scope.settings.max_output_bytes : undefined;
    return serveToolCall({ runtime, scope, server, exposed, request: mcpReq }, params.name, params.arguments, room);
  });

  const answer = async (method: string, params: unknown, request: ClientRequest): Promise<object> => {
    onCall?.();
    const { serveContent } = await import("./content.ts");
    return serveContent({ runtime, scope, server, exposed, request }, method, params as ContentParams);
  };
  for (const method of CONTENT_METHODS) {
    server.setRequestHandler(method, ({ params }, { mcpReq }) => answer(method, params, mcpReq) as never);
  }
  if (!subscribe) return server;

  const subscriptions = new Subscriptions(server, runtime.signal);
  server.setRequestHandler("resources/subscribe", async ({ method, params }, { mcpReq }) => {
    const { version } = await answer(method, params, mcpReq) as { version?: () => unknown };
    await subscriptions.add(params.uri, version);
    return {};
  });
  server.setRequestHandler("resources/unsubscribe", ({ params }) => (subscriptions.remove(params.uri), {}));
  return server;
}

function instructions({ scope }: Runtime, { listed }: Selection): string {
  // A client that defers tools may show only the first 250 characters, and they decide whether it looks any further.
  return [
    "hanzo is a coding toolkit: edit files with undo, run sandboxed commands, parallel graphs and cached tasks, " +
    "navigate and refactor code, drive a browser, query databases, run notebooks, keep memories and delegate to agents.",
    scope.hasWorkspace
      ? `Paths are relative to the workspace, ${scope.workspace}.`
      : "There is no workspace: ask the user to start hanzo with --workspace DIR.",
    listed.includes("tool_search") &&
    "More tools exist than are listed: find them with tool_search and run them with tool_call.",
    "A failed call names its code and the way out. A cut reply says how to get the rest.",
  ].filter(Boolean).join(" ");
}
