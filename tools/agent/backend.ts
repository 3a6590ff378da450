import type { Answer, AskRequest, Config, ToolContext } from "../../core/kit/tool.ts";
import type { Usage } from "../llm/usage.ts";

export const STATUSES = ["queued", "running", "completed", "failed", "cancelled"] as const;
/** Where an agent stands. */
export type AgentStatus = typeof STATUSES[number];

/** What to start. It is plain JSON, so that it can cross to a worker. */
export interface AgentRequest {
  description: string;
  prompt: string;
  background?: boolean;
  model?: string;
  /** Tools, packages and bundles. */
  tools?: string[];
  maxSteps?: number;
  maxTokens?: number;
  /** Seconds from when it starts to run. */
  deadline?: number;
  /** The parent's policy. Wherever the child runs, it gets no more than this. */
  policy?: Config;
  /** When set, the only tools that the parent may call. */
  callable?: string[];
}

/** The run on whose behalf a backend is asked. It sees the agents that it started, and theirs, and no others. */
export interface Requester {
  runId: string;
  /** The runs above this one, outermost first. */
  ancestors?: readonly string[];
  /** With `runId`, the key that makes creation idempotent. */
  callId?: string;
  /** The call that asks. Without one that can ask a person, a child's questions are refused at once. */
  context?: ToolContext;
}

/** An agent's state at one moment. */
export interface AgentSnapshot {
  agent_id: string;
  status: AgentStatus;
  description: string;
  background: boolean;
  cancellation_requested: boolean;
  /** The agent that started this one. */
  parent_id?: string;
  model?: string;
  steps: number;
  /** With that of its children. */
  usage: Usage;
  /** What it waits to have answered. */
  question?: AskRequest;
  result?: string;
  error?: { code: string; message: string };
  created_at: string;
  finished_at?: string;
  /** Rises with every change. */
  revision: number;
}

/** One entry in the record of an agent's work. */
export type TranscriptEntry =
  | { type: "prompt"; text: string }
  /** Written before any of its calls is made. */
  | { type: "model"; text: string; calls: { id: string; name: string; input: unknown }[] }
  | { type: "result"; id: string; name: string; ok: boolean; text: string };

/** All that the agent tools need. An id that is unknown and one that is another run's both give `agent_not_found`. */
export interface AgentBackend {
  /** The same run and call id give the same agent again, or `agent_conflict` if the request differs. */
  startOrGet(request: AgentRequest, requester: Requester): Promise<AgentSnapshot>;
  get(agentId: string, requester: Requester): Promise<AgentSnapshot>;
  /** Resolves once the agent is past this snapshot's revision, or has ended. */
  waitForChange(seen: AgentSnapshot, requester: Requester, signal?: AbortSignal): Promise<AgentSnapshot>;
  /** Stops the agent and waits for that. One that has ended stays as it is. */
  cancel(agentId: string, requester: Requester): Promise<AgentSnapshot>;
  /** Newest first. */
  list(requester: Requester, filter?: { status?: AgentStatus; limit?: number }): Promise<AgentSnapshot[]>;
  /** The entries after the first `skip`. */
  transcript(agentId: string, requester: Requester, skip?: number): Promise<TranscriptEntry[]>;
  /** Answers the open question with this id. No answer means that nobody could be asked. */
  answer(agentId: string, requester: Requester, questionId: string, answer?: Answer): Promise<void>;
}

export function isTerminal({ status }: Pick<AgentSnapshot, "status">): boolean {
  return status !== "queued" && status !== "running";
}
