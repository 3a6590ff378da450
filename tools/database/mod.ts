import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { database } from "./package.ts";
import "../core.ts";

export { DatabaseExecuteTool } from "./execute.ts";
export { DatabaseQueryTool } from "./query.ts";
export { DatabaseSchemaTool } from "./schema.ts";
export { database };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(database);
