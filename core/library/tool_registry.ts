import { hanzoHome } from "../os/environment.ts";
import { readStates, setState } from "../tool/states.ts";
import type { Tool } from "../tool/tool.ts";
import { type HostServer, registerOnServer, relistOnServers } from "./register.ts";

/** Enables, disables and registers tools. States are saved in `~/.hanzo/mcp/tool_states.json`. */
export class ToolRegistry {
  /** `name` is a tool or a package. */
  static setToolEnabled(name: string, enabled: boolean, persist = true): void {
    setState(hanzoHome(), name, enabled, persist);
    relistOnServers();
  }

  static isToolEnabled(name: string): boolean {
    return readStates(hanzoHome())[name] !== false;
  }

  /** Adds a tool to your own `McpServer`, unless it is disabled. */
  static registerTool(server: HostServer, tool: Tool & { register?(server: HostServer): void }): void {
    if (!ToolRegistry.isToolEnabled(tool.name)) return;
    if (tool.register) tool.register(server);
    else registerOnServer(server, [tool]);
  }

  static registerTools(server: HostServer, tools: readonly Tool[]): void {
    for (const tool of tools) ToolRegistry.registerTool(server, tool);
  }
}
