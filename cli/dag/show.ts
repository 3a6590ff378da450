import { passedOn, ToolError, toToolError } from "../../core/base/error.ts";
import { type Data, failure, type Outcome } from "../../core/base/result.ts";
import type { GraphEvent } from "../../tools/dag/events.ts";
import type { Session } from "../session.ts";
import type { Terminal } from "../terminal.ts";
import { LinesView } from "./lines_view.ts";
import type { RunData, View } from "./view.ts";

export interface ReportFlags {
  graph?: boolean;
  junit?: string;
  events?: boolean;
}

/** Calls a tool that runs a graph, shows the run as it goes, and writes its reports. */
export async function showGraph(
  tool: "dag" | "run",
  input: Data,
  flags: ReportFlags,
  session: Session,
): Promise<Outcome> {
  const { terminal } = session;
  if (flags.events && terminal.json) throw new ToolError("invalid_input", "Choose --events or --json, not both.");
  if (flags.graph) input.dry_run = true;
  const view = terminal.json || input.dry_run
    ? undefined
    : await viewFor(flags, terminal, tool === "run" ? "task" : "step");
  const junit = flags.junit === undefined || input.dry_run ? undefined : await import("./junit.ts");
  junit?.prepareReport(flags.junit!);

  const labels = new Map<string, string>();
  const event = (given: Data): void => {
    const event = given as GraphEvent;
    if (event.type === "dag_plan") { for (const { id, label } of event.nodes) labels.set(id, label); }
    view?.show(event, labels);
  };
  const caller = {
    ...terminal.caller(),
    event,
    flags: { shows_output: view !== undefined, lends_terminal: view !== undefined && !flags.events },
  };
  let outcome = await session.invoke(tool, input, view?.around?.(caller) ?? caller);
  const run = outcome.data?.nodes ? outcome.data as RunData : undefined;
  outcome = view?.finish(outcome, run, labels) ?? outcome;

  outcome = { ...outcome, text: run?.task_file_changed ? "" : terminal.disarmed(outcome.text) };
  if (!run) return outcome;
  if (flags.graph && outcome.ok) {
    const mermaid = (await import("./mermaid.ts")).mermaidOf(run);
    return { ...outcome, text: terminal.disarmed(mermaid), data: { ...run, mermaid } };
  }
  try {
    junit?.writeReport(flags.junit!, run, labels, outcome, tool);
  } catch (thrown) {
    const { code, message } = toToolError(thrown);
    return failure(passedOn({ code, message }, `The JUnit report could not be written: ${message}`, { data: run }));
  }
  return outcome;
}

async function viewFor({ events }: ReportFlags, terminal: Terminal, noun: string): Promise<View> {
  if (events) return new (await import("./events_view.ts")).EventsView(terminal, noun);
  if (terminal.inGithubActions) return new (await import("./github_view.ts")).GithubView(terminal, noun);
  return terminal.decorated
    ? new (await import("./live_view.ts")).LiveView(terminal, noun)
    : new LinesView(terminal, noun);
}
