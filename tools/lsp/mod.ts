import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { lsp } from "./package.ts";

export { LspDiagnosticsTool } from "./lsp_diagnostics.ts";
export { LspQueryTool } from "./lsp_query.ts";
export { LspStatusTool } from "./lsp_status.ts";
export { lsp };
export const registerTools: RegisterTools = await registrar(lsp);
