import type { Outcome } from "../../core/base/result.ts";
import type { Stream } from "../../core/os/child_output.ts";
import type { GraphEvent, NodeState, NodeStatus } from "../../tools/dag/events.ts";
import { PrefixedLines } from "../../tools/dag/lines.ts";
import { describe, summaryOf } from "../../tools/dag/report.ts";
import type { Terminal } from "../terminal.ts";
import type { Labels, RunData, View } from "./view.ts";

/** A larger graph's summary lists its failures and its slowest steps. */
const MAX_LISTED = 50;
const SLOWEST = 10;
/** A longer name does not widen the other rows. */
const MAX_NAME_WIDTH = 32;

/** Each line of output under its step's name, on the stream that the step wrote it to, and then a summary. */
export class LinesView implements View {
  readonly #lines = new Map<string, Record<Stream, PrefixedLines>>();

  constructor(readonly terminal: Terminal) {}

  show(event: GraphEvent, labels: Labels): void {
    if (event.type === "dag_output") this.#linesOf(event.id, labels)[event.stream].write(event.bytes);
    if (event.type !== "dag_node") return;
    const { node } = event;
    if (!node.ready || node.status !== "running") this.#endLines(node.id);
    this.changed(node, labels.get(node.id)!);
  }

  finish(_outcome: Outcome, run: RunData | undefined, labels: Labels): void {
    for (const id of this.#lines.keys()) this.#endLines(id);
    if (!run) return;
    const { nodes, duration_ms, critical_path } = run;
    const slowest = new Set(nodes.toSorted((a, b) => b.duration_ms - a.duration_ms).slice(0, SLOWEST));
    const listed = nodes.filter((it) => nodes.length <= MAX_LISTED || it.status === "failed" || slowest.has(it));
    const width = listed.map(({ id }) => labels.get(id)!.length).filter((length) => length <= MAX_NAME_WIDTH)
      .reduce((widest, length) => Math.max(widest, length), 0);
    const rows = listed.map((it) => `  ${labels.get(it.id)!.padEnd(width)}  ${this.paint(it.status, describe(it))}\n`);
    const summary = summaryOf(nodes, duration_ms, critical_path.map((id) => labels.get(id)!));
    this.terminal.write("stderr", `\n${rows.join("")}${summary}\n`);
  }

  /** Says at once what a reader would not want to learn only from the summary. */
  protected changed(node: NodeState, label: string): void {
    if (node.status !== "failed" && !(node.status === "running" && (node.ready || node.attempts))) return;
    this.print(node.id, "stderr", `${this.prefix(label, "stderr")}${this.paint(node.status, describe(node))}\n`);
  }

  protected print(_id: string, stream: Stream, content: Uint8Array | string): void {
    this.terminal.write(stream, content);
  }

  protected prefix(label: string, _stream: Stream): string {
    return `[${label}] `;
  }

  protected paint(_status: NodeStatus, text: string): string {
    return text;
  }

  #linesOf(id: string, labels: Labels): Record<Stream, PrefixedLines> {
    const lines = (stream: Stream): PrefixedLines =>
      new PrefixedLines(this.prefix(labels.get(id)!, stream), (bytes) => this.print(id, stream, bytes));
    if (!this.#lines.has(id)) this.#lines.set(id, { stdout: lines("stdout"), stderr: lines("stderr") });
    return this.#lines.get(id)!;
  }

  #endLines(id: string): void {
    for (const lines of Object.values(this.#lines.get(id) ?? {})) lines.end();
    this.#lines.delete(id);
  }
}
