import { RIPGREP } from "../../core/host/ripgrep.ts";
import { AST_GREP_PROGRAM, SYNTAX_ASSETS } from "../../core/syntax/assets.ts";
import type { ToolPackage } from "../../core/tool/package.ts";

export const editor: ToolPackage = {
  name: "editor",
  summary: "Outline, read, change and search code by its syntax",
  tools: {
    editor_outline: async () => (await import("./editor_outline.ts")).EditorOutlineTool,
    editor_symbol: async () => (await import("./editor_symbol.ts")).EditorSymbolTool,
    editor_edit: async () => (await import("./editor_edit.ts")).EditorEditTool,
    editor_find: async () => (await import("./editor_find.ts")).EditorFindTool,
    editor_rewrite: async () => (await import("./editor_rewrite.ts")).EditorRewriteTool,
  },
  assets: [...SYNTAX_ASSETS, AST_GREP_PROGRAM, RIPGREP],
};
