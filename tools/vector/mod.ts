import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { vector } from "./package.ts";
import "../core.ts";

export { VectorCollectionsTool } from "./collections.ts";
export { VectorDeleteTool } from "./delete.ts";
export { VectorIndexTool } from "./index.ts";
export { VectorSearchTool } from "./search.ts";
export { vector };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(vector);
