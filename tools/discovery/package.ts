import { definePackage, type ToolPackage, USUAL_PERMISSIONS } from "../../core/kit/package.ts";

/** Find and call the tools that a client is not shown. */
export const discovery: ToolPackage = definePackage({
  name: "discovery",
  summary: "Find and call the tools that a client is not shown",
  tools: {
    tool_search: async () => (await import("./tool_search.ts")).ToolSearchTool,
    tool_call: async () => (await import("./tool_call.ts")).ToolCallTool,
  },
  // It reaches plugins, which load on first use.
  permissions: USUAL_PERMISSIONS,
  gateway: "tool_call",
  bundles: ["default", "extras"],
});
