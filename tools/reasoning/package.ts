import { definePackage, type ToolPackage } from "../../core/kit/package.ts";

/** Record a chain of thoughts and critiques of it. */
export const reasoning: ToolPackage = definePackage({
  name: "reasoning",
  summary: "Record a chain of thoughts and critiques of it",
  tools: {
    think: async () => (await import("./think.ts")).ThinkTool,
    critic: async () => (await import("./critic.ts")).CriticTool,
  },
  permissions: ["write"],
  bundles: ["dev", "extras"],
});
