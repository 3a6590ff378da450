import type { Duplex } from "node:stream";
import { ToolError } from "../../core/kit/tool.ts";
import { type Caps, MEGABYTE } from "./results.ts";

const MIN_ROW_BYTES = 16 * MEGABYTE;

/** A server's driver holds a row whole before it hands it over, so the row is measured as it arrives. */
export class RowLimit {
  #bytes = 0;
  readonly #most: number;

  /** Past the limit, `refuse` is called and the connection ends. */
  constructor(readonly socket: Duplex, { maxValueBytes }: Caps, readonly refuse: (error: ToolError) => void) {
    // PostgreSQL sends a blob as twice its size.
    this.#most = Math.max(MIN_ROW_BYTES, maxValueBytes * 3);
    socket.on("data", this.#measure);
  }

  nextRow(): void {
    this.#bytes = 0;
  }

  close(): void {
    this.socket.off("data", this.#measure);
  }

  readonly #measure = ({ length }: Uint8Array): void => {
    if ((this.#bytes += length) <= this.#most) return;
    const message = `A row is over ${Math.round(this.#most / MEGABYTE)} MB. Read a part of it with substr().`;
    this.refuse(new ToolError("output_budget_exceeded", message));
    this.socket.destroy();
  };
}
