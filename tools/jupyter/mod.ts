import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { jupyter } from "./package.ts";
import "../core.ts";

export { JupyterEditTool } from "./edit.ts";
export { JupyterExecuteTool } from "./execute.ts";
export { JupyterKernelTool } from "./kernel.ts";
export { JupyterReadTool } from "./read.ts";
export { jupyter };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(jupyter);
