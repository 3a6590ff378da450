import * as z from "zod";
import { problemsWithAnswers, problemWithQuestion, Question } from "../../core/kit/questions.ts";
import { defineTool, ToolError } from "../../core/kit/tool.ts";

const MAX_ROUNDS = 5;

/** The `ask_question` tool: ask the user up to 8 questions at once, and wait for the answers. */
export const AskQuestionTool = defineTool({
  name: "ask_question",
  description: "Ask the user up to 8 questions at once, and wait for the answers. Use it for a decision or a fact " +
    "that only they have, and never for a password or a key. Returns the checked answers by question id, or " +
    "the status cancelled if they chose not to answer.",
  effect: "read",
  title: "Ask the user",
  keywords: "human, person, clarify, confirm, choose, prompt, input, feedback, user, question, clarification, " +
    "decision, let the user pick, let the user choose, approval, permission, survey",
  input: z.strictObject({
    questions: z.array(Question).min(1).max(8).describe("The questions, in order."),
  }),
  cli: {
    command: ["interaction", "ask"],
    examples: [`hanzo interaction ask --questions '[{"id": "ship", "kind": "confirm", "prompt": "Ship it?"}]'`],
  },
  async call(context, { questions }) {
    checkQuestions(questions);
    let problem: string | undefined;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const reply = await context.ask({ type: "questions", request_id: crypto.randomUUID(), questions, problem });
      if (!reply) {
        const message = "There is nobody to ask: that takes a terminal, or an MCP client with elicitation. " +
          "Put the questions in your reply instead.";
        throw new ToolError("unavailable", message);
      }
      const { status, reason, answers = {} } = reply;
      if (status !== "answered") {
        const text = `The user did not answer${reason ? ` (${reason})` : ""}.`;
        return { text, data: { status: "cancelled", answers: {}, reason } };
      }
      problem = problemsWithAnswers(questions, answers).join(" ");
      if (problem) continue;
      const lines = questions.map(({ id }) =>
        `${id}: ${Object.hasOwn(answers, id) ? JSON.stringify(answers[id]) : "(skipped)"}`
      );
      return { text: lines.join("\n"), data: { status, answers } };
    }
    throw new ToolError("invalid_answer", `The answers did not fit in ${MAX_ROUNDS} tries. ${problem}`);
  },
});

function checkQuestions(questions: readonly Question[]): void {
  for (const [index, question] of questions.entries()) {
    const repeated = questions.findIndex(({ id }) => id === question.id) < index;
    const problem = repeated ? "has the id of an earlier one" : problemWithQuestion(question);
    if (problem) throw new ToolError("invalid_question", `The question ${question.id} ${problem}.`, { exitCode: 2 });
  }
}
