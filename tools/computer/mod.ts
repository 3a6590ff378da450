import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { computer } from "./package.ts";
import "../core.ts";

export { ComputerActTool } from "./act.ts";
export { ComputerScreenshotTool } from "./screenshot.ts";
export { ComputerWindowsTool } from "./windows.ts";
export { computer };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(computer);
