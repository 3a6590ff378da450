import { counted, failure, type Outcome, passedOn, success, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { describeUsage } from "../llm/usage.ts";
import { type AgentSnapshot, isTerminal, type TranscriptEntry } from "./backend.ts";

const STILL_RUNNING = 124;
const PROMPT_TITLES = { task: "Prompt", notice: "Notice", summary: "Summary of older turns" };

export function headline({ agent_id, status, steps, usage, branch, description }: AgentSnapshot): string {
  const where = branch ? `, on the branch ${branch}` : "";
  return `${agent_id} ${status}, ${counted(steps, "step")}, ${describeUsage(usage)}${where}: ${description}`;
}

/** What became of the worktree of an agent that has ended. */
export function describeWork({ branch, base, worktree, diff }: AgentSnapshot): string | undefined {
  if (!base) return undefined;
  if (!branch) return "It changed nothing, so its worktree and branch were removed.";
  if (diff === undefined) return `Its work is in ${worktree}, on the branch ${branch}.`;
  return `Its work is committed, and \`git diff ${
    base.slice(0, 12)
  } ${branch}\` shows it. Its worktree is ${worktree}.`;
}

/** Where an agent stands, and what to do next. */
export function describe(snapshot: AgentSnapshot): string {
  const { result, error, question, cancellation_requested } = snapshot;
  const lines = [headline(snapshot), ...(snapshot.warnings ?? []).map((it) => `Warning: ${it}`)];
  if (result !== undefined) lines.push(result);
  else if (error) lines.push(`Error (${error.code}): ${error.message}`);
  else if (isTerminal(snapshot)) return lines.join("\n");
  else if (cancellation_requested) lines.push("It has been told to stop, and has not confirmed that yet.");
  else if (question) lines.push("It waits for an answer. agent_wait asks the question, where a person can be asked.");
  else lines.push("agent_wait waits for its result, and agent_cancel stops it.");
  return lines.join("\n");
}

/** The end of a wait. Only a completed agent is a plain success. */
export function conclude(snapshot: AgentSnapshot): ToolResult {
  const data = { ...snapshot };
  const { agent_id, status, result = "", error } = snapshot;
  if (!isTerminal(snapshot)) return { text: describe(snapshot), data, exitCode: STILL_RUNNING };
  if (status === "completed") return { text: result, data };
  if (!error) throw new ToolError("agent_cancelled", `${agent_id} was cancelled.`, { data });
  const remedy = `agent_get has the transcript of ${agent_id}, and agent_resume goes on from it`;
  throw passedOn(error, `${error.message} (${remedy})`, { data });
}

/** The outcome that a call would have had, had it waited: `waiting` is what it gave while the agent still ran. */
export function resumeAgent(waiting: Outcome, snapshot: AgentSnapshot): Outcome {
  if (waiting.data?.agent_id !== snapshot.agent_id) {
    throw new ToolError("invalid_agent_snapshot", `That call did not wait for ${snapshot.agent_id}.`);
  }
  if (!isTerminal(snapshot)) {
    throw new ToolError("invalid_agent_snapshot", `${snapshot.agent_id} has not ended. Await waitForTerminal first.`);
  }
  try {
    return success(conclude(snapshot));
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    return failure(error);
  }
}

export function describeEntry(entry: TranscriptEntry): string {
  if (entry.type === "prompt") return `## ${PROMPT_TITLES[entry.kind ?? "task"]}\n${entry.text}`;
  if (entry.type === "result") return `## Result of ${entry.name}\n${entry.text.trimEnd()}`;
  const calls = entry.calls.map(({ name, input }) => `> ${name} ${JSON.stringify(input)}`);
  return [entry.cut_off ? "## Model (cut off)" : "## Model", entry.text.trim(), ...calls].filter(Boolean).join("\n");
}
