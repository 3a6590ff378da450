import { type RegisterTools, registrar } from "../../core/mcp/register.ts";
import { interaction } from "./package.ts";

export { AskQuestionTool } from "./ask_question.ts";
export { interaction };
export const registerTools: RegisterTools = await registrar(interaction);
