import type { ToolPackage } from "../../core/tool/package.ts";

export const config: ToolPackage = {
  name: "config",
  summary: "Show and change settings, and trust a workspace",
  tools: {
    config_get: async () => (await import("./config_get.ts")).ConfigGetTool,
    config_set: async () => (await import("./config_set.ts")).ConfigSetTool,
  },
};
