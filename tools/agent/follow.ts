import { LONGEST_TIMER_MS, redactText, type ToolContext, type ToolResult } from "../../core/kit/tool.ts";
import { isReadByModel } from "../llm/reader.ts";
import { type AgentSnapshot, isTerminal } from "./backend.ts";
import { conclude, headline } from "./report.ts";
import { EXECUTIONS, type Link } from "./requester.ts";

/** MCP clients abandon a call at 60 seconds. */
const MODEL_PATIENCE_SECONDS = 55;

/** Waits for an agent to end, shows what it does meanwhile, and puts its questions to the caller. */
export async function follow(
  context: ToolContext,
  link: Link,
  first: AgentSnapshot,
  timeout?: number,
): Promise<ToolResult> {
  const { backend, requester } = link;
  const readByModel = isReadByModel(context);
  // Only an MCP client gives up on a call. A graph and a parent agent wait for the real end.
  const impatient = readByModel && !EXECUTIONS.has(context.runtime);
  const seconds = timeout ?? (impatient ? MODEL_PATIENCE_SECONDS : undefined);
  const end = Date.now() + 1000 * (seconds ?? Infinity);
  const showSteps = stepPrinter(context, link, first);
  if (!isTerminal(first)) context.info(`Waiting for ${first.agent_id}.`);
  let snapshot = first;
  while (!isTerminal(snapshot) && Date.now() < end) {
    if (snapshot.question) {
      // The question stays open for a caller who can answer it.
      if (!context.caller.ask) break;
      await relayQuestion(context, link, snapshot);
      context.signal.throwIfAborted();
      snapshot = await backend.get(snapshot.agent_id, requester);
    } else snapshot = await nextChange(context, link, snapshot, end - Date.now());
    await showSteps(snapshot);
  }
  const result = conclude(snapshot);
  if (!isTerminal(snapshot)) return result;
  if (readByModel) return { ...result, text: `${result.text}\n\n[${headline(snapshot)}]` };
  context.info(headline(snapshot));
  return result;
}

async function nextChange(context: ToolContext, link: Link, seen: AgentSnapshot, ms: number): Promise<AgentSnapshot> {
  const enough = new AbortController();
  const timer = setTimeout(() => enough.abort(), Math.min(ms, LONGEST_TIMER_MS));
  try {
    return await link.backend.waitForChange(seen, link.requester, AbortSignal.any([context.signal, enough.signal]));
  } catch (error) {
    if (error !== enough.signal.reason) throw error;
    return seen;
  } finally {
    clearTimeout(timer);
  }
}

async function relayQuestion(context: ToolContext, link: Link, seen: AgentSnapshot): Promise<void> {
  const { backend, requester } = link;
  const question = seen.question!;
  const settled = new AbortController();
  const signal = AbortSignal.any([context.signal, settled.signal]);
  const withdrawn = async (): Promise<void> => {
    for (let now = seen; now.question?.request_id === question.request_id;) {
      now = await backend.waitForChange(now, requester, settled.signal);
    }
  };
  const answered = async (): Promise<void> => {
    const answer = await context.call.deadline.paused(() => context.caller.ask!(question, signal));
    // A question that was only withdrawn from this caller stays open for the next. A terminal reports that as "abort".
    if (!signal.aborted) await backend.answer(seen.agent_id, requester, question.request_id, answer);
  };
  try {
    // Someone else may answer first, or the agent may be stopped.
    await Promise.race([answered(), withdrawn()]);
  } finally {
    settled.abort();
  }
}

function stepPrinter(context: ToolContext, link: Link, first: AgentSnapshot): (now: AgentSnapshot) => Promise<void> {
  let [read, step, shown] = [0, 0, first.steps];
  return async ({ agent_id, steps }) => {
    if (steps <= shown || !(context.caller.log || context.caller.progress)) return;
    for (const entry of await link.backend.transcript(agent_id, link.requester, read)) {
      read++;
      if (entry.type !== "model" || ++step <= shown) continue;
      shown = step;
      for (const { name, input } of entry.calls) {
        const line = redactText(`${name} ${JSON.stringify(input)}`, 160).replace(/\p{Cc}/gu, " ");
        context.info(`[${step}] ${line}`);
        if (context.scope.driver === "model") context.progress(step, undefined, line);
      }
    }
  };
}
