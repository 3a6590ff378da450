// Approvals and questions as MCP elicitation forms, which hold only flat fields of a few types.
import type { ElicitRequestFormParams, ElicitResult } from "@modelcontextprotocol/server";
import type { Answer, ApprovalRequest, AskRequest, QuestionsRequest } from "../protocol/ask.ts";
import type { AnswerValue, Question } from "../protocol/questions.ts";
import { approvalChoices, approvalText, limitsOf, rankingOf } from "../protocol/wording.ts";

type Field = Record<string, unknown>;

/** No question's id has a dot. */
const CUSTOM = ".other";

export function formFor(request: AskRequest): ElicitRequestFormParams {
  return (request.type === "approval" ? approvalForm(request) : questionsForm(request)) as ElicitRequestFormParams;
}

/** Whatever is not a clear yes is a no. */
export function answerFrom(request: AskRequest, result: unknown): Answer {
  const { action, content } = (result ?? {}) as Partial<ElicitResult>;
  if (request.type === "approval") {
    const chosen = approvalChoices(request).find(({ value }) => value === content?.decision);
    // Some clients show only Accept and Decline, and send no fields.
    const accepted = chosen?.value ?? (content?.decision === undefined ? "approved" : "denied");
    return { decision: action === "accept" ? accepted : "denied" };
  }
  if (action !== "accept") return { status: "cancelled", reason: action === "decline" ? "declined" : "dismissed" };
  const fields = new Map(Object.entries(content ?? {}));
  const answers = request.questions.map((it) => [it.id, valueOf(it, fields.get(it.id), fields.get(it.id + CUSTOM))]);
  return { status: "answered", answers: Object.fromEntries(answers.filter(([, value]) => value !== undefined)) };
}

function approvalForm(request: ApprovalRequest): object {
  const choices = approvalChoices(request);
  const decision = {
    type: "string",
    title: "Decision",
    enum: choices.map(({ value }) => value),
    enumNames: choices.map(({ label }) => label),
  };
  return { message: approvalText(request), requestedSchema: { type: "object", properties: { decision } } };
}

function questionsForm({ questions, problem }: QuestionsRequest): object {
  const fields = questions.flatMap((question): [string, Field][] => {
    const { id, prompt, description, allow_custom } = question;
    const notes = [description, limitsOf(question)].filter(Boolean).join(" ");
    const field = { title: prompt, description: notes || undefined, default: question.default, ...fieldOf(question) };
    return allow_custom ? [[id, field], [id + CUSTOM, { type: "string", title: "Or another answer" }]] : [[id, field]];
  });
  const required = questions.filter((it) => it.required !== false && !it.allow_custom).map(({ id }) => id);
  const heading = questions.length === 1 ? questions[0].prompt : `Please answer ${questions.length} questions.`;
  return {
    message: problem ? `${problem}\n\n${heading}` : heading,
    requestedSchema: { type: "object", properties: Object.fromEntries(fields), required },
  };
}

function fieldOf(question: Question): Field {
  const { options = [], minimum, maximum } = question;
  const titled = options.map(({ value, label, description }) => (
    { const: value, title: description ? `${label}: ${description}` : label }
  ));
  switch (question.kind) {
    case "confirm":
      return { type: "boolean" };
    case "single_choice":
      return { type: "string", enum: titled.map((it) => it.const), enumNames: titled.map((it) => it.title) };
    case "multiple_choice":
      return { type: "array", items: { anyOf: titled }, maxItems: question.max_selections };
    case "text":
      return { type: "string", minLength: question.min_length, maxLength: question.max_length };
    case "number":
    case "scale":
      return { type: question.integer_only ? "integer" : "number", minimum, maximum };
    case "date":
      return { type: "string", format: "date" };
    case "ranking": {
      // A form has no ordered list.
      const numbers = (question.default as string[] | undefined)?.map((it) =>
        titled.findIndex((o) => o.const === it) + 1
      );
      return { type: "string", default: numbers?.join(", ") };
    }
  }
}

function valueOf({ kind, options }: Question, given?: AnswerValue, custom?: AnswerValue): AnswerValue | undefined {
  if (typeof custom === "string" && custom.trim()) {
    return kind === "multiple_choice" ? [...Array.isArray(given) ? given : [], custom] : custom;
  }
  if (given === "") return undefined;
  return kind === "ranking" && typeof given === "string" ? rankingOf(given, options!) : given;
}
