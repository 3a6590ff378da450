import { Masker } from "../base/mask.ts";
import { settlesWithin } from "../base/sleep.ts";
import type { Child } from "./child.ts";

export type Stream = "stdout" | "stderr";
/** The bytes are valid only during the call. */
export type OutputSink = (stream: Stream, bytes: Uint8Array) => void;

const STREAMS = ["stdout", "stderr"] as const;
const BUFFER_BYTES = 65_536;
const DRAIN_ROUND_MS = 100;
const MAX_DRAIN_ROUNDS = 10;

/** Hands over each chunk of a child's stream until it ends or the signal aborts. */
export async function pump(
  stream: ReadableStream<Uint8Array>,
  take: (bytes: Uint8Array) => void,
  signal: AbortSignal,
): Promise<void> {
  const reader = stream.getReader({ mode: "byob" });
  const cancel = (): void => void reader.cancel();
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  try {
    // One buffer serves every read. A new one each time would pile up tens of megabytes between collections.
    for (let buffer = new Uint8Array(BUFFER_BYTES);;) {
      const { value, done } = await reader.read(buffer);
      if (done) return;
      take(value);
      buffer = new Uint8Array(value.buffer as ArrayBuffer);
    }
  } finally {
    signal.removeEventListener("abort", cancel);
  }
}

/**
 * Passes on a child's output, and gives its exit code once all that it wrote has been passed on. Something that it left
 * running may hold the pipes: that output is read and dropped until `lifetime` aborts, so that the writer lives on.
 */
export async function followChild(child: Child, sink: OutputSink, lifetime: AbortSignal): Promise<number> {
  const maskers = child.secrets.length
    ? { stdout: new Masker(child.secrets), stderr: new Masker(child.secrets) }
    : undefined;
  const pass: OutputSink = (stream, bytes) => bytes.length ? sink(stream, bytes) : undefined;
  const exitCode = await drain(
    child,
    maskers ? (stream, bytes) => pass(stream, maskers[stream].push(bytes)) : sink,
    lifetime,
  );
  for (const stream of maskers ? STREAMS : []) pass(stream, maskers![stream].flush());
  if (child.note) sink("stderr", new TextEncoder().encode(child.note));
  return exitCode;
}

async function drain(child: Child, sink: OutputSink, lifetime: AbortSignal): Promise<number> {
  let chunks = 0;
  let following = true;
  const ended = Promise.all(STREAMS.map((stream) =>
    pump(child[stream], (bytes) => {
      chunks++;
      if (following) sink(stream, bytes);
    }, lifetime)
  ));
  const exitCode = await Promise.race([child.exitCode, ended.then(() => child.exitCode)]);
  // Counted in rounds and not by the clock, so that a stalled event loop cannot cut the output short.
  for (let round = 0, quiet = 0; round < MAX_DRAIN_ROUNDS && (quiet < 3 || !child.alive); round++) {
    const before = chunks;
    if (await settlesWithin(ended, DRAIN_ROUND_MS)) return ended.then(() => exitCode);
    quiet = chunks === before ? quiet + 1 : 0;
  }
  following = false;
  return exitCode;
}
