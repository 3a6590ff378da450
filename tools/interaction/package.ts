import type { ToolPackage } from "../../core/tool/package.ts";

export const interaction: ToolPackage = {
  name: "interaction",
  summary: "Ask the user questions",
  tools: {
    ask_question: async () => (await import("./ask_question.ts")).AskQuestionTool,
  },
};
