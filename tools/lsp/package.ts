import { RIPGREP } from "../../core/host/ripgrep.ts";
import { SYNTAX_ASSETS } from "../../core/syntax/assets.ts";
import type { ToolPackage } from "../../core/tool/package.ts";

export const lsp: ToolPackage = {
  name: "lsp",
  summary: "Definitions, references and diagnostics from language servers",
  tools: {
    lsp_query: async () => (await import("./lsp_query.ts")).LspQueryTool,
    lsp_diagnostics: async () => (await import("./lsp_diagnostics.ts")).LspDiagnosticsTool,
    lsp_status: async () => (await import("./lsp_status.ts")).LspStatusTool,
  },
  assets: [...SYNTAX_ASSETS, RIPGREP],
};
