import * as z from "zod";
import { defineTool } from "../../core/kit/tool.ts";
import { fields, listTodos, PAGE, todoLine, withTodos } from "./todos.ts";

/** The `todo_list` tool: list this workspace's tasks, oldest first. */
export const TodoListTool = defineTool({
  name: "todo_list",
  description: "List this workspace's tasks, oldest first. Returns each one's id, status, priority and text.",
  effect: "read",
  title: "List todos",
  keywords: "checklist, plan, pending, remaining, left to do, progress, have to do, still to do, what is left, " +
    "what is next, my tasks, outstanding, unfinished, open tasks",
  input: z.strictObject({
    status: fields.status.optional().describe("Only tasks with this status."),
    priority: fields.priority.optional().describe("Only tasks with this priority."),
    limit: z.int().min(1).max(10_000).default(PAGE).describe("How many to return."),
    offset: z.int().min(0).default(0).describe("How many to skip."),
  }),
  cli: { examples: ["hanzo todo list --status pending"] },
  call(context, { limit, offset, ...filter }) {
    return withTodos(context, (store) => {
      const all = listTodos(store, filter);
      const todos = all.slice(offset, offset + limit);
      const truncated = offset + limit < all.length;
      const more = truncated ? [`[${all.length - offset - limit} more: use offset ${offset + limit}.]`] : [];
      return {
        text: [...todos.map(todoLine), ...more].join("\n") || "No todos.",
        data: { todos, total: all.length, truncated },
      };
    }, { reading: true });
  },
});
