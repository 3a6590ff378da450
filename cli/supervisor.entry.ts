// The supervisor: hanzo itself, making one call that may go on after its caller has exited.
import type { Caller } from "../core/call/caller.ts";
import { Deadline } from "../core/call/deadline.ts";
import { Runtime } from "../core/call/runtime.ts";
import { divertStdout, readChunks, resultStream, writeAll } from "../core/host/stdio.ts";
import { ToolContext } from "../core/tool/context.ts";
import { toToolError } from "../core/tool/error.ts";
import { failure, type Outcome, success } from "../core/tool/result.ts";
import { createToolSet } from "../tools/catalog.ts";
import { decode, encode, type Handover, type Order, type Reply, unpackScope } from "../tools/shell/jobs/handover.ts";
import { type BackgroundJobs, SUPERVISED } from "../tools/shell/jobs/job.ts";
import { addPlugins } from "./plugins.ts";

/** How much input may wait for a program that is not reading it. */
const QUEUED_CHUNKS = 64;
const callerLeft = new AbortController();

function reply(message: Reply): void {
  try {
    if (!callerLeft.signal.aborted) writeAll(resultStream(), encode(message));
  } catch (error) {
    if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
    callerLeft.abort();
  }
}

function callerFor({ flags, takes }: Handover, stdin: ReadableStream<Uint8Array>): Caller {
  return {
    flags,
    log: (level, message) => reply({ type: "log", level, message }),
    progress: (current, total, message) => reply({ type: "progress", current, total, message }),
    output: takes.output ? (stream, bytes) => reply({ type: "output", stream, bytes }) : undefined,
    event: takes.event
      ? ({ bytes, ...event }) => reply({ type: "event", event, bytes: bytes as Uint8Array })
      : undefined,
    stdin: takes.stdin ? () => stdin : undefined,
  };
}

async function obey(orders: AsyncIterable<Order>, stdin: WritableStream<Uint8Array>): Promise<void> {
  const writer = stdin.getWriter();
  for await (const order of orders) {
    // The program may have stopped reading.
    if (order.type === "stdin") await Promise.allSettled([order.bytes ? writer.write(order.bytes) : writer.close()]);
  }
  void Promise.allSettled([writer.close()]);
  callerLeft.abort();
}

async function call(runtime: Runtime, handover: Handover, caller: Caller): Promise<Outcome> {
  const { tool: name, input, seconds, depth } = handover;
  const scope = unpackScope(handover.scope);
  const { tool, declaration } = await runtime.tools.resolve(name, scope);
  const deadline = new Deadline(name, seconds, [runtime.signal, callerLeft.signal]);
  const { signal } = deadline;
  const context = new ToolContext({ runtime, tool: declaration, scope, caller, signal, deadline, depth });
  context.set(SUPERVISED, true);
  return success(await deadline.run(() => tool.call(context, input)));
}

async function main(): Promise<void> {
  const orders = decode<Order>(readChunks(Deno.stdin));
  const handover = (await orders.next()).value as Handover;
  const runtime = new Runtime({ ...handover.scope, tools: createToolSet(addPlugins) });
  let closing: Promise<void> | undefined;
  const stop = (): Promise<void> => closing ??= runtime.close();
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"] as const) Deno.addSignalListener(signal, stop);
  const stdin = new TransformStream<Uint8Array, Uint8Array>({}, {}, { highWaterMark: QUEUED_CHUNKS });
  void obey(orders, stdin.writable);
  const outcome = await call(runtime, handover, callerFor(handover, stdin.readable))
    .catch((thrown) => failure(toToolError(thrown)));
  const jobs = runtime.runningService<BackgroundJobs>("jobs");
  if (!jobs) await stop();
  reply({ type: "outcome", outcome });
  callerLeft.abort();
  await jobs?.allEnded();
  await stop();
}

divertStdout();
main().then(() => Deno.exit(0), (thrown) => {
  reply({ type: "outcome", outcome: failure(toToolError(thrown)) });
  Deno.exit(1);
});
