import { Buffer } from "node:buffer";
import type { Outcome } from "../../core/base/result.ts";
import type { Stream } from "../../core/os/child_output.ts";
import { writeAll } from "../../core/os/stdio.ts";
import type { GraphEvent, NodeState } from "../../tools/dag/events.ts";
import { describe } from "../../tools/dag/report.ts";
import { LinesView } from "./lines_view.ts";
import type { Labels, RunData } from "./view.ts";

interface Group {
  label: string;
  /** Output that waits for its turn, as ranges of the spool. */
  held: [start: number, end: number][];
  ended?: NodeState;
  service?: boolean;
  /** The step has asked the runner to obey nothing until this token. */
  stoppedUntil?: string;
  /** Its last two characters, since a long line comes in pieces. */
  end?: string;
}

const COPY_BYTES = 256 * 1024;
/** The runner obeys these only at the start of a line. A step's own `::group::` would end the step's group. */
const WORKFLOW_COMMAND = /^\s*::(add-mask|error|warning|notice|debug)(::| .*::)/;
const STOP_COMMANDS = /^\s*::stop-commands(?: .*?)?::(.+)|##\[stop-commands\](.+)/i;

/** A folding group for each step. Groups cannot overlap, so one step prints as it goes and the others wait their turn. */
export class GithubView extends LinesView {
  readonly #groups = new Map<string, Group>();
  #open?: Group;
  #spool?: Deno.FsFile;
  #spooled = 0;

  override show(event: GraphEvent, labels: Labels): void {
    if (event.type === "dag_attempt" && !this.#groups.has(event.id)) {
      this.#groups.set(event.id, { label: labels.get(event.id)!, held: [] });
      this.#takeTurns();
    }
    super.show(event, labels);
  }

  override finish(outcome: Outcome, run: RunData | undefined, labels: Labels): void {
    for (const node of run?.nodes ?? []) if (this.#groups.has(node.id)) this.#groups.get(node.id)!.ended = node;
    this.#takeTurns();
    void Promise.resolve(this.terminal.flushed()).then(() => this.#spool?.close());
    super.finish(outcome, run, labels);
  }

  protected override changed(node: NodeState, label: string): void {
    // A step can fail before its first attempt, as when its folder is missing.
    if (node.status === "failed" && !this.#groups.has(node.id)) this.#groups.set(node.id, { label, held: [] });
    const group = this.#groups.get(node.id);
    if (!group) return;
    super.changed(node, label);
    group.service = node.ready;
    if (node.status !== "running") group.ended = node;
    this.#takeTurns();
  }

  /** Everything goes to stdout, since the runner does not keep the order between two streams. */
  protected override print(id: string, _stream: Stream, content: Uint8Array | string): void {
    const group = this.#groups.get(id);
    const bytes = typeof content === "string"
      ? Buffer.from(this.terminal.disarmed(content))
      : this.#withBareCommands(content, group ?? { label: id, held: [] });
    if (!group || group === this.#open) return this.terminal.write("stdout", bytes);
    writeAll(this.#spool ??= unnamedFile(), bytes);
    const last = group.held.at(-1);
    if (last?.[1] === this.#spooled) last[1] += bytes.length;
    else group.held.push([this.#spooled, this.#spooled + bytes.length]);
    this.#spooled += bytes.length;
  }

  /** Takes the prefix off workflow commands. A mask is printed at once, ahead of any step that could show the secret. */
  #withBareCommands(content: Uint8Array, group: Group): Uint8Array {
    // Latin-1 gives every byte back as it was.
    let text = Buffer.from(content.buffer, content.byteOffset, content.length).toString("latin1");
    const split = ((group.end ?? "") + text.slice(0, 2)).indexOf("##[");
    if (split !== -1 && split < (group.end?.length ?? 0)) text = text.replace("[", " [");
    group.end = text.slice(-2);
    if (!text.includes("::") && !text.includes("##[")) return Buffer.from(text, "latin1");
    const prefix = Buffer.from(this.prefix(group.label, "stdout")).toString("latin1");
    const lines = text.split(/(?<=\n)/).map((line) => {
      const bare = line.startsWith(prefix) ? line.slice(prefix.length) : "";
      const command = group.stoppedUntil === undefined && WORKFLOW_COMMAND.exec(bare)?.[1];
      group.stoppedUntil = tokenAfter(bare, group.stoppedUntil);
      // The runner obeys the old form anywhere in a line.
      if (command !== "add-mask") return (command ? bare : line).replaceAll("##[", "## [");
      this.terminal.write("stdout", Buffer.from(bare, "latin1"));
      return "";
    });
    return Buffer.from(lines.join(""), "latin1");
  }

  #takeTurns(): void {
    while (!this.#open || this.#open.ended || this.#open.service) {
      if (this.#open) this.#close(this.#open);
      const waiting = [...this.#groups.values()];
      this.#open = waiting.find(({ ended }) => ended) ?? waiting.find(({ service }) => !service);
      if (!this.#open) return;
      this.terminal.write("stdout", `::group::${escaped(this.#open.label)}\n`);
      for (const [start, end] of this.#open.held.splice(0)) {
        this.terminal.writeChunks("stdout", this.#spooledBetween(start, end), end - start);
      }
    }
  }

  #close({ ended, label }: Group): void {
    this.terminal.write("stdout", "::endgroup::\n");
    if (ended) this.#groups.delete(ended.id);
    if (ended?.status !== "failed") return;
    this.terminal.write(
      "stdout",
      `::${ended.allowed ? "warning" : "error"}::${escaped(`${label} ${describe(ended)}`)}\n`,
    );
  }

  *#spooledBetween(start: number, end: number): Generator<Uint8Array> {
    const buffer = new Uint8Array(Math.min(COPY_BYTES, end - start));
    for (let count; start < end; start += count) {
      this.#spool!.seekSync(start, Deno.SeekMode.Start);
      if (!(count = this.#spool!.readSync(buffer.subarray(0, end - start)))) return;
      yield buffer.subarray(0, count);
    }
  }
}

function unnamedFile(): Deno.FsFile {
  const path = Deno.makeTempFileSync({ prefix: "hanzo-dag-" });
  const file = Deno.openSync(path, { read: true, append: true });
  Deno.removeSync(path);
  return file;
}

/** The token that ends a step's `stop-commands`, once this line has been printed. */
function tokenAfter(line: string, token?: string): string | undefined {
  if (token === undefined) return STOP_COMMANDS.exec(line)?.slice(1).find(Boolean)?.trim();
  return line.trimStart().startsWith(`::${token}::`) || line.includes(`##[${token}]`) ? undefined : token;
}

function escaped(text: string): string {
  return text.replace(/[%\r\n]/g, encodeURIComponent).replaceAll("##[", "## [");
}
