// Puts approvals and questions to the person at the terminal. Everything is drawn on stderr.
import * as clack from "@clack/prompts";
import process from "node:process";
import { problemWithAnswer } from "../core/protocol/answers.ts";
import type { Answer, ApprovalAnswer, ApprovalRequest, AskRequest, QuestionsAnswer } from "../core/protocol/ask.ts";
import type { AnswerValue, Question } from "../core/protocol/questions.ts";
import { approvalChoices, approvalText, limitsOf, rankingOf, visible } from "../core/protocol/wording.ts";

type Choice = string | number | boolean;
type Given = AnswerValue | undefined | symbol;

/** These cannot be an option's value, which is a string. */
const [OTHER, SKIP] = [1, 2];

let last: Promise<unknown> = Promise.resolve();

/** Steps that run at once take turns at the terminal. */
export function prompt(request: AskRequest, signal?: AbortSignal): Promise<Answer> {
  const common = { output: process.stderr, signal };
  const answer = last.then(async () => {
    signal?.throwIfAborted();
    if (request.type === "approval") return await approve(request, common);
    if (request.problem) clack.log.warn(visible(request.problem), common);
    return await answerAll(request.questions, common);
  });
  last = Promise.allSettled([answer]);
  return answer;
}

async function approve(request: ApprovalRequest, common: clack.CommonOptions): Promise<ApprovalAnswer> {
  clack.log.warn(approvalText(request), common);
  const options = approvalChoices(request).map(({ value, label }) => ({ value, label }));
  // A stray Enter must not approve anything.
  const decision = await clack.select({
    ...common,
    message: "Your decision",
    options,
    initialValue: "denied" as const,
  });
  return { decision: clack.isCancel(decision) ? "abort" : decision };
}

async function answerAll(questions: Question[], common: clack.CommonOptions): Promise<QuestionsAnswer> {
  const answers: Record<string, AnswerValue> = {};
  for (const question of questions) {
    for (;;) {
      const given = await answerOne(question, common);
      if (typeof given === "symbol") return { status: "cancelled", reason: "dismissed" };
      const problem = problemWithAnswer(question, given);
      if (!problem && given !== undefined) answers[question.id] = given;
      if (!problem) break;
      clack.log.warn(visible(`The answer ${problem}.`), common);
    }
  }
  return { status: "answered", answers };
}

async function answerOne(question: Question, common: clack.CommonOptions): Promise<Given> {
  const { kind, prompt, description, default: offered } = question;
  const asking = { ...common, message: visible([prompt, description, limitsOf(question)].filter(Boolean).join("\n")) };
  const skip = question.required === false ? [{ value: SKIP, label: "Skip" }] : [];
  const options: clack.Option<Choice>[] = [
    ...kind === "confirm" ? [{ value: true, label: "Yes" }, { value: false, label: "No" }] : [],
    ...(question.options ?? []).map(({ value, label, description }) => (
      { value, label: visible(label), hint: description && visible(description) }
    )),
    ...question.allow_custom ? [{ value: OTHER, label: "Another answer" }] : [],
  ];
  const other = (): Promise<string | symbol> => clack.text({ ...common, message: "Your answer", defaultValue: "" });

  if (kind === "confirm" || kind === "single_choice") {
    const initialValue = offered as Choice | undefined;
    const chosen = await clack.select<Choice>({ ...asking, options: [...options, ...skip], initialValue });
    return chosen === SKIP ? undefined : chosen === OTHER ? await other() : chosen;
  }
  if (kind === "multiple_choice") {
    const chosen = await clack.multiselect({ ...asking, options, initialValues: offered as string[], required: false });
    if (clack.isCancel(chosen)) return chosen;
    const custom = chosen.includes(OTHER) ? [await other()] : [];
    if (clack.isCancel(custom[0])) return custom[0];
    return [...chosen.filter((it) => it !== OTHER), ...custom] as string[];
  }
  const shown = Array.isArray(offered)
    ? offered.map((value) => question.options!.findIndex((it) => it.value === value) + 1).join(", ")
    : offered?.toString();
  const field = { ...asking, initialValue: shown && visible(shown), placeholder: visible(question.placeholder ?? "") };
  const typed = await (question.multiline ? clack.multiline : clack.text)(field);
  if (clack.isCancel(typed)) return typed;
  if (!typed?.trim()) return undefined;
  if (kind === "ranking") return rankingOf(typed, question.options!);
  return kind === "number" || kind === "scale" ? Number(typed) : kind === "date" ? typed.trim() : typed;
}
