import {
  type CallToolResult,
  Client,
  METHOD_NOT_FOUND,
  type Prompt,
  ProtocolError,
  type Resource,
  type ResourceTemplateType,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Tool as RemoteTool,
} from "@modelcontextprotocol/client";
import {
  type ErrorCode,
  HIDDEN,
  LONGEST_TIMER_MS,
  messageOf,
  redactText,
  settlesWithin,
  type ToolContext,
  ToolError,
  VERSION,
} from "../../core/kit/tool.ts";
import { ChildTransport, Undelivered } from "./child_transport.ts";
import { expanded, type Server } from "./servers.ts";

export type { RemoteTool };

/** What a server has beside its tools. */
export interface Offer {
  resources: Resource[];
  templates: ResourceTemplateType[];
  prompts: Prompt[];
}

/** `npx` may have to download the server first. */
const START_MS = 60_000;
const GOODBYE_MS = 1000;

/** The server had gone, or had forgotten the session. It did not run the request, which is safe to repeat. */
export class NotRun extends ToolError {}

/** One run of another MCP server. Once it has closed, a new one takes its place. */
export class Connection {
  readonly ready: Promise<void>;
  closed = false;
  readonly #lifetime = new AbortController();
  #client!: Client;
  #transport?: ChildTransport | StreamableHTTPClientTransport;
  #secrets: string[] = [];

  constructor(context: ToolContext, readonly server: Server) {
    // It is shared, so the call that happens to start it must not be able to cancel it.
    this.ready = this.#open(context.with({ signal: this.#lifetime.signal }));
  }

  listTools(signal: AbortSignal): Promise<RemoteTool[]> {
    return this.#request(signal, async () => {
      if (!this.#client.getServerCapabilities()?.tools) return [];
      return (await this.#client.listTools(undefined, { signal, timeout: START_MS, cacheMode: "refresh" })).tools;
    });
  }

  listOffer(signal: AbortSignal): Promise<Offer> {
    return this.#request(signal, async () => {
      const client = this.#client;
      const has = client.getServerCapabilities() ?? {};
      const options = { signal, timeout: START_MS, cacheMode: "refresh" } as const;
      // Many servers with resources have no method for templates.
      const ifKnown = (error: unknown): undefined => {
        if (!(error instanceof ProtocolError && error.code === METHOD_NOT_FOUND)) throw error;
      };
      const [resources, templates, prompts] = await Promise.all([
        has.resources && client.listResources(undefined, options).catch(ifKnown),
        has.resources && client.listResourceTemplates(undefined, options).catch(ifKnown),
        has.prompts && client.listPrompts(undefined, options).catch(ifKnown),
      ]);
      return {
        resources: resources?.resources ?? [],
        templates: templates?.resourceTemplates ?? [],
        prompts: prompts?.prompts ?? [],
      };
    });
  }

  forward(method: "readResource" | "getPrompt" | "complete", params: object, signal: AbortSignal): Promise<object> {
    return this.#request<object>(signal, async () => {
      if (method === "complete" && !this.#client.getServerCapabilities()?.completions) {
        return { completion: { values: [] } };
      }
      return await this.#client[method](params as never, { signal, timeout: LONGEST_TIMER_MS, cacheMode: "refresh" });
    });
  }

  async call(context: ToolContext, tool: RemoteTool, input: Record<string, unknown>): Promise<CallToolResult> {
    const { signal, commits } = context;
    const mayChange = !tool.annotations?.readOnlyHint;
    if (mayChange) commits.markInDoubt();
    const result = await this.#request(signal, () =>
      this.#client.callTool({ name: tool.name, arguments: input }, {
        signal,
        // The call's own deadline applies, and not the SDK's minute.
        timeout: LONGEST_TIMER_MS,
        // The work is done by the time that a result could be found to break its schema.
        toolDefinition: { ...tool, outputSchema: undefined },
        onprogress: ({ progress, total, message }) => context.progress(progress, total, message),
      }));
    if (mayChange && !result.isError) commits.mark();
    return result;
  }

  async close(): Promise<void> {
    this.closed = true;
    const transport = this.#transport;
    if (transport instanceof StreamableHTTPClientTransport) {
      await settlesWithin(transport.terminateSession(), GOODBYE_MS);
    }
    this.#lifetime.abort(new ToolError("cancelled", `The server ${this.server.name} was stopped.`));
    await transport?.close();
  }

  async #open(context: ToolContext): Promise<void> {
    try {
      try {
        // Some older servers hang or exit when they are asked for their protocol version, so the handshake is first.
        await this.#connect(context, "legacy");
      } catch (error) {
        if (!(error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400))) throw error;
        await this.#transport?.close();
        await this.#connect(context, "auto");
      }
      this.#client.onclose = () => this.closed = true;
    } catch (error) {
      await this.close();
      throw error instanceof ToolError ? error : this.#failure("unavailable", "did not start", error);
    }
  }

  async #connect({ processes, network, signal }: ToolContext, mode: "legacy" | "auto"): Promise<void> {
    const { name, command, args, url, env, headers } = this.server;
    const given = (url ? headers : env) ?? {};
    const values = expanded(given, name);
    const references = Object.values(given).flatMap((value) => value.match(/\$\{\w+\}/g) ?? []);
    this.#secrets = Object.values(expanded(Object.fromEntries(references.entries()), name)).filter(Boolean);
    if (url) {
      const fetch = (target: string | URL, init?: RequestInit) => network.fetch(target, init);
      this.#transport = new StreamableHTTPClientTransport(new URL(url), { fetch, requestInit: { headers: values } });
    } else {
      const child = await processes.start({
        program: command!,
        args,
        env: values,
        stdin: "piped",
        lifetime: "runtime",
      });
      this.#transport = new ChildTransport(child);
    }
    this.#client = new Client({ name: "hanzo", version: VERSION }, { versionNegotiation: { mode } });
    await this.#client.connect(this.#transport, { signal, timeout: START_MS });
  }

  async #request<T>(signal: AbortSignal, send: () => Promise<T>): Promise<T> {
    try {
      return await send();
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ProtocolError) throw this.#failure("server_error", "refused the request", error);
      const transport = this.#transport;
      const sessionLost = error instanceof SdkHttpError && [400, 404].includes(error.status) &&
        transport instanceof StreamableHTTPClientTransport && transport.sessionId;
      const notRun = sessionLost || error instanceof Undelivered;
      const broken = this.closed || notRun || error instanceof ToolError;
      if (!broken) throw this.#failure("server_error", "gave no usable answer", error);
      await this.close();
      const what = "was lost, so the result is unknown. The next call connects again";
      const failure = this.#failure("connection_closed", what, error);
      throw notRun ? new NotRun("connection_closed", failure.message) : failure;
    }
  }

  #failure(code: ErrorCode, what: string, cause: unknown): ToolError {
    const child = this.#transport instanceof ChildTransport && this.closed ? this.#transport : undefined;
    const status = cause instanceof SdkHttpError ? `HTTP ${cause.status}: ` : "";
    const noise = child?.noise.trim() ? `. It printed:\n${child.noise.trim()}` : "";
    const remedy = cause instanceof SdkHttpError && cause.status === 401
      ? `. hanzo does not log in with OAuth: give a token in mcp_servers.${this.server.name}.headers.`
      : "";
    const detail = `${status}${child?.ending ?? messageOf(cause)}${noise}`;
    const safe = redactText(this.#secrets.reduce((text, secret) => text.replaceAll(secret, HIDDEN), detail), 3000);
    return new ToolError(code, `The server ${this.server.name} ${what}: ${safe}${remedy}`);
  }
}
