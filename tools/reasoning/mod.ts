import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { reasoning } from "./package.ts";
import "../core.ts";

export { CriticTool } from "./critic.ts";
export { ThinkTool } from "./think.ts";
export { reasoning };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(reasoning);
