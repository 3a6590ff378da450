import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { fs } from "./package.ts";
import "../core.ts";

export { CopyTool } from "./copy.ts";
export { EditTool } from "./edit.ts";
export { GlobTool } from "./glob.ts";
export { LsTool } from "./ls.ts";
export { MkdirTool } from "./mkdir.ts";
export { MoveTool } from "./move.ts";
export { PatchTool } from "./patch.ts";
export { ReadTool } from "./read.ts";
export { RemoveTool } from "./remove.ts";
export { ReplaceTool } from "./replace.ts";
export { GrepTool } from "./search.ts";
export { StatTool } from "./stat.ts";
export { UndoTool } from "./undo.ts";
export { WriteTool } from "./write.ts";
export { fs };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(fs);
