import type { Stream } from "../core/os/child_output.ts";
import { Outbox } from "../core/os/outbox.ts";
import { concatBytes, resultStream } from "../core/os/stdio.ts";

interface Piece {
  stream: Stream;
  /** An array can be added to. Anything else is read only as the reader gets to it. */
  chunks: Iterable<Uint8Array>;
  size: number;
  written: PromiseWithResolvers<void>;
}

/** Writes stdout and stderr in one order and never blocks, so that a full pipe stops no signal or deadline. */
export class Printer {
  readonly #outboxes: Record<Stream, Outbox>;
  #queue: Piece[] = [];
  #current?: Piece;
  #backlog = 0;
  #written = 0;

  constructor(readonly onFailure: (error: unknown) => void) {
    const outbox = (writer: Pick<typeof Deno.stdout, "write">): Outbox =>
      new Outbox((bytes) => writer.write(bytes).then((count) => (this.#written += count, count)), onFailure);
    this.#outboxes = { stdout: outbox(resultStream()), stderr: outbox(Deno.stderr) };
  }

  /** How many bytes are waiting. */
  get backlog(): number {
    return this.#backlog;
  }

  /** How many bytes the readers have taken. */
  get written(): number {
    return this.#written;
  }

  /** The bytes must not be changed afterwards. */
  add(stream: Stream, chunks: Iterable<Uint8Array>, size: number): void {
    const last = this.#queue.at(-1);
    this.#backlog += size;
    if (last?.stream === stream && Array.isArray(last.chunks) && Array.isArray(chunks)) {
      for (const chunk of chunks) last.chunks.push(chunk);
      last.size += size;
    } else this.#queue.push({ stream, chunks, size, written: Promise.withResolvers() });
    if (!this.#current) void this.#writeAll();
  }

  /** Resolves once all that has been added so far is written, or never can be. */
  flushed(): Promise<void> | undefined {
    return (this.#queue.at(-1) ?? this.#current)?.written.promise;
  }

  /** Drops what is waiting. */
  clear(): void {
    for (const piece of this.#queue.splice(0)) this.#end(piece);
  }

  /** A printer for what waits behind the stream that nobody reads, and the name of that stream. */
  bypass(): { stuck?: Stream; rest: Printer } {
    const [stuck, rest] = [this.#current?.stream, new Printer(this.onFailure)];
    for (const { stream, chunks, size } of this.#queue) if (stream !== stuck) rest.add(stream, chunks, size);
    this.clear();
    return { stuck, rest };
  }

  async #writeAll(): Promise<void> {
    while ((this.#current = this.#queue.shift())) {
      const { stream, chunks } = this.#current;
      try {
        for (const chunk of Array.isArray(chunks) && chunks.length > 1 ? [concatBytes(chunks)] : chunks) {
          this.#outboxes[stream].add(chunk);
          await this.#outboxes[stream].emptied();
        }
      } catch (error) {
        this.onFailure(error);
      }
      this.#end(this.#current);
    }
  }

  #end({ size, written }: Piece): void {
    this.#backlog -= size;
    written.resolve();
  }
}
