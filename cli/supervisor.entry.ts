// The supervisor: hanzo itself, making one call that may go on after its caller has exited.
import { Deadline } from "../core/base/deadline.ts";
import { type Outcome, type Success, success } from "../core/base/result.ts";
import { Channel, type RemoteCall, type Reply, type Request, serveCall } from "../core/call/channel.ts";
import { Runtime } from "../core/call/runtime.ts";
import { divertStdout, readChunks, resultStream, writeAll } from "../core/os/stdio.ts";
import { takesCheckpoints } from "../core/policy/scope.ts";
import type { Caller } from "../core/protocol/caller.ts";
import type { CallCheckpoint } from "../core/services/context.ts";
import { ToolContext } from "../core/tool/context.ts";
import { createToolSet } from "../tools/catalog.ts";
import { type BackgroundJobs, SUPERVISED } from "../tools/shell/jobs/job.ts";
import { addPlugins } from "./plugins.ts";

let runtime: Runtime | undefined;
let closing: Promise<void> | undefined;

const stop = (): Promise<void> | undefined => closing ??= runtime?.close();
const jobs = (): BackgroundJobs | undefined => runtime?.runningService<BackgroundJobs>("jobs");

async function make({ tool: name, input, scope, granted }: RemoteCall, caller: Caller): Promise<Outcome> {
  const { seconds, depth } = granted!;
  runtime = new Runtime({ scope, tools: createToolSet(addPlugins) });
  runtime.children.detach();
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"] as const) Deno.addSignalListener(signal, stop);
  try {
    const { tool, declaration } = await runtime.tools.resolve(name, scope);
    const call = { runtime, tool: declaration, scope, caller };
    const work = async (checkpoint?: CallCheckpoint): Promise<Success> => {
      const deadline = new Deadline(name, seconds, [call.runtime.signal, caller.signal]);
      const context = new ToolContext({ ...call, signal: deadline.signal, deadline, depth, checkpoint });
      context.set(SUPERVISED, true);
      return success(await deadline.run(() => tool.call(context, input)));
    };
    if (!takesCheckpoints(scope)) return await work();
    const { withCheckpoint } = await import("../core/call/checkpoint.ts");
    return await withCheckpoint({ ...call, input, access: await tool.access?.(input, scope) }, work);
  } finally {
    if (!jobs()) await stop();
  }
}

async function main(): Promise<void> {
  await serveCall(new Channel<Request, Reply>(readChunks(Deno.stdin), (it) => writeAll(resultStream(), it)), make);
  await jobs()?.allEnded();
  await stop();
}

divertStdout();
main().then(() => Deno.exit(0), () => Deno.exit(1));
