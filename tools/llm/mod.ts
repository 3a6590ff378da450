import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { llm } from "./package.ts";

export { LlmConsensusTool } from "./consensus.ts";
export { LlmModelsTool } from "./models.ts";
export { LlmQueryTool } from "./query.ts";
export type { Usage } from "./usage.ts";
export { llm };
export const registerTools: RegisterTools = await registrar(llm);
