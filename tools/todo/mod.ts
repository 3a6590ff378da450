import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { todo } from "./package.ts";
import "../core.ts";

export { TodoAddTool } from "./todo_add.ts";
export { TodoListTool } from "./todo_list.ts";
export { TodoRemoveTool } from "./todo_remove.ts";
export { TodoUpdateTool } from "./todo_update.ts";
export { todo };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(todo);
