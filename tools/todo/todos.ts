import * as z from "zod";
import { Store } from "../../core/kit/store.ts";
import { type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";

export const PAGE = 200;

export const fields = {
  id: z.string().trim().min(1).max(64),
  content: z.string().max(20_000).regex(/\S/, "it must not be blank"),
  status: z.enum(["pending", "in_progress", "completed", "cancelled"]),
  priority: z.enum(["high", "medium", "low"]),
};

export interface Todo {
  id: string;
  content: string;
  status: z.output<typeof fields.status>;
  priority: z.output<typeof fields.priority>;
  created_at: string;
  updated_at: string;
}

const SCHEMA = {
  name: "todo",
  migrations: [
    `CREATE TABLE todos (
       position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, content TEXT NOT NULL, status TEXT NOT NULL,
       priority TEXT NOT NULL, created_at TEXT NOT NULL, updated_at TEXT NOT NULL
     ) STRICT`,
  ],
};

const SELECT = "SELECT id, content, status, priority, created_at, updated_at FROM todos";
const MARKS = { pending: " ", in_progress: ">", completed: "x", cancelled: "-" };

/** Runs the work as one transaction, or with `reading` as none. */
export function withTodos<T>(
  { state, workspace, signal }: ToolContext,
  work: (store: Store) => T,
  { reading = false } = {},
): T | Promise<T> {
  return Store.whenFree(() => {
    using store = Store.open(state.folder("todo").forWorkspace(workspace), SCHEMA);
    return reading ? work(store) : store.transaction(() => work(store));
  }, signal);
}

/** Oldest first. */
export function listTodos(store: Store, { status, priority }: Partial<Todo> = {}): Todo[] {
  const where = "status = coalesce(?, status) AND priority = coalesce(?, priority)";
  return store.all<Todo>(`${SELECT} WHERE ${where} ORDER BY position`, status ?? null, priority ?? null);
}

export function findTodo(store: Store, prefix: string): Todo {
  const matches = store.all<Todo>(`${SELECT} WHERE instr(id, ?) = 1 LIMIT 10`, prefix.toLowerCase());
  if (matches.length === 1) return matches[0];
  if (matches.length === 0) {
    throw new ToolError("todo_not_found", `No todo's id starts with "${prefix}". todo_list shows the ids.`);
  }
  const ids = matches.map(({ id }) => id).join(", ");
  throw new ToolError("ambiguous_id", `Several ids start with "${prefix}": ${ids}. Give more of the id.`);
}

export function todoLine({ id, status, priority, content }: Todo): string {
  return `[${MARKS[status]}] ${id} (${status}, ${priority}) ${content.replaceAll("\n", "\n    ")}`;
}

/** Reports a change, with the first page of the list as it now stands. */
export function changed(store: Store, text: string, data: object): ToolResult {
  const all = listTodos(store);
  const open = all.filter(({ status }) => status === "pending" || status === "in_progress").length;
  return {
    text: `${text}\n${open} of ${all.length} open.`,
    data: { ...data, todos: all.slice(0, PAGE), total: all.length },
  };
}
