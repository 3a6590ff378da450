import { definePackage, type ToolPackage } from "../../core/kit/package.ts";

/** Keep a task list for the workspace. */
export const todo: ToolPackage = definePackage({
  name: "todo",
  summary: "Keep a task list for the workspace",
  tools: {
    todo_add: async () => (await import("./todo_add.ts")).TodoAddTool,
    todo_list: async () => (await import("./todo_list.ts")).TodoListTool,
    todo_update: async () => (await import("./todo_update.ts")).TodoUpdateTool,
    todo_remove: async () => (await import("./todo_remove.ts")).TodoRemoveTool,
  },
  permissions: ["write"],
  bundles: ["dev"],
});
