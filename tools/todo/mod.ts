import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { todo } from "./package.ts";

export { TodoAddTool } from "./todo_add.ts";
export { TodoListTool } from "./todo_list.ts";
export { TodoRemoveTool } from "./todo_remove.ts";
export { TodoUpdateTool } from "./todo_update.ts";
export { todo };
export const registerTools: RegisterTools = await registrar(todo);
