import { Masker } from "../base/mask.ts";
import { settlesWithin } from "../base/sleep.ts";
import type { Child } from "./child.ts";

export type Stream = "stdout" | "stderr";
/** The bytes are valid only during the call. */
export type OutputSink = (stream: Stream, bytes: Uint8Array) => void;

/** What to wait for, if anything, before more is read. */
export type Drain = () => Promise<void> | undefined;

const STREAMS = ["stdout", "stderr"] as const;
const BUFFER_BYTES = 65_536;
const DRAIN_ROUND_MS = 100;
const MAX_DRAIN_ROUNDS = 10;
/** The most that a program can leave in its two pipes. */
const LEFT_IN_PIPES_BYTES = 2 * 1024 * 1024;

/** Hands over each chunk of a child's stream until it ends or the signal aborts. It waits for a `take` that promises. */
export async function pump(
  stream: ReadableStream<Uint8Array>,
  take: (bytes: Uint8Array) => void | Promise<void>,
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
      const held = take(value);
      if (held) await held;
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
export async function followChild(
  child: Child,
  sink: OutputSink,
  lifetime: AbortSignal,
  drain?: Drain,
): Promise<number> {
  const maskers = child.secrets.length
    ? { stdout: new Masker(child.secrets), stderr: new Masker(child.secrets) }
    : undefined;
  const pass: OutputSink = (stream, bytes) => bytes.length ? sink(stream, bytes) : undefined;
  child.onNote?.((note) => sink("stderr", new TextEncoder().encode(note)));
  const exitCode = await passOn(
    child,
    maskers ? (stream, bytes) => pass(stream, maskers[stream].push(bytes)) : sink,
    lifetime,
    drain,
  );
  for (const stream of maskers ? STREAMS : []) pass(stream, maskers![stream].flush());
  if (child.note) sink("stderr", new TextEncoder().encode(child.note));
  return exitCode;
}

async function passOn(child: Child, sink: OutputSink, lifetime: AbortSignal, drain?: Drain): Promise<number> {
  let chunks = 0;
  let following = true;
  /** How much more is read without waiting for the reader. The end of a program must not depend on one. */
  let allowance = 0;
  const resume: Partial<Record<Stream, () => void>> = {};
  const resumeBoth = (): void => STREAMS.forEach((stream) => resume[stream]?.());
  const ended = Promise.all(STREAMS.map((stream) =>
    pump(child[stream], (bytes) => {
      chunks++;
      if (!following) return;
      sink(stream, bytes);
      const behind = (allowance -= bytes.length) < 0 && drain?.();
      if (behind) return new Promise<void>((resolve) => behind.then(resume[stream] = resolve, () => resolve()));
    }, lifetime)
  ));
  const exitCode = await Promise.race([child.exitCode, ended.then(() => child.exitCode)]);
  allowance = LEFT_IN_PIPES_BYTES;
  resumeBoth();
  // Counted in rounds and not by the clock, so that a stalled event loop cannot cut the output short.
  for (let round = 0, quiet = 0; round < MAX_DRAIN_ROUNDS && (quiet < 3 || !child.alive); round++) {
    const before = chunks;
    if (await settlesWithin(ended, DRAIN_ROUND_MS)) return ended.then(() => exitCode);
    quiet = chunks === before ? quiet + 1 : 0;
  }
  following = false;
  resumeBoth();
  return exitCode;
}
