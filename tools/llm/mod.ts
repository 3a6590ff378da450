/** The llm package as a library. */
export { LlmConsensusTool } from "./consensus.ts";
export { LlmModelsTool } from "./models.ts";
export { llm } from "./package.ts";
export { LlmQueryTool } from "./query.ts";
export type { Usage } from "./usage.ts";
