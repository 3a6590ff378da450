import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { mcp } from "./package.ts";
import "../core.ts";

export { McpAddTool } from "./mcp_add.ts";
export { McpCallTool } from "./mcp_call.ts";
export { McpListTool } from "./mcp_list.ts";
export { McpRemoveTool } from "./mcp_remove.ts";
export { mcp };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(mcp);
