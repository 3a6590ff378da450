import { LONGEST_TIMER_MS, redactText, type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { isReadByModel } from "../llm/reader.ts";
import { type AgentSnapshot, isTerminal } from "./backend.ts";
import { eventPrinter, wantsEvents } from "./events.ts";
import { conclude, describeWork, headline } from "./report.ts";
import { EXECUTIONS, type Link } from "./requester.ts";

/** MCP clients abandon a call at 60 seconds. */
const MODEL_PATIENCE_SECONDS = 55;
/** A call's result changes the transcript and not the snapshot, so nothing announces it. */
const EVENTS_POLL_MS = 250;

type Printer = (now: AgentSnapshot) => Promise<void>;

/**
 * Waits for an agent to end, shows what it does meanwhile, and puts its questions to the caller.
 * An interrupted caller that `owns` the agent cancels it.
 */
export async function follow(
  context: ToolContext,
  link: Link,
  first: AgentSnapshot,
  { timeout, owns }: { timeout?: number; owns?: boolean },
): Promise<ToolResult> {
  const printers = [stepPrinter(context, link, first)];
  if (wantsEvents(context)) printers.push(await eventPrinter(context, link, first));
  const show: Printer = async (now) => {
    for (const print of printers) await print(now);
  };
  try {
    return present(context, await watch(context, link, first, show, timeout));
  } catch (error) {
    if (!owns || !context.signal.aborted) throw error;
    const cancelled = await link.backend.cancel(first.agent_id, link.requester);
    await show(cancelled);
    throw new ToolError("cancelled", "The agent was cancelled.", { data: { ...cancelled } });
  }
}

async function watch(
  context: ToolContext,
  link: Link,
  first: AgentSnapshot,
  show: Printer,
  timeout?: number,
): Promise<AgentSnapshot> {
  const { backend, requester } = link;
  // Only an MCP client gives up on a call. A graph and a parent agent wait for the real end.
  const impatient = isReadByModel(context) && !EXECUTIONS.has(context.runtime);
  const seconds = timeout ?? (impatient ? MODEL_PATIENCE_SECONDS : undefined);
  const end = Date.now() + 1000 * (seconds ?? Infinity);
  const pause = wantsEvents(context) ? EVENTS_POLL_MS : Infinity;
  if (!isTerminal(first)) context.info(`Waiting for ${first.agent_id}.`);
  let snapshot = first;
  await show(snapshot);
  while (!isTerminal(snapshot) && Date.now() < end) {
    if (snapshot.question) {
      // The question stays open for a caller who can answer it.
      if (!context.caller.ask) break;
      await relayQuestion(context, link, snapshot);
      context.signal.throwIfAborted();
      snapshot = await backend.get(snapshot.agent_id, requester);
    } else snapshot = await nextChange(context, link, snapshot, Math.min(pause, end - Date.now()));
    await show(snapshot);
  }
  return snapshot;
}

/** For a person or a graph the text is the answer alone, and all else is a message. */
function present(context: ToolContext, snapshot: AgentSnapshot): ToolResult {
  const notes = isTerminal(snapshot) ? [headline(snapshot), describeWork(snapshot) ?? []].flat() : [];
  if (isReadByModel(context)) {
    const result = conclude(snapshot);
    // A model is not shown the messages that carried these.
    if (isTerminal(snapshot)) notes.push(...(snapshot.warnings ?? []).map((it) => `Warning: ${it}`));
    const parts = [result.text, notes.length && `[${notes.join("\n")}]`, snapshot.diff];
    return { ...result, text: parts.filter(Boolean).join("\n\n") };
  }
  for (const note of notes) context.info(note);
  const result = conclude(snapshot);
  if (!wantsEvents(context)) return result;
  if (!isTerminal(snapshot)) context.info(result.text);
  return { ...result, text: "" };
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

function stepPrinter(context: ToolContext, link: Link, first: AgentSnapshot): Printer {
  let [read, step, shown, warned] = [first.inherited_entries ?? 0, 0, first.steps, 0];
  return async ({ agent_id, steps, warnings = [] }) => {
    for (; warned < warnings.length; warned++) context.warning(warnings[warned]);
    if (steps <= shown || !(context.caller.log || context.caller.progress)) return;
    for (const entry of await link.backend.transcript(agent_id, link.requester, read)) {
      read++;
      if (entry.type === "prompt" && entry.kind === "summary" && step >= shown) {
        context.info("Older turns were summarized, to make room.");
      }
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
