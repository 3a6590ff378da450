import { passedOn, ToolError, toToolError } from "../../core/base/error.ts";
import { type Data, failure, type Outcome } from "../../core/base/result.ts";
import type { GraphEvent } from "../../tools/dag/events.ts";
import type { Session } from "../session.ts";
import type { Terminal } from "../terminal.ts";
import { LinesView } from "./lines_view.ts";
import type { RunData, View } from "./view.ts";

interface Flags {
  file?: string;
  graph?: boolean;
  junit?: string;
  events?: boolean;
}

/** `hanzo dag`: the dag tool, with its steps from a file and its run shown as it goes. */
export async function runDag(typed: Data, flags: Flags, session: Session): Promise<Outcome> {
  const { terminal } = session;
  if (flags.events && terminal.json) throw new ToolError("invalid_input", "Choose --events or --json, not both.");
  if ((flags.file === undefined) === (typed.commands === undefined)) {
    const extra = typed.commands ? `, not both: ${(typed.commands as string[])[0]} was read as a step` : "";
    throw new ToolError("invalid_input", `Give either steps or -f FILE${extra}.\nSee: hanzo dag --help`);
  }
  const file = flags.file === undefined ? undefined : await (await import("./file.ts")).readDagFile(flags.file);
  const input = file ? file.withFlags(typed) : { ...typed, commands: (typed.commands as string[]).map(typedStep) };
  if (flags.graph) input.dry_run = true;
  const view = terminal.json || input.dry_run ? undefined : await viewFor(flags, terminal);
  const junit = flags.junit === undefined || input.dry_run ? undefined : await import("./junit.ts");
  junit?.prepareReport(flags.junit!);

  const labels = new Map<string, string>();
  const event = (given: Data): void => {
    const event = given as GraphEvent;
    if (event.type === "dag_plan") { for (const { id, label } of event.nodes) labels.set(id, label); }
    view?.show(event, labels);
  };
  const caller = { ...terminal.caller(), event, flags: { shows_output: view !== undefined } };
  let outcome = await session.invoke("dag", input, view?.around?.(caller) ?? caller);
  const run = outcome.data?.nodes ? outcome.data as RunData : undefined;
  outcome = view?.finish(outcome, run, labels) ?? outcome;

  if (!run) return file && !outcome.ok ? await file.locate(outcome, input, await session.runtime()) : outcome;
  if (flags.graph && outcome.ok) {
    const mermaid = (await import("./mermaid.ts")).mermaidOf(run);
    return { ...outcome, text: mermaid, data: { ...run, mermaid } };
  }
  try {
    junit?.writeReport(flags.junit!, run, labels, outcome);
  } catch (thrown) {
    const { code, message } = toToolError(thrown);
    return failure(passedOn({ code, message }, `The JUnit report could not be written: ${message}`, { data: run }));
  }
  return outcome;
}

/** A word is a command, unless it is a step written in JSON. `{ a & b }` and `[ -f x ]` are not JSON. */
function typedStep(word: string): unknown {
  if (!/^\s*(\{\s*"|\[\s*["{[])/.test(word)) return word;
  try {
    return JSON.parse(word);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    if (!/^\s*\{\s*"\w+"\s*:/.test(word)) return word;
    throw new ToolError("invalid_input", `The step ${word.slice(0, 80)} is not valid JSON: ${error.message}`);
  }
}

async function viewFor({ events }: Flags, terminal: Terminal): Promise<View> {
  if (events) return new (await import("./events_view.ts")).EventsView(terminal);
  if (Deno.env.get("GITHUB_ACTIONS") === "true") return new (await import("./github_view.ts")).GithubView(terminal);
  return terminal.decorated ? new (await import("./live_view.ts")).LiveView(terminal) : new LinesView(terminal);
}
