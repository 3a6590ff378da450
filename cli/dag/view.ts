import type { Outcome } from "../../core/base/result.ts";
import type { Caller } from "../../core/protocol/caller.ts";
import type { GraphEvent, NodeState } from "../../tools/dag/events.ts";

/** The data of a graph's result. A dry run adds `label` and `after`. */
export type RunData = {
  status: string;
  duration_ms: number;
  critical_path: string[];
  task_file_changed?: true;
  nodes: (NodeState & { stdout: string; stderr: string; label?: string; after?: string[] })[];
};

/** What a person reads for each id. */
export type Labels = ReadonlyMap<string, string>;

/** One way to show a graph as it runs. */
export interface View {
  show(event: GraphEvent, labels: Labels): void;
  /** Lets the view make way for whatever else the call prints or asks. */
  around?(caller: Caller): Caller;
  /** `run` is missing if no step was started. It may return another outcome to print. */
  finish(outcome: Outcome, run: RunData | undefined, labels: Labels): Outcome | void;
}
