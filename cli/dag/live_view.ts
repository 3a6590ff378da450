import type { Outcome } from "../../core/base/result.ts";
import type { Stream } from "../../core/os/child_output.ts";
import type { Caller } from "../../core/protocol/caller.ts";
import type { GraphEvent, NodeState, NodeStatus } from "../../tools/dag/events.ts";
import { duration } from "../../tools/dag/report.ts";
import { LinesView } from "./lines_view.ts";
import type { Labels, RunData } from "./view.ts";

const FRAME_MS = 100;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const MAX_ROWS = 8;
const PREFIX_COLOURS = [36, 35, 34, 33, 32];
const STATUS_COLOURS: Partial<Record<NodeStatus, number>> = {
  success: 32,
  fresh: 36,
  restored: 36,
  failed: 31,
  cancelled: 33,
};
const DIM = 2;

/** The prefixed lines in colour, above a board of what is running that redraws in place. */
export class LiveView extends LinesView {
  readonly #running = new Map<string, { label: string; since: number; ready?: boolean }>();
  readonly #colours = new Map<string, number>();
  readonly #statuses = new Map<string, NodeStatus>();
  #startedAt = performance.now();
  #total = 0;
  #drawnRows = 0;
  #questions = 0;
  /** Under `--watch`, between two changes. */
  #isIdle = false;
  #timer?: ReturnType<typeof setInterval>;

  override show(event: GraphEvent, labels: Labels): void {
    if (event.type === "dag_plan") {
      this.#total = event.nodes.length;
      this.#timer ??= setInterval(() => this.#draw(), FRAME_MS);
    }
    if (event.type === "dag_terminal") this.#erase();
    if (event.type === "dag_round") this.#isIdle = true;
    super.show(event, labels);
  }

  around({ log, ask, ...caller }: Caller): Caller {
    return {
      ...caller,
      log: (level, message) => {
        this.#erase();
        log?.(level, message);
      },
      ask: ask && ((request, signal) => {
        this.#erase();
        this.#questions++;
        return ask(request, signal).finally(() => this.#questions--);
      }),
    };
  }

  override finish(outcome: Outcome, run: RunData | undefined, labels: Labels): void {
    clearInterval(this.#timer);
    this.#erase();
    super.finish(outcome, run, labels);
  }

  protected override changed(node: NodeState, label: string): void {
    const { id, status, ready } = node;
    if (this.#isIdle && status === "running") [this.#isIdle, this.#startedAt] = [false, performance.now()];
    this.#statuses.set(id, status);
    if (status === "running") {
      this.#running.set(id, { label, since: performance.now(), ...this.#running.get(id), ready });
    } else this.#running.delete(id);
    super.changed(node, label);
  }

  protected override print(id: string, stream: Stream, content: Uint8Array | string): void {
    this.#erase();
    super.print(id, stream, content);
  }

  protected override say(text: string): void {
    this.#erase();
    super.say(text);
  }

  protected override prefix(label: string, stream: Stream): string {
    if (!Deno[stream].isTerminal()) return super.prefix(label, stream);
    if (!this.#colours.has(label)) this.#colours.set(label, PREFIX_COLOURS[this.#colours.size % PREFIX_COLOURS.length]);
    return `${coloured(this.#colours.get(label)!, `[${label}]`)} `;
  }

  protected override paint(status: NodeStatus, text: string): string {
    return coloured(STATUS_COLOURS[status] ?? DIM, text);
  }

  #draw(): void {
    if (this.#questions > 0 || this.isLent || this.#isIdle) return;
    const now = performance.now();
    const frame = SPINNER[Math.floor(now / FRAME_MS) % SPINNER.length];
    const rows = [...this.#running.values()].slice(0, MAX_ROWS).map(({ label, since, ready }) =>
      `${ready ? coloured(32, "●") : frame} ${label} ${coloured(DIM, ready ? "ready" : duration(now - since))}`
    );
    const failures = this.#statuses.values().reduce((count, status) => count + Number(status === "failed"), 0);
    const failed = failures ? `, ${this.paint("failed", `${failures} failed`)}` : "";
    rows.push(
      `${this.#statuses.size - this.#running.size}/${this.#total} done, ${this.#running.size} running${failed}, ${
        duration(now - this.#startedAt)
      }`,
    );
    // Wrapping is off for these rows, or their number would be unknown.
    this.terminal.write("stderr", `${this.#eraser()}\x1b[?7l${rows.join("\n")}\n\x1b[?7h`);
    this.#drawnRows = rows.length;
  }

  #erase(): void {
    if (this.#drawnRows) this.terminal.write("stderr", this.#eraser());
    this.#drawnRows = 0;
  }

  #eraser(): string {
    return this.#drawnRows ? `\r\x1b[${this.#drawnRows}A\x1b[J` : "";
  }
}

function coloured(code: number, text: string): string {
  return `\x1b[${code}m${text}\x1b[0m`;
}
