import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { reasoning } from "./package.ts";

export { CriticTool } from "./critic.ts";
export { ThinkTool } from "./think.ts";
export { reasoning };
export const registerTools: RegisterTools = await registrar(reasoning);
