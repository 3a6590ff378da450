// The questions that `ask_question` puts to a person.
import * as z from "zod";

/** The sorts of answer that a question can take. */
export const QUESTION_KINDS = [
  "confirm",
  "single_choice",
  "multiple_choice",
  "text",
  "number",
  "date",
  "scale",
  "ranking",
] as const;
/** The most characters in one answer. */
export const MAX_ANSWER_LENGTH = 16_384;

/** The answer to one question. */
export const AnswerValue = z.union([z.boolean(), z.number(), z.string(), z.array(z.string())]);
export type AnswerValue = z.output<typeof AnswerValue>;

const count = z.int().nonnegative().optional();
const bound = z.union([z.number(), z.string()]).optional();
const label = z.string().min(1).max(200);

/** One flat object for all kinds, since clients handle that better than a union. */
export const Question = z.strictObject({
  id: z.string().regex(/^[A-Za-z][A-Za-z0-9_-]{0,63}$/).describe("The key of its answer."),
  kind: z.enum(QUESTION_KINDS).describe("What sort of answer it takes."),
  prompt: z.string().min(1).max(2000).describe("The question."),
  description: z.string().max(2000).optional().describe("More to read before answering."),
  required: z.boolean().optional().describe("false lets it be skipped."),
  default: AnswerValue.optional().describe("The answer that is offered first."),
  options: z.array(z.strictObject({
    value: z.string().min(1).max(128).describe("What the answer holds."),
    label: label.describe("What the person sees."),
    description: z.string().max(2000).optional().describe("A hint."),
  })).min(2).max(12).optional().describe("For the choices and ranking."),
  allow_custom: z.boolean().optional().describe("For the choices: accept a typed answer too."),
  min_selections: count.describe("For multiple_choice."),
  max_selections: count.describe("For multiple_choice."),
  multiline: z.boolean().optional().describe("For text."),
  placeholder: label.optional().describe("For text."),
  min_length: count.describe("For text."),
  max_length: z.int().min(1).max(MAX_ANSWER_LENGTH).optional().describe("For text."),
  minimum: bound.describe("For number, date (YYYY-MM-DD) and scale, which needs it."),
  maximum: bound.describe("Like minimum."),
  step: z.number().positive().optional().describe("For number and scale, counted from minimum."),
  integer_only: z.boolean().optional().describe("For number."),
  minimum_label: label.optional().describe("For scale."),
  maximum_label: label.optional().describe("For scale."),
  min_ranked: count.describe("For ranking."),
  max_ranked: count.describe("For ranking."),
});
export type Question = z.output<typeof Question>;
