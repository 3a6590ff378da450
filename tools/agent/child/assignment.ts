import type { Config } from "../../../core/kit/tool.ts";
import type { AgentRequest, AgentSnapshot } from "../backend.ts";

/** What an agent was allowed. One that goes on from it gets no more. */
export interface Grant {
  policy: Config;
  callable?: string[];
  /** What the machine that ran it added. It is left out for an agent that no machine took. */
  local?: {
    allowedPaths: string[];
    writableRoots: string[];
    allowRead: string[];
    allowRules: NonNullable<NonNullable<Config["rules"]>["allow"]>;
    /** Set if its workspace was in the worktree of an agent above it. */
    worktree?: string;
  };
}

/** An agent's worktree, as its record has it. */
export type Work = Pick<AgentSnapshot, "branch" | "base" | "diff">;

/** A request, with what hanzo's own backends add when it goes on from an earlier agent. */
export interface Assignment extends AgentRequest {
  resumes?: { agent_id: string; grants: Grant[]; model?: string; work?: Work; warning?: string };
}
