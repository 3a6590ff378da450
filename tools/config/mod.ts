import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { config } from "./package.ts";
import "../core.ts";

export { ConfigGetTool } from "./config_get.ts";
export { ConfigSetTool } from "./config_set.ts";
export { config };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(config);
