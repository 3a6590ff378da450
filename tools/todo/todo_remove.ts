import * as z from "zod";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { changed, fields, findTodo, listTodos, todoLine, withTodos } from "./todos.ts";

/** The `todo_remove` tool: delete one task, or every task with a status. */
export const TodoRemoveTool = defineTool({
  name: "todo_remove",
  description: "Delete one task, or every task with a status. Returns what was deleted.",
  effect: "write",
  title: "Remove todo",
  keywords: "delete, clear, item, checklist, delete a task, remove a task, clear tasks",
  input: z.strictObject({
    id: fields.id.optional().describe("The task's id, or a start of it that no other shares."),
    status: fields.status.optional().describe("In place of id: every task with this status."),
  }),
  cli: { positionals: ["id"], examples: ["hanzo todo remove 3f", "hanzo todo remove --status completed"] },
  access: () => ({}),
  call(context, { id, status }) {
    if ((id === undefined) === (status === undefined)) throw new ToolError("invalid_input", "Give id or status.");
    return withTodos(context, (store) => {
      const removed = id === undefined ? listTodos(store, { status }) : [findTodo(store, id)];
      for (const todo of removed) store.run("DELETE FROM todos WHERE id = ?", todo.id);
      const text = removed.map((todo) => `Removed ${todoLine(todo)}`).join("\n") || `No todo is ${status}.`;
      return changed(store, text, { removed });
    });
  },
});
