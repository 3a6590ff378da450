import * as z from "zod";
import { defineTool, summaryOf, type ToolContext, type ToolResult } from "../../core/kit/tool.ts";
import { Hub } from "./hub.ts";
import { declarationOf } from "./proxies.ts";
import { accessTo, serverName, serversOf, targetOf, usableServer } from "./servers.ts";

/** The `mcp_list` tool: list the other MCP servers that are configured. */
export const McpListTool = defineTool({
  name: "mcp_list",
  description: "List the other MCP servers that are configured. Given a name, start that server and list its tools. " +
    "Returns each server's state and address, or each tool's name and summary. tool_search gives its input schema.",
  effect: "execute",
  title: "List MCP servers",
  keywords: "connected, integrations, available, which servers, what servers, tools of a server",
  input: z.strictObject({ name: serverName.optional().describe("A server whose tools to list.") }),
  cli: { positionals: ["name"], examples: ["hanzo mcp list", "hanzo mcp list everything --json"] },
  access: ({ name }, scope) => name ? accessTo(usableServer(name, scope)) : {},
  call: (context, { name }) => name ? listTools(context, name) : listServers(context),
});

function listServers(context: ToolContext): ToolResult {
  const servers = serversOf(context.scope).map((server) => ({
    name: server.name,
    transport: server.url ? "http" : "stdio",
    target: targetOf(server),
    status: server.enabled === false ? "disabled" : Hub.of(context).isRunning(server.name) ? "running" : "idle",
  }));
  const lines = servers.map(({ name, transport, status, target }) => `${name} (${transport}, ${status}): ${target}`);
  return { text: lines.join("\n") || "No servers. `hanzo mcp add` adds one.", data: { servers } };
}

async function listTools(context: ToolContext, server: string): Promise<ToolResult> {
  const hub = Hub.of(context);
  const found = await hub.using(context, usableServer(server, context.scope), (it) => hub.toolsOf(context, it));
  const tools = found.map((tool) => {
    const { name, description, inputSchema } = declarationOf(server, tool);
    return { name, tool: tool.name, description, input_schema: inputSchema };
  });
  const lines = tools.map(({ name, description, input_schema }) =>
    `${name}(${Object.keys(input_schema.properties!).join(", ")}): ${summaryOf(description)}`
  );
  return { text: lines.join("\n") || `${server} has no tools.`, data: { server, tools } };
}
