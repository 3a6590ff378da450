import {
  createMcpHandler,
  isLegacyRequest,
  McpServer,
  type Server,
  WebStandardStreamableHTTPServerTransport as SessionTransport,
} from "@modelcontextprotocol/server";
import { hostHeaderValidationResponse, originValidationResponse } from "@modelcontextprotocol/server";
import { timingSafeEqual } from "node:crypto";
import { messageOf, ToolError } from "../base/error.ts";
import { VERSION } from "../base/version.ts";
import type { Runtime } from "../call/runtime.ts";
import { SentEvents } from "./sent_events.ts";
import { createServer, type ServerOptions } from "./server.ts";

export interface HttpOptions extends ServerOptions, GuardOptions {
  hostname: string;
  port: number;
  /** Stops the server. */
  signal: AbortSignal;
}

const LIMITS = { maxRequestBodySize: 16 * 1024 * 1024 };
const MAX_SESSIONS = 256;
const RETRY_MS = 1000;

/** Serves Streamable HTTP at /mcp, and returns the port. All clients share the runtime. */
export function serveOverHttp(runtime: Runtime, options: HttpOptions): number {
  const { hostname, port, signal } = options;
  const newServer = (era: "legacy" | "modern") => createServer(runtime, { ...options, exposed: true }, era);
  const modern = createMcpHandler(() => withHeaderChecks(newServer("modern"), runtime), {
    legacy: "reject",
    ...LIMITS,
  });
  // Clients of 2025 get a session, since only within one can they cancel a call or answer a question.
  const sessions = new Map<string, SessionTransport>();
  const sent = new SentEvents();

  async function serveLegacy(request: Request): Promise<Response> {
    const id = request.headers.get("mcp-session-id");
    if (id !== null) {
      const known = sessions.get(id);
      if (!known) return refusal(404, "The session has ended. Initialize again.");
      // The map's order is that of last use.
      sessions.delete(id);
      sessions.set(id, known);
      return await known.handleRequest(request);
    }
    const transport: SessionTransport = new SessionTransport({
      ...LIMITS,
      eventStore: sent.forSession(),
      retryInterval: RETRY_MS,
      sessionIdGenerator: () => crypto.randomUUID(),
      async onsessioninitialized(id) {
        sessions.set(id, transport);
        if (sessions.size > MAX_SESSIONS) await sessions.values().next().value!.close();
      },
    });
    transport.onclose = () => sessions.delete(transport.sessionId!);
    await newServer("legacy").connect(transport);
    return await transport.handleRequest(request);
  }

  async function serve(request: Request): Promise<Response> {
    return guard(request, options) ??
      await (await isLegacyRequest(request, undefined, LIMITS) ? serveLegacy(request) : modern.fetch(request));
  }

  try {
    return Deno.serve({ hostname, port, signal, onListen() {} }, serve).addr.port;
  } catch (error) {
    throw new ToolError("unavailable", `Cannot listen on ${hostname}:${port}: ${messageOf(error)}. Choose another.`);
  }
}

/** The SDK checks `Mcp-Param` headers against the body only for an `McpServer`, which it asks for the tool's schema. */
function withHeaderChecks(server: Server, { tools }: Runtime): McpServer {
  const toolInputSchemaJson = (name: string) => tools.knownDeclaration(name)?.inputSchema;
  return Object.assign(new McpServer({ name: "hanzo", version: VERSION }), { server, toolInputSchemaJson });
}

interface GuardOptions {
  /** The names by which the server may be reached, and from which a web page may call it. */
  hosts: string[];
  token?: string;
}

function refusal(status: number, message: string, headers?: HeadersInit): Response {
  return Response.json({ jsonrpc: "2.0", id: null, error: { code: -32000, message } }, { status, headers });
}

/** Why a request may not reach the server, as the response to send. None of its body has been read. */
function guard(request: Request, { hosts, token }: GuardOptions): Response | undefined {
  const foreign = hostHeaderValidationResponse(request, hosts) ?? originValidationResponse(request, hosts);
  if (foreign) return foreign;
  if (token !== undefined && !holdsToken(request, token)) {
    return refusal(401, "Send the header Authorization: Bearer TOKEN.", { "www-authenticate": 'Bearer realm="hanzo"' });
  }
  if (URL.parse(request.url)?.pathname !== "/mcp") return refusal(404, "The endpoint is /mcp.");
}

function holdsToken({ headers }: Request, token: string): boolean {
  const given = /^Bearer +(.*)$/i.exec(headers.get("authorization") ?? "")?.[1] ?? "";
  const [left, right] = [given, token].map((text) => new TextEncoder().encode(text));
  return left.length === right.length && timingSafeEqual(left, right);
}
