import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { editor } from "./package.ts";

export { EditorEditTool } from "./editor_edit.ts";
export { EditorFindTool } from "./editor_find.ts";
export { EditorOutlineTool } from "./editor_outline.ts";
export { EditorRewriteTool } from "./editor_rewrite.ts";
export { EditorSymbolTool } from "./editor_symbol.ts";
export { editor };
export const registerTools: RegisterTools = await registrar(editor);
