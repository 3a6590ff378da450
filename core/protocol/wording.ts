// How approvals and questions are put, alike on a terminal and in an MCP client's form.
import type { ApprovalRequest } from "./ask.ts";
import type { ReviewDecision } from "./policies.ts";
import type { Question } from "./questions.ts";

/** A client may show only three lines, so the first says how much is being approved. */
export function approvalText({ tool, reason, covers, detail, unconfined }: ApprovalRequest): string {
  const question = `Allow ${tool}${unconfined ? " to run OUTSIDE the sandbox" : ""}?`;
  return `${question}${covers ? ` This covers ${covers}.` : ""}\n${reason}\n${detail}`;
}

export function approvalChoices({ remembers }: ApprovalRequest): { value: ReviewDecision; label: string }[] {
  return [
    { value: "approved", label: "Allow once" },
    ...remembers
      ? [{ value: "approved_for_session" as const, label: `Allow for the rest of this run: ${remembers}` }]
      : [],
    { value: "denied", label: "Deny" },
    { value: "abort", label: "Abort: deny, and stop the task" },
  ];
}

/** What a question's answer must be like, where its field does not show that. */
export function limitsOf(question: Question): string {
  const { kind, minimum, maximum, minimum_label, maximum_label, step, options = [] } = question;
  if (kind === "ranking") {
    const numbered = options.map(({ label }, index) => `${index + 1} = ${label}`).join("; ");
    return `Give the numbers in order, best first, with commas between: ${numbered}.`;
  }
  const end = (word: string, value?: number | string, label?: string): string | false =>
    value !== undefined && `${word} ${value}${label ? ` (${label})` : ""}`;
  const parts = [
    kind === "date" && "YYYY-MM-DD",
    end("from", minimum, minimum_label),
    end("up to", maximum, maximum_label),
    end("in steps of", step),
    end("choose at least", question.min_selections),
    end("choose at most", question.max_selections),
  ].filter(Boolean).join(", ");
  return parts && `(${parts})`;
}

/** Reads `2, 1, 3`, or the options' values or labels. What names no option is kept, so that checking reports it. */
export function rankingOf(typed: string, options: NonNullable<Question["options"]>): string[] {
  const items = typed.split(/^[\d\s]+$/.test(typed) ? /\s+/ : ",").map((item) => item.trim()).filter(Boolean);
  return items.map((item) =>
    (options[Number(item) - 1] ?? options.find(({ value, label }) => value === item || label === item))?.value ?? item
  );
}

/** Spells out the characters that could redraw a terminal, reorder what a person reads, or not be seen at all. */
export function visible(text: string): string {
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Bidi_Control}\u2028\u2029\u00ad\u200b\u2060\ufeff]/gu, escaped);
}

/** The same for comparing texts, where a joiner or an unusual space is a difference too. */
export function fullyVisible(text: string): string {
  return visible(text).replace(/(?! )[\p{Zs}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu, escaped);
}

/** A text as it looks: each unusual space is a plain one, and what takes no room is gone. */
export function withoutUnseen(text: string): string {
  return text.replace(/(?! )\p{Zs}/gu, " ").replace(/[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu, "");
}

function escaped(character: string): string {
  const digits = character.codePointAt(0)!.toString(16);
  return digits.length > 4 ? `\\u{${digits}}` : `\\u${digits.padStart(4, "0")}`;
}
