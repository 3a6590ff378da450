import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { llm } from "./package.ts";
import "../core.ts";

export { LlmConsensusTool } from "./consensus.ts";
export { LlmModelsTool } from "./models.ts";
export { LlmQueryTool } from "./query.ts";
export type { Usage } from "./usage.ts";
export { llm };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(llm);
