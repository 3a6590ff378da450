import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { editor } from "./package.ts";
import "../core.ts";

export { EditorEditTool } from "./editor_edit.ts";
export { EditorFindTool } from "./editor_find.ts";
export { EditorMapTool } from "./editor_map.ts";
export { EditorOutlineTool } from "./editor_outline.ts";
export { EditorRewriteTool } from "./editor_rewrite.ts";
export { EditorSymbolTool } from "./editor_symbol.ts";
export { editor };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(editor);
