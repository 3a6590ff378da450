import { definePackage, type ToolPackage } from "../../core/kit/package.ts";

/** Show and change settings, and trust a workspace. */
export const config: ToolPackage = definePackage({
  name: "config",
  summary: "Show and change settings, and trust a workspace",
  tools: {
    config_get: async () => (await import("./config_get.ts")).ConfigGetTool,
    config_set: async () => (await import("./config_set.ts")).ConfigSetTool,
  },
  permissions: ["write"],
  bundles: ["dev", "extras"],
});
