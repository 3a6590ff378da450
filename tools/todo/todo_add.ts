import * as z from "zod";
import { defineTool } from "../../core/kit/tool.ts";
import { changed, fields, findTodo, todoLine, withTodos } from "./todos.ts";

/** The `todo_add` tool: add a task to this workspace's todo list, which is kept across restarts. */
export const TodoAddTool = defineTool({
  name: "todo_add",
  description: "Add a task to this workspace's todo list, which is kept across restarts. " +
    "Use it to plan work of several steps. Returns the task with its id.",
  effect: "write",
  title: "Add todo",
  keywords: "plan, checklist, item, reminder, track, to do, later, remind me, new task, make a plan, " +
    "write down a task, backlog",
  input: z.strictObject({
    content: fields.content.describe("What is to be done."),
    priority: fields.priority.default("medium").describe("How much it matters."),
    status: fields.status.default("pending").describe("Where it stands."),
  }),
  cli: { positionals: ["content"], stdin: "content", examples: ["hanzo todo add 'Write the tests' --priority high"] },
  access: () => ({}),
  call(context, { content, priority, status }) {
    return withTodos(context, (store) => {
      const now = new Date().toISOString();
      const insert = `INSERT INTO todos (id, content, status, priority, created_at, updated_at)
                      VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING`;
      let id: string;
      do id = crypto.randomUUID().slice(0, 8); while (
        store.run(insert, id, content, status, priority, now, now).changes === 0
      );
      const todo = findTodo(store, id);
      return changed(store, `Added ${todoLine(todo)}`, { id, todo });
    });
  },
});
