import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { computer } from "./package.ts";

export { ComputerActTool } from "./act.ts";
export { ComputerScreenshotTool } from "./screenshot.ts";
export { ComputerWindowsTool } from "./windows.ts";
export { computer };
export const registerTools: RegisterTools = await registrar(computer);
