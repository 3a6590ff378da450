import { block, Pace } from "../base/sleep.ts";
import { exactWriter, type Writer } from "./exact_writer.ts";

interface SyncWriter {
  writeSync(bytes: Uint8Array): number;
}

const SLICE_BYTES = 4 * 1024 * 1024;
const encoder = new TextEncoder();

/** Writes everything. One `writeSync` may take only a part. */
export function writeAll(writer: SyncWriter, content: Uint8Array | string): void {
  const bytes = typeof content === "string" ? encoder.encode(content) : content;
  for (let written = 0; written < bytes.length;) {
    try {
      written += writer.writeSync(bytes.subarray(written));
    } catch (error) {
      if (!(error instanceof Deno.errors.WouldBlock)) throw error;
      // The parent left the pipe non-blocking, and it is full.
      block(1);
    }
  }
}

let trueStdout: Writer | undefined;
let exactStdout: Writer | undefined;

/** Deno's own writer, also after `divertStdout`. It must not be tried again after `WouldBlock`. */
export function plainStdout(): Writer {
  const { stdout } = Deno;
  return trueStdout ??= { write: stdout.write.bind(stdout), writeSync: stdout.writeSync.bind(stdout) };
}

/** Where results and the protocol go, also after `divertStdout`. */
export function resultStream(): Writer {
  return exactStdout ??= exactWriter(plainStdout());
}

/** Sends to stderr whatever a library or a plugin prints from now on. */
export function divertStdout(): void {
  plainStdout();
  Deno.stdout.writeSync = (bytes) => Deno.stderr.writeSync(bytes);
  Deno.stdout.write = (bytes) => Deno.stderr.write(bytes);
  const methods = ["log", "info", "debug", "dir", "dirxml", "table", "group", "groupCollapsed", "count"] as const;
  for (const method of [...methods, "timeEnd", "timeLog"] as const) {
    console[method] = (...values: unknown[]) => console.error(...values);
  }
}

/** Reads until the end. This starts much faster than a web stream. */
export async function* readChunks(
  reader: { read(into: Uint8Array): Promise<number | null> },
): AsyncGenerator<Uint8Array> {
  const buffer = new Uint8Array(65_536);
  for (let count; (count = await reader.read(buffer)) !== null;) yield buffer.slice(0, count);
}

export function concatBytes(chunks: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  chunks.reduce((offset, chunk) => (whole.set(chunk, offset), offset + chunk.length), 0);
  return whole;
}

/** `concatBytes` with rests, for chunks that may come to many megabytes. */
export async function joinBytes(chunks: readonly Uint8Array[]): Promise<Uint8Array<ArrayBuffer>> {
  const whole = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let offset = 0;
  await new Pace().map(chunks, (chunk) => (whole.set(chunk, offset), offset += chunk.length));
  return whole;
}

/** Views that are each small enough to be hashed, copied or written between two rests. */
export function* slicesOf(bytes: Uint8Array): Generator<Uint8Array> {
  for (let start = 0; start < bytes.length; start += SLICE_BYTES) yield bytes.subarray(start, start + SLICE_BYTES);
}

/** Splits bytes into lines without their newline. A line over the limit is dropped, and stands as `null`. */
export async function* readLines(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  maxBytes: number,
): AsyncGenerator<string | null> {
  const decoder = new TextDecoder();
  let pieces: Uint8Array[] = [];
  let size = 0;
  const add = (piece: Uint8Array): void => {
    size += piece.length;
    if (size <= maxBytes) pieces.push(piece);
  };
  const take = (): string | null | Promise<string> => {
    const [taken, total] = [pieces, size];
    [pieces, size] = [[], 0];
    if (total > maxBytes) return null;
    return total > SLICE_BYTES ? decodeLong(taken) : decoder.decode(taken.length === 1 ? taken[0] : concatBytes(taken));
  };
  for await (const chunk of chunks) {
    let start = 0;
    for (let end; (end = chunk.indexOf(10, start)) !== -1; start = end + 1) {
      add(chunk.subarray(start, end));
      yield take();
    }
    if (start < chunk.length) add(chunk.subarray(start));
  }
  if (size) yield take();
}

/** Joining, decoding and the parsing that follows each get a turn of their own. */
async function decodeLong(pieces: Uint8Array[]): Promise<string> {
  const pace = new Pace();
  const line = new TextDecoder().decode(await joinBytes(pieces));
  await pace.rest();
  return line;
}
