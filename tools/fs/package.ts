import { definePackage, PDF_CHARACTER_MAPS, RIPGREP, RUNS_PROGRAMS, type ToolPackage } from "../../core/kit/package.ts";

/** Read, change and search files. */
export const fs: ToolPackage = definePackage({
  name: "fs",
  summary: "Read, change and search files",
  tools: {
    read: async () => (await import("./read.ts")).ReadTool,
    write: async () => (await import("./write.ts")).WriteTool,
    edit: async () => (await import("./edit.ts")).EditTool,
    patch: async () => (await import("./patch.ts")).PatchTool,
    replace: async () => (await import("./replace.ts")).ReplaceTool,
    ls: async () => (await import("./ls.ts")).LsTool,
    glob: async () => (await import("./glob.ts")).GlobTool,
    search: async () => (await import("./search.ts")).GrepTool,
    stat: async () => (await import("./stat.ts")).StatTool,
    move: async () => (await import("./move.ts")).MoveTool,
    copy: async () => (await import("./copy.ts")).CopyTool,
    remove: async () => (await import("./remove.ts")).RemoveTool,
    mkdir: async () => (await import("./mkdir.ts")).MkdirTool,
    undo: async () => (await import("./undo.ts")).UndoTool,
  },
  content: { gate: "read", load: async () => [(await import("./saved_outputs.ts")).SAVED_OUTPUTS] },
  assets: [RIPGREP, PDF_CHARACTER_MAPS],
  permissions: ["write?"],
  toolPermissions: {
    read: [],
    stat: [],
    ls: RUNS_PROGRAMS,
    glob: RUNS_PROGRAMS,
    search: RUNS_PROGRAMS,
    replace: [...RUNS_PROGRAMS, "write?"],
  },
  bundles: ["default", "dev", "extras"],
  bundledTools: { extras: ["replace", "undo"] },
});
