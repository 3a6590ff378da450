import { byteLength, counted, Pace, type ToolResult } from "../../core/kit/tool.ts";
import type { Report } from "../shell/jobs/job.ts";
import { endLine, shareOf } from "../shell/run/output.ts";
import type { NodeState, NodeStatus } from "./events.ts";
import type { Graph } from "./graph.ts";
import type { Node } from "./node.ts";
import { type Plan, prerequisitesOf, type Vertex } from "./plan.ts";

const STATUSES: NodeStatus[] = ["success", "fresh", "restored", "failed", "skipped", "cancelled", "running", "pending"];
/** In a larger graph, a step that printed nothing and did not fail is only counted. */
const MAX_LISTED_NODES = 50;
const MAX_PATH_NODES = 12;
/** Room for the note in an output that was cut. */
const NOTE_BYTES = 250;

/** The result so far: each step's output under a heading, failures first, and a summary. */
export function reportOf(graph: Graph): Report {
  const { call, nodes, failures } = graph;
  const printed = ({ output }: Node): boolean => Boolean(output?.stdout.size || output?.stderr.size);
  const listed = graph.streamed
    ? []
    : [...new Set([...failures, ...nodes])].filter((node) =>
      nodes.length <= MAX_LISTED_NODES || printed(node) || node.error || node.state.status === "running" ||
      node.state.why
    );
  const headings = listed.map(({ task, state }) =>
    `[${task.label}] ${describe(state)}${state.change_id ? `, as change ${state.change_id} for undo` : ""}\n`
  );
  const warnings = [...graph.warnings];
  const notes = [
    ...call.scope.driver === "model" ? warnings.map((warning) => `Warning: ${warning}`) : [],
    ...graph.notes,
  ].map((note) => `${note}\n`).join("");
  const outputs = nodes.filter(printed).map(({ output }) => output!);
  const share = shareOf(
    call,
    outputs,
    byteLength(headings.join("") + notes) + NOTE_BYTES * Math.min(outputs.length, 40),
    failures.length > 0,
  );
  const streams = new Map(nodes.map((node) => [node, node.output?.streams(share) ?? { stdout: "", stderr: "" }]));
  const path = criticalPath(graph);
  const summary = summaryOf(
    nodes.map(({ state }) => state),
    graph.durationMs,
    path.map(({ task }) => task.label),
    graph.project ? "task" : "step",
  );
  const sections = listed.map((node, index) => headings[index] + endLine(node.output?.text(share) ?? ""));
  return {
    text: graph.streamed ? graph.notes.join("\n") : sections.join("") + notes + summary,
    data: {
      exit_code: graph.summary().exit_code,
      ...streams.get(failures[0]),
      duration_ms: graph.durationMs,
      warnings: warnings.length ? warnings : undefined,
      critical_path: path.map(({ task }) => task.id),
      nodes: nodes.map((node) => ({ ...node.state, ...streams.get(node), data: node.data })),
    },
  };
}

/** Such as `failed in 1.2s: It exited with 3.` */
export function describe(state: NodeState): string {
  return outcomeOf(state) + (state.why && state.status !== "running" ? ` (${state.why})` : "");
}

function outcomeOf({ status, duration_ms, attempts, allowed, error, reason, ready }: NodeState): string {
  if (status === "running") return ready ? "ready" : attempts ? `running, attempt ${attempts}` : status;
  if (reason) return `${status}: ${reason}`;
  const time = status === "pending" || (status === "cancelled" && !error) ? "" : ` in ${duration(duration_ms)}`;
  const why = error && status === "failed" ? `: ${error.message.split("\n")[0].slice(0, 200)}` : "";
  return `${status}${allowed ? " (allowed)" : ""}${time}${attempts ? `, attempt ${attempts}` : ""}${why}`;
}

export function summaryOf(
  states: readonly NodeState[],
  durationMs: number,
  path: readonly string[],
  noun = "step",
): string {
  const groups = Map.groupBy(states, ({ status }) => status);
  const counts = STATUSES.filter((it) => groups.has(it)).map((status) => `${groups.get(status)!.length} ${status}`);
  const shown = path.length > MAX_PATH_NODES
    ? [...path.slice(0, 5), `${path.length - 10} more`, ...path.slice(-5)]
    : path;
  const total = counted(states.length, noun) + (durationMs ? ` in ${duration(durationMs)}` : "");
  const critical = states.length > 1 && path.length ? `\nCritical path: ${shown.join(" → ")}` : "";
  return `${total}: ${counts.join(", ") || "nothing to do"}${critical}`;
}

export function duration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)}ms`;
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 60 ? `${(milliseconds / 1000).toFixed(1)}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

/** The chain of steps that took longest. No number of jobs would make the run shorter than it. */
function criticalPath(graph: Graph): Node[] {
  type Chain = { milliseconds: number; node?: Node; before?: Chain };
  const chains = new Map<Vertex, Chain>();
  const longer = (a: Chain, b: Chain): Chain => b.milliseconds > a.milliseconds ? b : a;
  for (const vertex of graph.plan.vertices) {
    const before = [...vertex.needs, ...vertex.follows].map((it) => chains.get(it)!).reduce(longer, {
      milliseconds: 0,
    });
    const node = vertex.task && graph.node(vertex.task.id);
    const own = node?.releasedAt &&
      { milliseconds: before.milliseconds + node.releasedAt - node.startedAt, node, before };
    chains.set(vertex, own || before);
  }
  const path: Node[] = [];
  for (let at = [...chains.values()].reduce(longer, { milliseconds: 0 }); at.node; at = at.before!) path.push(at.node);
  return path.reverse();
}

/** What would run, and after what. */
export async function dryRun(plan: Plan): Promise<ToolResult> {
  const prerequisites = await prerequisitesOf(plan);
  const pace = new Pace();
  const nodes = await pace.map(plan.tasks, (task) => {
    const { id, label, run, tool, input } = task;
    const after = prerequisites.get(task)!.map((it) => it.id);
    return {
      id,
      label,
      status: "pending",
      exit_code: null,
      stdout: "",
      stderr: "",
      duration_ms: 0,
      run,
      tool,
      input,
      after,
    };
  });
  const lines = await pace.map(
    nodes,
    ({ id, after, run, tool, input = {} }) =>
      `${id}${after.length ? ` (after ${after.join(", ")})` : ""}: ${
        run ?? (tool ? `${tool} ${JSON.stringify(input)}` : "no command")
      }`,
  );
  return { text: lines.join("\n"), data: { status: "pending", dry_run: true, nodes } };
}
