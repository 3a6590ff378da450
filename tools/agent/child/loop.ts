import type { ModelMessage, ToolResultPart } from "ai";
import { type Caller, type Outcome, outcomeText, type ToolContext, ToolError } from "../../../core/kit/tool.ts";
import { type Answer, complete, type ModelCall } from "../../llm/complete.ts";
import type { Usage } from "../../llm/usage.ts";
import type { TranscriptEntry } from "../backend.ts";
import type { Plan } from "./plan.ts";

/** What the loop tells, and asks, whoever supervises it. */
export interface Supervision {
  record(entry: TranscriptEntry): Promise<void>;
  countStep(usage: Usage): Promise<void>;
  /** Throws once this agent, or one above it, has used up its tokens. */
  checkTokens(): void;
  ask: Caller["ask"];
}

const DROPPED = { type: "text", value: "[Dropped to make room. Call the tool again if you need this.]" } as const;

/** Lets the model call tools until it answers without one, and returns that answer. */
export async function runLoop(context: ToolContext, plan: Plan, supervision: Supervision): Promise<string> {
  const messages: ModelMessage[] = [{ role: "user", content: plan.prompt }];
  for (let step = 1;; step++) {
    supervision.checkTokens();
    const { text, calls, usage, messages: turn } = await nextTurn(context, plan, messages);
    await supervision.record({ type: "model", text, calls });
    await supervision.countStep(usage);
    if (!calls.length) return text;
    // Calls whose results the model could never see are not made.
    supervision.checkTokens();
    if (step >= plan.maxSteps) {
      throw new ToolError("child_limited", `The agent did not finish in ${plan.maxSteps} steps. Raise max_steps.`);
    }
    const outcomes = await makeCalls(context, plan, calls, supervision);
    messages.push(...turn, ...resultMessages(calls, outcomes));
  }
}

async function nextTurn(context: ToolContext, plan: Plan, messages: ModelMessage[]): Promise<Answer> {
  while (true) {
    try {
      return await complete(context, plan.model, { system: plan.system, messages, tools: plan.offered });
    } catch (error) {
      if (!(error instanceof ToolError && error.code === "prompt_too_long" && dropOldResults(messages))) throw error;
    }
  }
}

/** Empties the older half of the tool results that are left, and says whether there were any. */
function dropOldResults(messages: ModelMessage[]): boolean {
  const kept = messages.flatMap(({ role, content }) => role === "tool" ? content as ToolResultPart[] : [])
    .filter(({ output }) => output !== DROPPED);
  for (const part of kept.slice(0, Math.ceil(kept.length / 2))) part.output = DROPPED;
  return kept.length > 0;
}

async function makeCalls(
  { runtime, signal }: ToolContext,
  { offered }: Plan,
  calls: ModelCall[],
  supervision: Supervision,
): Promise<Outcome[]> {
  const make = async ({ id, name, input }: ModelCall): Promise<Outcome> => {
    signal.throwIfAborted();
    // In the child's own runtime this is a top-level call, so `invoke` bounds its result for a model.
    const outcome = await runtime.invoke(name, input, { signal, ask: supervision.ask });
    await supervision.record({ type: "result", id, name, ok: outcome.ok, text: outcomeText(outcome) });
    return outcome;
  };
  // A model that edits and then tests in one turn means that order.
  const independent = ({ name }: ModelCall): boolean =>
    name === "agent_run" || offered.some((it) => it.name === name && it.effect === "read");
  if (calls.every(independent)) return await Promise.all(calls.map(make));
  const outcomes: Outcome[] = [];
  for (const call of calls) outcomes.push(await make(call));
  return outcomes;
}

function resultMessages(calls: ModelCall[], outcomes: Outcome[]): ModelMessage[] {
  const results = calls.map(({ id, name }, index): ToolResultPart => ({
    type: "tool-result",
    toolCallId: id,
    toolName: name,
    output: { type: outcomes[index].ok ? "text" : "error-text", value: outcomeText(outcomes[index]) || "(no output)" },
  }));
  // Only some APIs take an image inside a tool's result, and all take one from the user.
  const images = outcomes.flatMap((outcome) => outcome.ok && outcome.images || [])
    .map(({ data, mimeType }) => ({ type: "file" as const, data, mediaType: mimeType }));
  const shown: ModelMessage = { role: "user", content: [{ type: "text", text: "Those calls gave:" }, ...images] };
  return [{ role: "tool", content: results }, ...images.length ? [shown] : []];
}
