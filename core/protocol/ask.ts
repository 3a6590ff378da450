// What a call may ask a person. Requests and answers are plain JSON, so that they can cross to another process.
import type { ReviewDecision } from "./policies.ts";
import type { AnswerValue, Question } from "./questions.ts";

/** Asks a person whether a call may run. */
export interface ApprovalRequest {
  type: "approval";
  request_id: string;
  tool: string;
  /** Why this needs approval. */
  reason: string;
  /** How much one answer approves, such as `3 commands and 1 call of write`. */
  covers?: string;
  /** The exact commands, diff or input. */
  detail: string;
  /** Whether approving lets it run outside the sandbox. */
  unconfined: boolean;
  /** What `approved_for_session` would cover. Without it, that answer counts only once. */
  remembers?: string;
}

export interface ApprovalAnswer {
  decision: ReviewDecision;
  /** The client refused the whole form, which some are set to do without showing it to anyone. */
  declined?: boolean;
}

/** Puts a form of questions to a person. */
export interface QuestionsRequest {
  type: "questions";
  request_id: string;
  questions: Question[];
  /** What was wrong with the last answers, when asking again. */
  problem?: string;
}

export interface QuestionsAnswer {
  status: "answered" | "cancelled";
  /** By question id. */
  answers?: Record<string, AnswerValue>;
  reason?: string;
}

/** Anything that a call may put to a person. */
export type AskRequest = ApprovalRequest | QuestionsRequest;
/** A person's answer to either kind of request. */
export type Answer = ApprovalAnswer | QuestionsAnswer;
export type AnswerTo<R extends AskRequest> = R extends ApprovalRequest ? ApprovalAnswer : QuestionsAnswer;

/** Resolves to `undefined` when it turns out that nobody can be asked. The signal withdraws the question. */
export type Ask = (request: AskRequest, signal?: AbortSignal) => Promise<Answer | undefined>;

/** A request to the MCP client itself, in the protocol's own form. */
export interface ClientMessage {
  method: "elicitation/create" | "sampling/createMessage" | "roots/list";
  params?: Record<string, unknown>;
}

/** Resolves to the client's results under the same keys, or to `undefined` if it cannot answer all of the requests. */
export type AskClient = (
  requests: Record<string, ClientMessage>,
  signal?: AbortSignal,
) => Promise<Record<string, unknown> | undefined>;
