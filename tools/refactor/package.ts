import { ALL_PERMISSIONS, definePackage, type ToolPackage } from "../../core/kit/package.ts";

/** Rename, extract, inline and move code through language servers. */
export const refactor: ToolPackage = definePackage({
  name: "refactor",
  summary: "Rename, extract, inline and move code through language servers",
  tools: {
    refactor_rename: async () => (await import("./refactor_rename.ts")).RefactorRenameTool,
    refactor_extract: async () => (await import("./refactor_extract.ts")).RefactorExtractTool,
    refactor_inline: async () => (await import("./refactor_inline.ts")).RefactorInlineTool,
    refactor_move: async () => (await import("./refactor_move.ts")).RefactorMoveTool,
    refactor_organize_imports: async () => (await import("./refactor_organize_imports.ts")).RefactorOrganizeImportsTool,
    refactor_action: async () => (await import("./refactor_action.ts")).RefactorActionTool,
  },
  permissions: ALL_PERMISSIONS,
  bundles: ["dev", "extras"],
});
