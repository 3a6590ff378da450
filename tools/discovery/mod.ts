import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { discovery } from "./package.ts";

export { ToolCallTool } from "./tool_call.ts";
export { ToolSearchTool } from "./tool_search.ts";
export { discovery };
export const registerTools: RegisterTools = await registrar(discovery);
