import type { Message } from "./messages.ts";
import { joined, linesOf, type Output } from "./notebook.ts";

const MAX_CELL_CHARACTERS = 20_000_000;

/** Builds one cell's outputs from a kernel's messages, as Jupyter itself does. */
export class CellOutputs {
  outputs: Output[] = [];
  executionCount: number | null = null;
  #size = 0;
  #clearOnNext = false;

  /** `displays` is shared by the cells of a run, since a later cell may update what an earlier one showed. */
  constructor(readonly displays: Map<string, Output[]>) {}

  take({ type, content }: Message): void {
    const { data = {}, metadata = {}, transient, execution_count, name, text, ename, evalue, traceback } =
      content as Output;
    const displayId = (transient as { display_id?: string } | undefined)?.display_id;
    if (type === "execute_input") this.executionCount = execution_count as number;
    if (type === "clear_output" && content.wait) this.#clearOnNext = true;
    else if (type === "clear_output") this.#clear();
    if (displayId) { for (const shown of this.displays.get(displayId) ?? []) Object.assign(shown, { data, metadata }); }
    const fields = {
      stream: { name, text },
      display_data: { data, metadata },
      execute_result: { data, metadata, execution_count },
      error: { ename, evalue, traceback },
    }[type];
    if (!fields) return;
    const output = { output_type: type, ...fields };
    if (displayId) this.displays.set(displayId, [...this.displays.get(displayId) ?? [], output]);
    this.#add(output);
  }

  /** The outputs as a file holds them, with text in lines. */
  stored(): Output[] {
    const inLines = (
      [type, value]: [string, unknown],
    ): [string, unknown] => [
      type,
      typeof value === "string" && /^text\/|^image\/svg|^application\/javascript$/.test(type) ? linesOf(value) : value,
    ];
    return this.outputs.map((output) => ({
      ...output,
      ...output.text !== undefined && { text: linesOf(joined(output.text)) },
      ...output.data && { data: Object.fromEntries(Object.entries(output.data).map(inLines)) },
    }));
  }

  #add(output: Output): void {
    if (this.#clearOnNext) this.#clear();
    const room = MAX_CELL_CHARACTERS - this.#size;
    this.#size += output.text?.length ?? JSON.stringify(output).length;
    if (output.output_type === "error" || this.#size <= MAX_CELL_CHARACTERS) return this.#append(output);
    if (room < 0) return;
    if (output.text) this.#append({ ...output, text: joined(output.text).slice(0, room).toWellFormed() });
    this.#append({
      output_type: "stream",
      name: "stderr",
      text: `Output past ${MAX_CELL_CHARACTERS} characters was dropped.\n`,
    });
  }

  #append(output: Output): void {
    const last = this.outputs.at(-1);
    if (output.name && last?.name === output.name) last.text = joined(last.text) + joined(output.text);
    else this.outputs.push(output);
  }

  #clear(): void {
    this.outputs = [];
    this.#size = 0;
    this.#clearOnNext = false;
  }
}
