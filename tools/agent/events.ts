// `--events`: an agent's work as the protocol's events. They come from its transcript, so it may run anywhere.
import type { EventMsg } from "../../core/kit/events.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { type AgentSnapshot, isTerminal, type TranscriptEntry } from "./backend.ts";
import type { Link } from "./requester.ts";

export const EVENTS_FLAG = {
  events: { type: "boolean", description: "Print the protocol's events on stdout, as JSON lines." },
};

export function wantsEvents({ caller }: ToolContext): boolean {
  return caller.flags?.events === true;
}

export function checkEventsFlag(context: ToolContext, background = false): void {
  if (!wantsEvents(context)) return;
  if (!context.caller.output) throw new ToolError("invalid_input", "Choose --events or --json, not both.");
  if (background) {
    throw new ToolError("invalid_input", "A background agent's events come from `hanzo agent wait ID --events`.");
  }
}

/** Gives a function that prints what has happened since it was last called, from the agent's start. */
export async function eventPrinter(
  context: ToolContext,
  { backend, requester }: Link,
  first: AgentSnapshot,
): Promise<(now: AgentSnapshot) => Promise<void>> {
  const { durationOf, eventSequence } = await import("../../core/kit/events.ts");
  const number = eventSequence(first.agent_id);
  const print = (message: EventMsg): void =>
    context.caller.output!("stdout", new TextEncoder().encode(`${JSON.stringify(number(message))}\n`));
  /** Providers reuse their ids from one turn to the next, so each call is named by its place in the transcript. */
  const open: { id: string; call_id: string }[] = [];
  let read = first.inherited_entries ?? 0;
  let asked: string | undefined;
  let ended = false;

  function end(
    call_id: string,
    result: Omit<Extract<TranscriptEntry, { type: "result" }>, "type" | "id" | "name">,
  ): void {
    const { ok, text, exit_code = ok ? 0 : 1, duration_ms = 0 } = result;
    const { streams = ok ? { stdout: text, stderr: "" } : { stdout: "", stderr: text } } = result;
    for (const stream of ["stdout", "stderr"] as const) {
      const chunk = new TextEncoder().encode(streams[stream]).toBase64();
      if (chunk) print({ type: "exec_command_output_delta", call_id, stream, chunk });
    }
    const output = { ...streams, aggregated_output: streams.stdout + streams.stderr, formatted_output: text };
    print({ type: "exec_command_end", call_id, ...output, exit_code, duration: durationOf(duration_ms) });
  }

  function show(entry: TranscriptEntry, cwd: string): void {
    if (entry.type === "result") {
      const index = open.findIndex(({ id }) => id === entry.id);
      if (index >= 0) end(open.splice(index, 1)[0].call_id, entry);
    }
    if (entry.type !== "model") return;
    if (entry.text.trim()) print({ type: "agent_message", message: entry.text });
    for (const [index, { id, name, input }] of entry.calls.entries()) {
      const [call_id, command] = [`call-${read}-${index}`, [name, JSON.stringify(input)]];
      const typed = (input as { command?: unknown } | null)?.command;
      const cmd = typeof typed === "string" ? typed : command.join(" ");
      open.push({ id, call_id });
      print({ type: "exec_command_begin", call_id, command, cwd, parsed_cmd: [{ type: "unknown", cmd }] });
    }
  }

  print({ type: "task_started" });
  return async (now) => {
    if (ended) return;
    const cwd = now.worktree ?? context.workspace;
    for (const entry of await backend.transcript(now.agent_id, requester, read)) {
      show(entry, cwd);
      read++;
    }
    const { question } = now;
    if (question?.type === "approval" && question.request_id !== asked) {
      const { request_id, tool, detail, reason } = question;
      print({ type: "exec_approval_request", call_id: request_id, command: [tool, detail], cwd, reason });
    }
    asked = question?.request_id;
    if (!isTerminal(now)) return;
    ended = true;
    for (const { call_id } of open) end(call_id, { ok: false, text: "The agent ended before this call had a result." });
    if (now.status === "completed") print({ type: "task_complete", last_agent_message: now.result });
    else {print({
        type: "error",
        message: now.error ? `${now.error.code}: ${now.error.message}` : "agent_cancelled: The agent was cancelled.",
      });}
  };
}
