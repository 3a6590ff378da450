import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { mcp } from "./package.ts";

export { McpAddTool } from "./mcp_add.ts";
export { McpCallTool } from "./mcp_call.ts";
export { McpListTool } from "./mcp_list.ts";
export { McpRemoveTool } from "./mcp_remove.ts";
export { mcp };
export const registerTools: RegisterTools = await registrar(mcp);
