import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { memory } from "./package.ts";
import "../core.ts";

export { MemoryExportTool } from "./export.ts";
export { MemoryForgetTool } from "./forget.ts";
export { MemoryImportTool } from "./import.ts";
export { MemoryListTool } from "./list.ts";
export { MemoryRecallTool } from "./recall.ts";
export { MemoryStoreTool } from "./store.ts";
export { MemoryUpdateTool } from "./update.ts";
export { memory };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(memory);
