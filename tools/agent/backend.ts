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
  /** A JSON Schema that the final answer must fit. */
  schema?: Record<string, unknown>;
  /** It works in a git worktree and on a branch of its own. */
  worktree?: boolean;
}

/** What may differ when an agent goes on. Its tools and its worktree stay, and its policy can only narrow. */
export type ResumeRequest = Partial<Omit<AgentRequest, "tools" | "worktree">>;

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
  /** The agent that this one goes on from. */
  resumed_from?: string;
  /** How many entries at the start of its transcript are that agent's. */
  inherited_entries?: number;
  model?: string;
  steps: number;
  /** With that of its children. */
  usage: Usage;
  /** What it waits to have answered. */
  question?: AskRequest;
  result?: string;
  /** The result as parsed JSON, if a schema was given. */
  value?: unknown;
  /** Its branch and its worktree's folder. Both go if it ends with nothing changed. */
  branch?: string;
  worktree?: string;
  /** The commit that the branch started from. */
  base?: string;
  /** From `base` to the branch, once its work is committed. One that is too large is left out, with a warning. */
  diff?: string;
  warnings?: string[];
  error?: { code: string; message: string };
  created_at: string;
  finished_at?: string;
  /** Rises with every change. */
  revision: number;
}

/** One entry in the record of an agent's work. */
export type TranscriptEntry =
  | {
    type: "prompt";
    text: string;
    /** Set when it is no task: a notice from hanzo, or the summary that the model now sees in place of older turns. */
    kind?: "notice" | "summary";
    /** How many of the model's latest turns a summary leaves as they are. */
    kept_turns?: number;
  }
  /** Written before any of its calls is made. */
  | {
    type: "model";
    text: string;
    calls: { id: string; name: string; input: unknown }[];
    /** Set when the answer was cut off. The calls that it had begun were not made. */
    cut_off?: { calls: { name: string; input: unknown }[] };
  }
  | {
    type: "result";
    id: string;
    name: string;
    ok: boolean;
    text: string;
    exit_code?: number;
    duration_ms?: number;
    /** A command's two streams, where `text` is not simply its standard output. */
    streams?: { stdout: string; stderr: string };
  };

/** All that the agent tools need. An id that is unknown and one that is another run's both give `agent_not_found`. */
export interface AgentBackend {
  /** The optional parts of a request that it honours. The tools refuse the others, which it would ignore. */
  readonly features?: readonly ("schema" | "worktree")[];
  /** The same run and call id give the same agent again, or `agent_conflict` if the request differs. */
  startOrGet(request: AgentRequest, requester: Requester): Promise<AgentSnapshot>;
  /** Like `startOrGet`, for a new agent that goes on from the transcript of one that has ended. */
  resume?(agentId: string, request: ResumeRequest, requester: Requester): Promise<AgentSnapshot>;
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
