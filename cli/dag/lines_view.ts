import type { Outcome } from "../../core/base/result.ts";
import { plainText } from "../../core/os/capture.ts";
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
/** Of each stream of a task that failed. */
const RECAP_LINES = 15;
const RECAP_WIDTH = 400;
/** Of what services print while another task has the terminal. */
const MAX_HELD_BYTES = 16 * 1024 * 1024;

/** Each line of output under its step's name, on the stream that the step wrote it to, and then a summary. */
export class LinesView implements View {
  readonly #lines = new Map<string, Record<Stream, PrefixedLines>>();
  /** While a task has the terminal: its id, and what the others would have shown. */
  #lent?: { id: string; held: GraphEvent[]; bytes: number };

  /** `noun` is what the steps are called. */
  constructor(readonly terminal: Terminal, readonly noun: string) {}

  show(event: GraphEvent, labels: Labels): void {
    if (event.type === "dag_terminal") return this.#lend(event.taken ? event.id : undefined, labels);
    if (this.#lent) return this.#whileLent(event, this.#lent);
    if (event.type === "dag_output") this.#linesOf(event.id, labels)[event.stream].write(event.bytes);
    if (event.type === "dag_round") this.say(`${summaryOf(event.nodes, 0, [], this.noun)}. Waiting for changes.\n`);
    if (event.type !== "dag_node") return;
    const { node } = event;
    if (!node.ready || node.status !== "running") this.#endLines(node.id);
    this.changed(node, labels.get(node.id)!);
  }

  finish(_outcome: Outcome, run: RunData | undefined, labels: Labels): void {
    this.#lend(undefined, labels);
    for (const id of this.#lines.keys()) this.#endLines(id);
    if (!run || run.task_file_changed) return;
    const { nodes, duration_ms, critical_path } = run;
    const slowest = new Set(nodes.toSorted((a, b) => b.duration_ms - a.duration_ms).slice(0, SLOWEST));
    const listed = nodes.filter((it) =>
      nodes.length <= MAX_LISTED || it.status === "failed" || it.why || slowest.has(it)
    );
    const width = listed.map(({ id }) => labels.get(id)!.length).filter((length) => length <= MAX_NAME_WIDTH)
      .reduce((widest, length) => Math.max(widest, length), 0);
    const rows = listed.map((it) => `  ${labels.get(it.id)!.padEnd(width)}  ${this.paint(it.status, describe(it))}\n`);
    const summary = summaryOf(nodes, duration_ms, critical_path.map((id) => labels.get(id)!), this.noun);
    const recaps = nodes.filter(({ rerun, allowed }) => rerun && !allowed).map((node) => this.#recap(node, labels));
    this.say(`${rows.length ? "\n" : ""}${rows.join("")}${summary}\n${recaps.join("")}`);
  }

  /** Prints hanzo's own words, below all that has been shown. */
  protected say(text: string): void {
    this.terminal.write("stderr", this.terminal.disarmed(text));
  }

  /** Whether a task has the terminal. */
  protected get isLent(): boolean {
    return this.#lent !== undefined;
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

  /** What a reader needs of a failure, without scrolling back through the other tasks' output. */
  #recap({ id, exit_code, error, rerun, stdout, stderr }: RunData["nodes"][number], labels: Labels): string {
    const how = error?.message === `It exited with ${exit_code}.`
      ? ` with exit code ${exit_code}`
      : `: ${error?.message}`;
    const ends = [stdout, stderr].flatMap((text) =>
      text.trim() ? plainText(text).trimEnd().split("\n").slice(-RECAP_LINES) : []
    );
    const quoted = ends.map((line) =>
      `  | ${line.slice(line.lastIndexOf("\r") + 1).slice(0, RECAP_WIDTH)}`.trimEnd() + "\n"
    );
    return `\n${this.paint("failed", `${labels.get(id)} failed${how}`)}\n${
      quoted.join("")
    }  To run it again: ${rerun}\n`;
  }

  #lend(id: string | undefined, labels: Labels): void {
    const held = this.#lent?.held ?? [];
    this.#lent = id === undefined ? undefined : { id, held: [], bytes: 0 };
    for (const event of held) this.show(event, labels);
  }

  #whileLent(event: GraphEvent, lent: { id: string; held: GraphEvent[]; bytes: number }): void {
    if (event.type !== "dag_output") lent.held.push(event);
    else if (event.id === lent.id) this.terminal.write(event.stream, event.bytes);
    else if ((lent.bytes += event.bytes.length) <= MAX_HELD_BYTES) {
      lent.held.push({ ...event, bytes: event.bytes.slice() });
    }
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
