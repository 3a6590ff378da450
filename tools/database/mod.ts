import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { database } from "./package.ts";

export { DatabaseExecuteTool } from "./execute.ts";
export { DatabaseQueryTool } from "./query.ts";
export { DatabaseSchemaTool } from "./schema.ts";
export { database };
export const registerTools: RegisterTools = await registrar(database);
