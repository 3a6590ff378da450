import type { ToolPackage } from "../../core/tool/package.ts";

export const reasoning: ToolPackage = {
  name: "reasoning",
  summary: "Record a chain of thoughts and critiques of it",
  tools: {
    think: async () => (await import("./think.ts")).ThinkTool,
    critic: async () => (await import("./critic.ts")).CriticTool,
  },
};
