import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { shell } from "./package.ts";
import "../core.ts";

export { DagTool } from "../dag/dag.ts";
export { RunTool } from "../dag/run.ts";
export { NpxTool } from "./npx.ts";
export { OpenTool } from "../web/open.ts";
export { PsTool } from "./ps.ts";
export { BashTool, CshTool, DashTool, FishTool, KshTool, ShellTool, TcshTool, ZshTool } from "./shell.ts";
export { UvxTool } from "./uvx.ts";
export { CurlTool } from "../web/curl.ts";
export { JqTool } from "../web/jq.ts";
export { WgetTool } from "../web/wget.ts";
export { compileShellflow, type Expression } from "./shellflow/compile.ts";
export { type Flow, parseShellflow } from "./shellflow/parse.ts";
export { shell };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(shell);
