import type { ToolPackage } from "../../core/tool/package.ts";

export const mcp: ToolPackage = {
  name: "mcp",
  summary: "Use other MCP servers under hanzo's policy",
  tools: {
    mcp_add: async () => (await import("./mcp_add.ts")).McpAddTool,
    mcp_remove: async () => (await import("./mcp_remove.ts")).McpRemoveTool,
    mcp_list: async () => (await import("./mcp_list.ts")).McpListTool,
    mcp_call: async () => (await import("./mcp_call.ts")).McpCallTool,
  },
  proxies: { gate: "mcp_call", load: async () => (await import("./proxies.ts")).PROXIES },
};
