import type { ToolPackage } from "../../core/tool/package.ts";

export const discovery: ToolPackage = {
  name: "discovery",
  summary: "Find and call the tools that a client is not shown",
  tools: {
    tool_search: async () => (await import("./tool_search.ts")).ToolSearchTool,
    tool_call: async () => (await import("./tool_call.ts")).ToolCallTool,
  },
};
