import { type RegisterTools, registrar } from "../../core/library/register.ts";
import { interaction } from "./package.ts";
import "../core.ts";

export { AskQuestionTool } from "./ask_question.ts";
export { interaction };
/** Adds this package's tools to your own MCP server. */
export const registerTools: RegisterTools = await registrar(interaction);
