import { ALL_PERMISSIONS, definePackage, RIPGREP, SYNTAX_ASSETS, type ToolPackage } from "../../core/kit/package.ts";

/** Definitions, references and diagnostics from language servers. */
export const lsp: ToolPackage = definePackage({
  name: "lsp",
  summary: "Definitions, references and diagnostics from language servers",
  tools: {
    lsp_query: async () => (await import("./lsp_query.ts")).LspQueryTool,
    lsp_diagnostics: async () => (await import("./lsp_diagnostics.ts")).LspDiagnosticsTool,
    lsp_status: async () => (await import("./lsp_status.ts")).LspStatusTool,
  },
  assets: [...SYNTAX_ASSETS, RIPGREP],
  permissions: ALL_PERMISSIONS,
  config: { lsp: { schema: async () => (await import("./config.ts")).lspSection } },
  bundles: ["dev", "extras"],
});
