import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { shell } from "./package.ts";

export { DagTool } from "./dag.ts";
export { NpxTool } from "./npx.ts";
export { OpenTool } from "./open.ts";
export { PsTool } from "./ps.ts";
export { BashTool, CshTool, DashTool, FishTool, KshTool, ShellTool, TcshTool, ZshTool } from "./shell.ts";
export { UvxTool } from "./uvx.ts";
export { CurlTool } from "./web/curl.ts";
export { JqTool } from "./web/jq.ts";
export { WgetTool } from "./web/wget.ts";
export { shell };
export const registerTools: RegisterTools = await registrar(shell);
