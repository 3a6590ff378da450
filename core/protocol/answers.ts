// Checks questions, and answers against them, beyond what their schemas can say.
import * as z from "zod";
import { MAX_ANSWER_LENGTH, type Question } from "./questions.ts";

const COMMON = ["id", "kind", "prompt", "description", "required", "default"];
const EXTRAS: Record<Question["kind"], (keyof Question)[]> = {
  confirm: [],
  single_choice: ["options", "allow_custom"],
  multiple_choice: ["options", "allow_custom", "min_selections", "max_selections"],
  text: ["multiline", "placeholder", "min_length", "max_length"],
  number: ["minimum", "maximum", "step", "integer_only"],
  date: ["minimum", "maximum"],
  scale: ["minimum", "maximum", "step", "minimum_label", "maximum_label"],
  ranking: ["options", "min_ranked", "max_ranked"],
};
/** Steps such as 0.1 are not exact in binary. */
const TOLERANCE = 1e-9;

const isoDate = z.iso.date();
const isDate = (value: unknown): value is string => isoDate.safeParse(value).success;

/** Why a question cannot be answered as it stands, to follow "The question". */
export function problemWithQuestion(question: Question): string | undefined {
  const { kind, options, minimum, maximum } = question;
  const allowed: string[] = [...COMMON, ...EXTRAS[kind]];
  const stray = Object.entries(question).find(([key, value]) => value !== undefined && !allowed.includes(key));
  if (stray) return `has ${stray[0]}, which the kind ${kind} does not take`;
  if (allowed.includes("options") && !options) return "needs 2 to 12 options";
  if (options && new Set(options.map(({ value }) => value)).size < options.length) return "repeats an option's value";
  if (kind === "scale" && (minimum === undefined || maximum === undefined)) return "needs a minimum and a maximum";
  const isBound = (value: unknown): boolean =>
    value === undefined || (kind === "date" ? isDate(value) : typeof value === "number");
  if (!isBound(minimum) || !isBound(maximum)) {
    return `needs ${kind === "date" ? "YYYY-MM-DD dates" : "numbers"} as bounds`;
  }
  const [fewest, most] = countRange(question);
  if (minimum! > maximum! || fewest > most) return "has a minimum that no answer can reach";
  const problem = question.default === undefined ? undefined : problemWithAnswer(question, question.default);
  return problem && `has a default that ${problem}`;
}

/** Why an answer does not fit its question, to follow "The answer". Nothing stands for no answer. */
export function problemWithAnswer(question: Question, answer: unknown): string | undefined {
  const { kind, required = true } = question;
  if (answer === undefined) return required ? "is required" : undefined;
  switch (kind) {
    case "confirm":
      return typeof answer === "boolean" ? undefined : "must be true or false";
    case "single_choice":
      return problemWithChoices(question, [answer]);
    case "multiple_choice":
    case "ranking":
      if (!Array.isArray(answer)) return "must be a list";
      return problemWithChoices(question, answer) ?? problemWithCount(question, answer.length, "choices");
    case "text":
      if (typeof answer !== "string") return "must be text";
      if (!question.multiline && /[\r\n]/.test(answer)) return "must be one line";
      return problemWithCount(question, [...answer].length, "characters");
    case "date":
      return isDate(answer) ? problemWithRange(question, answer) : "must be a date, as YYYY-MM-DD";
    case "number":
    case "scale":
      return problemWithNumber(question, answer);
  }
}

/** What is wrong with a whole set of answers, as sentences. */
export function problemsWithAnswers(questions: readonly Question[], answers: Record<string, unknown>): string[] {
  const given = new Map(Object.entries(answers));
  const unknown = [...given.keys()].filter((key) => !questions.some(({ id }) => id === key));
  return [
    ...unknown.map((key) => `There is no question "${key}".`),
    ...questions.flatMap((question) => {
      const problem = problemWithAnswer(question, given.get(question.id));
      return problem ? [`The answer to "${question.prompt}" ${problem}.`] : [];
    }),
  ];
}

function problemWithChoices({ options, allow_custom }: Question, chosen: unknown[]): string | undefined {
  const values = options!.map(({ value }) => value);
  const custom = chosen.filter((item) => !values.includes(item as string));
  const isTyped = (item: unknown): boolean =>
    typeof item === "string" && !!item.trim() && item.length <= MAX_ANSWER_LENGTH;
  if (custom.length > (allow_custom ? 1 : 0) || !custom.every(isTyped)) return `must be among ${values.join(", ")}`;
  if (new Set(chosen).size < chosen.length) return "must not repeat a choice";
}

function countRange(question: Question): [fewest: number, most: number] {
  const { options, allow_custom, required = true } = question;
  const possible = options ? options.length + (allow_custom ? 1 : 0) : MAX_ANSWER_LENGTH;
  return [
    question.min_selections ?? question.min_ranked ?? question.min_length ?? (required ? 1 : 0),
    Math.min(possible, question.max_selections ?? question.max_ranked ?? question.max_length ?? possible),
  ];
}

function problemWithCount(question: Question, count: number, unit: string): string | undefined {
  const [fewest, most] = countRange(question);
  if (count === 0 && question.required === false) return undefined;
  return count < fewest || count > most ? `must have ${fewest} to ${most} ${unit}` : undefined;
}

function problemWithRange({ minimum, maximum }: Question, value: number | string): string | undefined {
  if (minimum !== undefined && value < minimum) return `must be at least ${minimum}`;
  if (maximum !== undefined && value > maximum) return `must be at most ${maximum}`;
}

function problemWithNumber(question: Question, answer: unknown): string | undefined {
  if (typeof answer !== "number" || !Number.isFinite(answer)) return "must be a number";
  if (question.integer_only && !Number.isInteger(answer)) return "must be a whole number";
  const { minimum = 0, step = question.kind === "scale" ? 1 : undefined } = question;
  const steps = step ? (answer - Number(minimum)) / step : 0;
  const offGrid = Math.abs(steps - Math.round(steps)) > TOLERANCE * Math.max(1, Math.abs(steps) / 1e6);
  return problemWithRange(question, answer) ?? (offGrid ? `must be ${minimum} plus steps of ${step}` : undefined);
}
