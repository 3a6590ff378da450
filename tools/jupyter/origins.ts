import { hash } from "node:crypto";
import { fingerprint } from "../../core/kit/system.ts";
import { messageOf, type ToolContext, toToolError } from "../../core/kit/tool.ts";
import { type Cell, joined } from "./notebook.ts";
import { sortKeys } from "./notebook_text.ts";

const VERSION = 1;
const MAX_REMEMBERED = 5000;

/**
 * Which source gave a cell's outputs, as digests. The format has no field for that, and an edit changes only its own
 * lines of the file, so it is kept in hanzo's folder.
 */
export class OutputOrigins {
  /** Cells without ids can have the same outputs, so these may have several sources. Oldest first. */
  #sources = new Map<string, string[]>();
  #isNewerFormat = false;
  readonly #name: string;

  constructor(readonly context: ToolContext, path: string) {
    this.#name = `notebooks/${fingerprint(context.files.resolve(path))}.json`;
    try {
      const { origins = {} } = context.state.readRecord<{ origins: object }>(this.#name, VERSION) ?? {};
      this.#sources = new Map(Object.entries(origins).filter(([, sources]) => Array.isArray(sources)));
    } catch (error) {
      this.#isNewerFormat = toToolError(error).code === "newer_format";
      context.warning(`Outputs that are older than their source may not be marked. ${messageOf(error)}`);
    }
  }

  isStale(cell: Cell): boolean {
    if (!this.#sources.size || !hasOutputs(cell)) return false;
    return this.#sources.get(outputsDigest(cell))?.includes(sourceDigest(cell)) === false;
  }

  /** These cells have just been run. */
  ran(cells: Cell[]): void {
    for (const [outputs, alike] of Map.groupBy(cells.filter(hasOutputs), outputsDigest)) {
      this.#sources.delete(outputs);
      this.#sources.set(outputs, alike.map(sourceDigest));
    }
    this.#save();
  }

  /** The source of this one among those alike has been replaced. Unless more is known, it gave the outputs. */
  replaced(cell: Cell, alike: Cell[]): void {
    if (!hasOutputs(cell) || this.#sources.has(outputsDigest(cell))) return;
    this.ran(alike.filter((it) => !this.isStale(it)));
  }

  /** The notebook is already changed, so a failure here is only a warning. */
  #save(): void {
    if (this.#isNewerFormat) return;
    try {
      const origins = Object.fromEntries([...this.#sources].slice(-MAX_REMEMBERED));
      this.context.state.writeRecord(this.#name, VERSION, { origins });
    } catch (error) {
      this.context.warning(`jupyter_read will not know which source gave these outputs: ${messageOf(error)}`);
    }
  }
}

function hasOutputs({ cell_type, outputs }: Cell): boolean {
  return cell_type === "code" && Boolean(outputs?.length);
}

/** Another program's run changes the count, the outputs, or the times that it notes. */
function outputsDigest({ id, execution_count, outputs, metadata }: Cell): string {
  return digest(JSON.stringify([id, execution_count, outputs, metadata?.execution], sortKeys));
}

function sourceDigest({ source }: Cell): string {
  return digest(joined(source));
}

function digest(text: string): string {
  return hash("sha256", text, "base64").slice(0, 22);
}
