import { Runtime } from "../call/runtime.ts";
import type { PermissionManager } from "../policy/permission_manager.ts";
import type { Tool } from "../tool/tool.ts";
import { clientCaller, type ClientRequest } from "./client_caller.ts";
import { annotationsOf, toReply } from "./reply.ts";

/** Your own `McpServer`, of SDK 1.x or 2.x. */
export interface HostServer {
  registerTool(name: string, config: never, handler: never): unknown;
}

interface FirstSdkRequest extends Pick<ClientRequest, "signal" | "_meta"> {
  sendNotification: ClientRequest["notify"];
}

/** Adds tools to a server that is not hanzo's own. Their calls still go through `invoke`. */
export function registerOnServer(server: HostServer, tools: readonly Tool[], permissions?: PermissionManager): Runtime {
  const runtime = new Runtime({ tools, permissions, workspace: permissions?.base, driver: "model" });
  for (const { name, description, input, effect } of tools) {
    const config = { description, inputSchema: input, annotations: annotationsOf(effect) };
    const handler = async (given: unknown, extra: { mcpReq: ClientRequest } | FirstSdkRequest) =>
      toReply(await runtime.invoke(name, given, clientCaller("mcpReq" in extra ? extra.mcpReq : fromFirstSdk(extra))));
    server.registerTool(name, config as never, handler as never);
  }
  return runtime;
}

function fromFirstSdk({ signal, _meta, sendNotification: notify }: FirstSdkRequest): ClientRequest {
  return {
    signal,
    _meta,
    notify,
    log: (level, data) => notify({ method: "notifications/message", params: { level, data } }),
  };
}
