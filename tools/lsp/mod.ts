import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { lsp } from "./package.ts";
import "../core.ts";

export { LspDiagnosticsTool } from "./lsp_diagnostics.ts";
export { LspQueryTool } from "./lsp_query.ts";
export { LspStatusTool } from "./lsp_status.ts";
export { lsp };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(lsp);
