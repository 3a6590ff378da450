import * as z from "zod";
import { toToolError } from "../base/error.ts";
import type { JsonSchema } from "../base/json_schema.ts";
import { failure } from "../base/result.ts";
import { Runtime } from "../call/runtime.ts";
import { loadConfig } from "../config/load.ts";
import type { ClientRequest } from "../mcp/client_caller.ts";
import { listingOf, toReply } from "../mcp/reply.ts";
import { serveToolCall } from "../mcp/tool_call.ts";
import { hanzoHome } from "../os/environment.ts";
import type { PermissionManager } from "../policy/permission_manager.ts";
import type { Declaration } from "../tool/declaration.ts";
import { declare } from "../tool/declare.ts";
import { packageOf, type ToolPackage } from "../tool/package.ts";
import { readStates, type ToolStates } from "../tool/states.ts";
import type { Tool } from "../tool/tool.ts";
import { ToolSet } from "../tool/tool_set.ts";

/** Your own `McpServer`, of SDK 1.x or 2.x. */
export interface HostServer {
  registerTool(name: string, config: never, handler: never): unknown;
  readonly server: { onclose?: () => void; getClientCapabilities(): object | undefined };
}

/** `false` leaves out a tool or a package. A tool's own entry wins over its package's. */
export type Enabled = Readonly<Record<string, boolean>>;

/** Adds a package's tools to your server, and returns those that it lists. */
export type RegisterTools = (server: HostServer, permissionManager?: PermissionManager, enabled?: Enabled) => Tool[];

interface FirstSdkRequest extends Pick<ClientRequest, "signal" | "_meta"> {
  sendNotification: ClientRequest["notify"];
  sendRequest(request: object, resultSchema: z.ZodType, options: object): Promise<unknown>;
}

/** What the SDK returns for a tool. `update` also tells the client that the list has changed. */
interface Listing {
  enabled: boolean;
  update(changes: { enabled: boolean }): void;
  remove(): void;
}

/** The tools on one server under one `PermissionManager`. They share a runtime, so that one can call another. */
class Hosted {
  readonly tools = new ToolSet([]);
  readonly #listed = new Map<string, { listing: Listing; packageName: string }>();
  #runtime?: Promise<Runtime>;

  constructor(readonly server: HostServer, readonly permissions?: PermissionManager) {
    whenClosed(server.server, () => this.#close());
    const reference = new WeakRef(this);
    everyHosted.add(reference);
    forgetting.register(this, reference);
  }

  list(declaration: Declaration): void {
    const { name, inputSchema, ...about } = listingOf(declaration);
    const config = { ...about, inputSchema: listedAs(inputSchema) };
    const handler = async (input: unknown, extra: { mcpReq: ClientRequest } | FirstSdkRequest) => {
      try {
        const request = "mcpReq" in extra ? extra.mcpReq : fromFirstSdk(extra);
        const runtime = await this.runtime();
        return await serveToolCall({ runtime, scope: runtime.scope, server: this.server.server, request }, name, input);
      } catch (error) {
        return toReply(failure(toToolError(error)));
      }
    };
    const listing = this.server.registerTool(name, config as never, handler as never) as Listing;
    this.#listed.set(name, { listing, packageName: declaration.package });
  }

  followStates(states: ToolStates): void {
    for (const [name, { listing, packageName }] of this.#listed) {
      const enabled = isEnabled(states, name, packageName);
      if (listing.enabled !== enabled) listing.update({ enabled });
    }
  }

  /** Takes what the config files disable off the list. They cannot be read in the same turn as a tool is added. */
  async unlistDisabled(): Promise<void> {
    const { scope } = await this.runtime();
    for (const [name, { listing }] of this.#listed) {
      if (this.tools.whyDisabled(name, scope, {}) && this.#listed.delete(name)) listing.remove();
    }
  }

  runtime(): Promise<Runtime> {
    return this.#runtime ??= this.#start().catch((error) => {
      this.#runtime = undefined;
      throw error;
    });
  }

  async #start(): Promise<Runtime> {
    const { tools, permissions } = this;
    // Starting in / does not make it a workspace.
    const workspace = permissions?.base === "/" ? undefined : permissions?.base;
    const { config, layers, warnings } = await loadConfig({ workspace });
    for (const warning of warnings) console.error(`hanzo: ${warning}`);
    const runtime = new Runtime({ tools, permissions, workspace, config, layers, driver: "model" });
    // A program may exit without closing its server.
    addEventListener("unload", () => void runtime.children.stopAll(), { signal: runtime.signal });
    return runtime;
  }

  #close(): void {
    const runtime = this.#runtime;
    this.#runtime = undefined;
    runtime?.then((it) => it.close()).catch((error) => console.error(`hanzo: ${toToolError(error).message}`));
  }
}

const hosted = new WeakMap<HostServer, Map<PermissionManager | undefined, Hosted>>();
const everyHosted = new Set<WeakRef<Hosted>>();
// A program may make a server for each request.
const forgetting = new FinalizationRegistry<WeakRef<Hosted>>((reference) => everyHosted.delete(reference));

/** Hides the tools that are now disabled from every server's list, and shows those that are enabled again. */
export function relistOnServers(): void {
  const states = readStates(hanzoHome());
  for (const reference of everyHosted) reference.deref()?.followStates(states);
}

function isEnabled(states: ToolStates, name: string, packageName: string): boolean {
  return states[name] !== false && states[packageName] !== false;
}

export function hostedOn(server: HostServer, permissions?: PermissionManager): Hosted {
  if (!hosted.has(server)) hosted.set(server, new Map());
  const byPermissions = hosted.get(server)!;
  if (!byPermissions.has(permissions)) byPermissions.set(permissions, new Hosted(server, permissions));
  return byPermissions.get(permissions)!;
}

/** Adds tools to a server that is not hanzo's own. Their calls still go through `invoke`. */
export function registerOnServer(server: HostServer, tools: readonly Tool[], permissions?: PermissionManager): Tool[] {
  return registerLoaded(packageOf("custom", "Your own tools", tools), tools, [])(server, permissions);
}

/** Loads a package's tools, so that they can be added to a server at once. */
export async function registrar(toolPackage: ToolPackage): Promise<RegisterTools> {
  const tools = await Promise.all(Object.values(toolPackage.tools).map((load) => load()));
  return registerLoaded(toolPackage, tools, await toolPackage.unlisted?.() ?? []);
}

function registerLoaded(toolPackage: ToolPackage, tools: readonly Tool[], unlisted: readonly string[]): RegisterTools {
  return (server, permissions, enabled = {}) => {
    const { name: packageName, summary } = toolPackage;
    const chosen = tools.filter(({ name }) => (enabled[name] ?? enabled[packageName]) !== false);
    const states = readStates(hanzoHome());
    const listed = chosen.filter(({ name }) => !unlisted.includes(name) && isEnabled(states, name, packageName));
    const host = hostedOn(server, permissions);
    const declarations = listed.map((tool) => declare(tool, packageName));
    host.tools.add({ ...toolPackage, ...packageOf(packageName, summary, chosen) }, declarations);
    for (const declaration of declarations) host.list(declaration);
    // A config that cannot be read is reported by every call.
    void Promise.allSettled([host.unlistDisabled()]);
    return listed;
  };
}

/** A schema that the SDK lists as this one but that lets any object through, for `invoke` to coerce and check. */
function listedAs(schema: JsonSchema): z.ZodType {
  // SDK 1.x would have it marked as draft 7, which some clients reject.
  return z.looseObject({}).meta({ ...schema, $schema: "https://json-schema.org/draft/2020-12/schema" });
}

/** Runs on every close, whatever the server's owner assigns to `onclose` before or after. */
function whenClosed(protocol: HostServer["server"], closed: () => void): void {
  if (!closers.has(protocol)) {
    const all: (() => void)[] = [];
    const chained = (own?: () => void) => (): void => {
      for (const close of all) close();
      own?.call(protocol);
    };
    let current = chained(protocol.onclose);
    closers.set(protocol, all);
    Object.defineProperty(protocol, "onclose", { get: () => current, set: (own) => current = chained(own) });
  }
  closers.get(protocol)!.push(closed);
}

const closers = new WeakMap<object, (() => void)[]>();

function fromFirstSdk({ signal, _meta, sendNotification: notify, sendRequest }: FirstSdkRequest): ClientRequest {
  return {
    signal,
    _meta,
    notify,
    send: (request, options) => sendRequest(request, z.looseObject({}), options),
    log: (level, data) => notify({ method: "notifications/message", params: { level, data } }),
  };
}
