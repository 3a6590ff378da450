import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { jupyter } from "./package.ts";

export { JupyterEditTool } from "./edit.ts";
export { JupyterExecuteTool } from "./execute.ts";
export { JupyterKernelTool } from "./kernel.ts";
export { JupyterReadTool } from "./read.ts";
export { jupyter };
export const registerTools: RegisterTools = await registrar(jupyter);
