import type { ToolPackage } from "../../core/tool/package.ts";

export const llm: ToolPackage = {
  name: "llm",
  summary: "Ask language models: OpenAI, Anthropic, Google or any compatible server",
  tools: {
    llm_query: async () => (await import("./query.ts")).LlmQueryTool,
    llm_consensus: async () => (await import("./consensus.ts")).LlmConsensusTool,
    llm_models: async () => (await import("./models.ts")).LlmModelsTool,
  },
};
