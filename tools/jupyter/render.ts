import { stripVTControlCharacters } from "node:util";
import type { Image } from "../../core/kit/tool.ts";
import { type Cell, hasSource, isKnownCell, isKnownOutput, joined, type Multiline, type Output } from "./notebook.ts";

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const TEXT_TYPES = ["text/markdown", "text/plain", "text/latex", "application/json", "text/html"];
const STALE = " (stale: older than the source, which has changed since it ran)";
const MAX_IMAGES = 8;
/** Models refuse larger images. */
const MAX_IMAGE_BASE64 = 5_000_000;
const MAX_IMAGE_PIXELS = 8000;

/** Turns cells and outputs into compact text, and gathers their images. */
export class Renderer {
  readonly images: Image[] = [];

  /** An output longer than `maxLength` shows its head and its tail. */
  constructor(readonly maxLength: number) {}

  cell(cell: Cell, index: number, isStale = false): string {
    if (!isKnownCell(cell)) {
      const { cell_type, id: _id, source, ...rest } = cell;
      const fields = this.#clip(unknown("cell", cell_type, hasSource(cell) ? rest : { source, ...rest }));
      return [heading(cell, index), fields, hasSource(cell) && joined(source)].filter(Boolean).join("\n");
    }
    const attachments = Object.values(cell.attachments ?? {}).map((bundle) => this.#bundle(bundle));
    const outputs = cell.outputs?.length ? [`--- output${isStale ? STALE : ""}`, this.outputs(cell.outputs)] : [];
    return [heading(cell, index), joined(cell.source), ...attachments, ...outputs].filter(Boolean).join("\n");
  }

  outputs(outputs: Output[]): string {
    return outputs.map((output) => this.#clip(this.#output(output).replace(/\n$/, ""))).join("\n");
  }

  #output(output: Output): string {
    const { output_type, ...fields } = output;
    if (!isKnownOutput(output)) return unknown("output", output_type, fields);
    const { name, text, data, ename, evalue, traceback } = fields;
    if (output_type === "stream") return (name === "stderr" ? "[stderr] " : "") + asShown(joined(text));
    if (output_type === "error") return asShown(traceback?.join("\n") || `${ename}: ${evalue}`);
    return this.#bundle(data ?? {});
  }

  #bundle(data: Record<string, unknown>): string {
    const imageType = IMAGE_TYPES.find((type) => data[type]);
    if (imageType) return this.#image(imageType, joined(data[imageType] as Multiline).replace(/\s/g, ""));
    // This plain text is only the name of the object that holds the real output.
    const isLabel = /^<[\w.]+ object[^>]*>$/.test(String(data["text/plain"]));
    const type = TEXT_TYPES.find((it) => it in data && !(isLabel && it === "text/plain"));
    if (!type) return `[${Object.keys(data).join(", ")}: not shown]`;
    return type === "application/json" ? JSON.stringify(data[type]) : asShown(String(joined(data[type] as Multiline)));
  }

  #image(mimeType: string, data: string): string {
    if (!/^[^=]{32}/.test(data) || !/^[\w+/]+={0,2}$/.test(data)) return `[${mimeType}: damaged]`;
    const header = new DataView(
      Uint8Array.from(atob(data.slice(0, 32).replaceAll("_", "/")), (it) => it.charCodeAt(0)).buffer,
    );
    const size = mimeType === "image/png" ? [header.getUint32(16), header.getUint32(20)] : [];
    const label = `${mimeType} ${size.join("x")}`.trim();
    if (data.length > MAX_IMAGE_BASE64 || Math.max(...size) > MAX_IMAGE_PIXELS) return `[${label}: too large to show]`;
    if (this.images.length === MAX_IMAGES) return `[${label}: read this cell alone to see it]`;
    return `[image ${this.images.push({ mimeType, data })}: ${label}]`;
  }

  #clip(text: string): string {
    if (text.length <= this.maxLength) return text;
    const half = this.maxLength / 2;
    const note = `[… ${text.length - this.maxLength} characters cut. jupyter_read with this cell shows them.]`;
    return `${text.slice(0, half)}\n${note}\n${text.slice(-half)}`.toWellFormed();
  }
}

export function heading({ id, cell_type, execution_count }: Cell, index: number): string {
  return `--- cell ${index + 1} (${cell_type}${id ? `, id ${id}` : ""}${
    execution_count ? `, run ${execution_count}` : ""
  })`;
}

function unknown(what: string, type: string, fields: object): string {
  return `[${what} of the unknown type ${JSON.stringify(type)}, kept as it is] ${JSON.stringify(fields)}`;
}

/** Without colours, and with only the last state of a line that a progress bar redrew. */
function asShown(text: string): string {
  return stripVTControlCharacters(text).split("\n").map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
}
