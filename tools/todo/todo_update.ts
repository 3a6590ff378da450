import * as z from "zod";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { changed, fields, findTodo, todoLine, withTodos } from "./todos.ts";

/** The `todo_update` tool: change a task's status, priority or text, such as when you start or finish it. */
export const TodoUpdateTool = defineTool({
  name: "todo_update",
  description: "Change a task's status, priority or text, such as when you start or finish it. Returns the task.",
  effect: "write",
  title: "Update todo",
  keywords: "mark done, complete, finished, in progress, check off, item, tick off, mark as, task is done, " +
    "finished a task, reprioritize, status",
  input: z.strictObject({
    id: fields.id.describe("The task's id, or a start of it that no other shares."),
    status: fields.status.optional().describe("The new status."),
    priority: fields.priority.optional().describe("The new priority."),
    content: fields.content.optional().describe("The new text."),
  }),
  cli: { positionals: ["id"], examples: ["hanzo todo update 3f --status completed"] },
  access: () => ({}),
  call(context, { id: prefix, ...changes }) {
    if (Object.keys(changes).length === 0) {
      throw new ToolError("invalid_input", "Nothing to change. Give status, priority or content.");
    }
    return withTodos(context, (store) => {
      const { id, content, status, priority } = { ...findTodo(store, prefix), ...changes };
      const update = "UPDATE todos SET content = ?, status = ?, priority = ?, updated_at = ? WHERE id = ?";
      store.run(update, content, status, priority, new Date().toISOString(), id);
      const todo = findTodo(store, id);
      return changed(store, `Updated ${todoLine(todo)}`, { id, todo });
    });
  },
});
