import type { Stream } from "../../core/kit/processes.ts";

export type NodeStatus = "pending" | "running" | "success" | "failed" | "skipped" | "cancelled" | "fresh" | "restored";

/** Whether a step with this status has done its work, or did not need to. */
export function hasPassed(status: NodeStatus): boolean {
  return status === "success" || status === "fresh" || status === "restored";
}

export type NodeState = {
  id: string;
  status: NodeStatus;
  exit_code: number | null;
  duration_ms: number;
  /** How often it ran, when that was more than once. */
  attempts?: number;
  /** A service that has released the steps after it. */
  ready?: true;
  /** It failed, and may. */
  allowed?: true;
  error?: { code: string; message: string };
  /** Why it was skipped. */
  reason?: string;
  /** Under `why`, what made it run. */
  why?: string;
  /** For a task that failed, the command line that runs it again. */
  rerun?: string;
  /** With this, `undo` takes back the restore of its outputs. */
  change_id?: string;
  /** What an audit found, from the task's folder. */
  undeclared?: { read: string[]; written: string[] };
};

/** What a graph tells a caller that takes events. Such a caller shows the output itself, so the result has no text. */
export type GraphEvent =
  | { type: "dag_plan"; id: string; nodes: { id: string; label: string }[] }
  | { type: "dag_attempt"; id: string; command: string[]; text: string; cwd: string }
  | { type: "dag_round"; nodes: NodeState[] }
  | { type: "dag_terminal"; id: string; taken: boolean }
  | { type: "dag_output"; id: string; stream: Stream; bytes: Uint8Array }
  | { type: "dag_node"; node: NodeState };
