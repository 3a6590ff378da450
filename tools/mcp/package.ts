import { ALL_PERMISSIONS, definePackage, type ToolPackage } from "../../core/kit/package.ts";

/** Use other MCP servers under hanzo's policy. */
export const mcp: ToolPackage = definePackage({
  name: "mcp",
  summary: "Use other MCP servers under hanzo's policy",
  tools: {
    mcp_add: async () => (await import("./mcp_add.ts")).McpAddTool,
    mcp_remove: async () => (await import("./mcp_remove.ts")).McpRemoveTool,
    mcp_list: async () => (await import("./mcp_list.ts")).McpListTool,
    mcp_call: async () => (await import("./mcp_call.ts")).McpCallTool,
  },
  proxies: { gate: "mcp_call", load: async () => (await import("./proxies.ts")).PROXIES },
  content: {
    gate: "mcp_call",
    load: async (context) => context.settings.mcp_servers ? (await import("./content.ts")).proxiedContent(context) : [],
  },
  permissions: ALL_PERMISSIONS,
  config: {
    mcp_servers: {
      schema: async () => (await import("./config.ts")).mcpServersSection,
      // Another server's arguments and secrets are not for one with a command or URL of its own.
      replaces: ({ command, url }) => Boolean(command || url),
    },
  },
  bundles: ["extras"],
});
