import {
  AST_GREP_PROGRAM,
  definePackage,
  RIPGREP,
  RUNS_PROGRAMS,
  SYNTAX_ASSETS,
  type ToolPackage,
} from "../../core/kit/package.ts";

/** Outline, read, change and search code by its syntax. */
export const editor: ToolPackage = definePackage({
  name: "editor",
  summary: "Outline, read, change and search code by its syntax",
  tools: {
    editor_outline: async () => (await import("./editor_outline.ts")).EditorOutlineTool,
    editor_map: async () => (await import("./editor_map.ts")).EditorMapTool,
    editor_symbol: async () => (await import("./editor_symbol.ts")).EditorSymbolTool,
    editor_edit: async () => (await import("./editor_edit.ts")).EditorEditTool,
    editor_find: async () => (await import("./editor_find.ts")).EditorFindTool,
    editor_rewrite: async () => (await import("./editor_rewrite.ts")).EditorRewriteTool,
  },
  assets: [...SYNTAX_ASSETS, AST_GREP_PROGRAM, RIPGREP],
  permissions: [...RUNS_PROGRAMS, "ffi"],
  bundles: ["dev", "extras"],
});
