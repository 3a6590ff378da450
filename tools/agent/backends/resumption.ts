// What an agent takes over from the one that it resumes.
import type { ResumeRequest, TranscriptEntry } from "../backend.ts";
import type { Assignment } from "../child/assignment.ts";
import type { AgentRecord } from "./ledger.ts";

const GO_ON = "Your work on the task was stopped here, and is now resumed. Files may have changed meanwhile, and " +
  "commands that you left running have ended. Finish what is left, and then give your whole final answer.";
const UNKNOWN = "The outcome of this call is unknown: the agent was stopped before it had a result. It may have run " +
  "in full, in part or not at all, and it was not run again. Check what it did before you repeat it.";

export function continuation(record: AgentRecord, first: Omit<Assignment, "prompt">, asked: ResumeRequest): Assignment {
  const { agent_id, grant, branch, base, diff } = record;
  const { policy = {}, callable, resumes } = first;
  return {
    ...asked,
    description: asked.description ?? record.description,
    prompt: asked.prompt ?? GO_ON,
    tools: first.tools,
    schema: asked.schema ?? first.schema,
    worktree: first.worktree,
    resumes: {
      agent_id,
      // An agent that never started has only what it was asked with, and what it took over itself.
      grants: grant ? [grant] : [...resumes?.grants ?? [], { policy, callable }],
      model: record.model ?? first.model ?? resumes?.model,
      work: base ? { branch, base, diff } : resumes?.work,
      warning: record.assignment ? undefined : resumes?.warning,
    },
  };
}

/** Answers the calls of the last turn that have no result. Every API refuses a call without one. */
export function withUnknownResults(entries: TranscriptEntry[]): TranscriptEntry[] {
  let open: { id: string; name: string }[] = [];
  for (const entry of entries) {
    if (entry.type === "model") open = [...entry.calls];
    const answered = entry.type === "result" ? open.findIndex(({ id }) => id === entry.id) : -1;
    if (answered >= 0) open.splice(answered, 1);
  }
  return [...entries, ...open.map(({ id, name }) => ({ type: "result" as const, id, name, ok: false, text: UNKNOWN }))];
}
