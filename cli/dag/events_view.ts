import type { Outcome } from "../../core/base/result.ts";
import { Capture, plainText } from "../../core/os/capture.ts";
import { durationOf, type EventMsg, eventSequence } from "../../core/protocol/protocol.ts";
import { type GraphEvent, hasPassed, type NodeState } from "../../tools/dag/events.ts";
import type { Terminal } from "../terminal.ts";
import { LinesView } from "./lines_view.ts";
import type { Labels, RunData, View } from "./view.ts";

interface Attempt {
  startedAt: number;
  stdout: Capture;
  stderr: Capture;
  both: Capture;
}

/** An end event holds the head and tail of more than this. The deltas hold everything. */
const END_BYTES = 1024 * 1024;

/** Each attempt of each step as the protocol's exec events, one JSON object a line. */
export class EventsView implements View {
  readonly #attempts = new Map<string, Attempt>();
  #number = eventSequence("");

  constructor(readonly terminal: Terminal, readonly noun: string) {}

  show(event: GraphEvent): void {
    if (event.type === "dag_plan") this.#number = eventSequence(event.id);
    if (event.type === "dag_attempt") {
      const { id: call_id, command, cwd, text } = event;
      const [stdout, stderr, both] = [0, 1, 2].map(() => new Capture(END_BYTES));
      this.#attempts.set(call_id, { startedAt: performance.now(), stdout, stderr, both });
      this.#print({ type: "exec_command_begin", call_id, command, cwd, parsed_cmd: [{ type: "unknown", cmd: text }] });
    }
    if (event.type === "dag_output") {
      const { id: call_id, stream, bytes } = event;
      for (const key of [stream, "both"] as const) this.#attempts.get(call_id)?.[key].write(bytes);
      this.#print({ type: "exec_command_output_delta", call_id, stream, chunk: bytes.toBase64() });
    }
    if (event.type === "dag_node" && !(event.node.status === "running" && event.node.ready)) this.#end(event.node);
  }

  finish(outcome: Outcome, run: RunData | undefined, labels: Labels): Outcome {
    new LinesView(this.terminal, this.noun).finish(outcome, run, labels);
    if (outcome.text) this.terminal.log("info", outcome.text);
    return { ...outcome, text: "" };
  }

  #end({ id, status, exit_code }: NodeState): void {
    const attempt = this.#attempts.get(id);
    if (!attempt) return;
    this.#attempts.delete(id);
    const aggregated_output = attempt.both.text();
    this.#print({
      type: "exec_command_end",
      call_id: id,
      stdout: attempt.stdout.text(),
      stderr: attempt.stderr.text(),
      aggregated_output,
      // A step can fail with no exit code of its own, or with 0, as a service does that exits too early.
      exit_code: hasPassed(status) ? 0 : exit_code || 1,
      duration: durationOf(performance.now() - attempt.startedAt),
      formatted_output: plainText(aggregated_output),
    });
  }

  #print(message: EventMsg): void {
    this.terminal.writeJson(this.#number(message));
  }
}
