import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { discovery } from "./package.ts";
import "../core.ts";

export { ToolCallTool } from "./tool_call.ts";
export { ToolSearchTool } from "./tool_search.ts";
export { discovery };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(discovery);
