import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { config } from "./package.ts";

export { ConfigGetTool } from "./config_get.ts";
export { ConfigSetTool } from "./config_set.ts";
export { config };
export const registerTools: RegisterTools = await registrar(config);
