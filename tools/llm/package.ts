import { definePackage, type ToolPackage } from "../../core/kit/package.ts";

/** Ask language models: OpenAI, Anthropic, Google or any compatible server. */
export const llm: ToolPackage = definePackage({
  name: "llm",
  summary: "Ask language models: OpenAI, Anthropic, Google or any compatible server",
  tools: {
    llm_query: async () => (await import("./query.ts")).LlmQueryTool,
    llm_consensus: async () => (await import("./consensus.ts")).LlmConsensusTool,
    llm_models: async () => (await import("./models.ts")).LlmModelsTool,
  },
  // A long answer is saved for the `read` tool.
  permissions: ["net", "write?"],
  config: { llm: { schema: async () => (await import("./config.ts")).llmSection } },
  bundles: ["ai", "extras"],
});
