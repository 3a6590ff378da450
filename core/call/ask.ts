// What a call may ask a person. Requests and answers are plain JSON, so that they can cross to another process.
import type { ReviewDecision } from "../protocol/policies.ts";
import type { AnswerValue, Question } from "../protocol/questions.ts";

export interface ApprovalRequest {
  type: "approval";
  request_id: string;
  tool: string;
  /** Why this needs approval. */
  reason: string;
  /** The exact commands, diff or input. */
  detail: string;
  /** Whether approving lets it run outside the sandbox. */
  unconfined: boolean;
  /** What `approved_for_session` would cover. Without it, that answer counts only once. */
  remembers?: string;
}

export interface ApprovalAnswer {
  decision: ReviewDecision;
}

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

export type AskRequest = ApprovalRequest | QuestionsRequest;
export type Answer = ApprovalAnswer | QuestionsAnswer;
export type AnswerTo<R extends AskRequest> = R extends ApprovalRequest ? ApprovalAnswer : QuestionsAnswer;

/** Resolves to nothing when it turns out that nobody can be asked. The signal withdraws the question. */
export type Ask = (request: AskRequest, signal?: AbortSignal) => Promise<Answer | undefined>;
