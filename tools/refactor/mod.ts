import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { refactor } from "./package.ts";
import "../core.ts";

export { RefactorActionTool } from "./refactor_action.ts";
export { RefactorExtractTool } from "./refactor_extract.ts";
export { RefactorInlineTool } from "./refactor_inline.ts";
export { RefactorMoveTool } from "./refactor_move.ts";
export { RefactorOrganizeImportsTool } from "./refactor_organize_imports.ts";
export { RefactorRenameTool } from "./refactor_rename.ts";
export { refactor };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(refactor);
