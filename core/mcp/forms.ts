// Approvals and questions as MCP elicitation forms, which hold only flat fields of a few types.
import type { ElicitRequestFormParams, ElicitResult } from "@modelcontextprotocol/server";
import type { Answer, ApprovalRequest, AskRequest, QuestionsRequest } from "../protocol/ask.ts";
import type { AnswerValue, Question } from "../protocol/questions.ts";
import { approvalChoices, approvalText, limitsOf, rankingOf } from "../protocol/wording.ts";

type Field = Record<string, unknown>;

/** No question's id has a dot. */
const CUSTOM = ".other";
/** The first revision whose forms have lists. */
const LISTS_SINCE = "2025-11-25";

/** `revision` is the client's protocol version, where that is known. */
export function formFor(request: AskRequest, revision = LISTS_SINCE): ElicitRequestFormParams {
  const form = request.type === "approval" ? approvalForm(request) : questionsForm(request, revision >= LISTS_SINCE);
  return form as ElicitRequestFormParams;
}

/** Only an explicit yes approves. A form that was dismissed or came back without a decision has no answer. */
export function answerFrom(request: AskRequest, result: unknown): Answer | undefined {
  const { action, content } = (result ?? {}) as Partial<ElicitResult>;
  if (request.type === "approval") {
    if (action === "decline") return { decision: "denied", declined: true };
    const chosen = approvalChoices(request).find(({ value }) => value === content?.decision);
    return action === "accept" && chosen ? { decision: chosen.value } : undefined;
  }
  if (action !== "accept") return { status: "cancelled", reason: action === "decline" ? "declined" : "dismissed" };
  const fields = new Map(Object.entries(content ?? {}));
  const answers = request.questions.map((it) => [
    it.id,
    valueOf(it, fields.get(it.id) ?? ticked(it, fields), fields.get(it.id + CUSTOM)),
  ]);
  return { status: "answered", answers: Object.fromEntries(answers.filter(([, value]) => value !== undefined)) };
}

function approvalForm(request: ApprovalRequest): object {
  const choices = approvalChoices(request);
  const decision = {
    type: "string",
    title: "Decision",
    // A client that cuts the message still shows this.
    description: request.detail,
    enum: choices.map(({ value }) => value),
    enumNames: choices.map(({ label }) => label),
  };
  // A client may accept a form unseen if nothing in it is required.
  const requestedSchema = { type: "object", properties: { decision }, required: ["decision"] };
  return { message: approvalText(request), requestedSchema };
}

function questionsForm({ questions, problem }: QuestionsRequest, hasLists: boolean): object {
  const fields = questions.flatMap((question): [string, Field][] => {
    const { id, prompt, description, allow_custom } = question;
    const notes = [description, limitsOf(question)].filter(Boolean).join(" ");
    const field = { title: prompt, description: notes || undefined, default: question.default, ...fieldOf(question) };
    const own: [string, Field][] = question.kind === "multiple_choice" && !hasLists
      ? tickBoxes(question, notes)
      : [[id, field]];
    return allow_custom ? [...own, [id + CUSTOM, { type: "string", title: "Or another answer" }]] : own;
  });
  const properties = Object.fromEntries(fields);
  const required = questions.filter((it) =>
    it.required !== false && !it.allow_custom && Object.hasOwn(properties, it.id)
  )
    .map(({ id }) => id);
  const heading = questions.length === 1 ? questions[0].prompt : `Please answer ${questions.length} questions.`;
  return {
    message: problem ? `${problem}\n\n${heading}` : heading,
    requestedSchema: { type: "object", properties, required },
  };
}

/** A choice of several, for a form without lists. */
function tickBoxes({ id, prompt, options, default: offered }: Question, notes: string): [string, Field][] {
  return options!.map(({ value, label, description }, index) => [`${id}.${index + 1}`, {
    type: "boolean",
    title: label,
    description: [prompt, notes, description].filter(Boolean).join(" "),
    default: Array.isArray(offered) && offered.includes(value),
  }]);
}

function ticked({ id, kind, options }: Question, fields: Map<string, unknown>): string[] | undefined {
  const chosen = kind === "multiple_choice"
    ? options!.filter((_, index) => fields.get(`${id}.${index + 1}`) === true)
    : [];
  return chosen.length ? chosen.map(({ value }) => value) : undefined;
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
