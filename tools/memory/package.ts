import { ALL_PERMISSIONS, definePackage, type ToolPackage } from "../../core/kit/package.ts";
import { SEARCH_ASSETS } from "../vector/assets.ts";

/** Remember facts between conversations. */
export const memory: ToolPackage = definePackage({
  name: "memory",
  summary: "Remember facts between conversations",
  tools: {
    memory_store: async () => (await import("./store.ts")).MemoryStoreTool,
    memory_recall: async () => (await import("./recall.ts")).MemoryRecallTool,
    memory_list: async () => (await import("./list.ts")).MemoryListTool,
    memory_update: async () => (await import("./update.ts")).MemoryUpdateTool,
    memory_forget: async () => (await import("./forget.ts")).MemoryForgetTool,
    memory_export: async () => (await import("./export.ts")).MemoryExportTool,
    memory_import: async () => (await import("./import.ts")).MemoryImportTool,
  },
  assets: SEARCH_ASSETS,
  permissions: ALL_PERMISSIONS,
  bundles: ["ai", "extras"],
});
