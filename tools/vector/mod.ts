import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { vector } from "./package.ts";

export { VectorCollectionsTool } from "./collections.ts";
export { VectorDeleteTool } from "./delete.ts";
export { VectorIndexTool } from "./index.ts";
export { VectorSearchTool } from "./search.ts";
export { vector };
export const registerTools: RegisterTools = await registrar(vector);
