import { definePackage, type ToolPackage } from "../../core/kit/package.ts";

/** Ask the user questions. */
export const interaction: ToolPackage = definePackage({
  name: "interaction",
  summary: "Ask the user questions",
  tools: {
    ask_question: async () => (await import("./ask_question.ts")).AskQuestionTool,
  },
  permissions: [],
  bundles: ["extras"],
});
