import { signalGroup } from "../../../core/host/child.ts";
import { entryCommand } from "../../../core/host/self.ts";
import type { ToolContext } from "../../../core/tool/context.ts";
import { ToolError } from "../../../core/tool/error.ts";
import { type ToolResult, unwrap } from "../../../core/tool/result.ts";
import type { RunOptions } from "../run/options.ts";
import { decode, encode, type Order, packScope, type Reply } from "./handover.ts";

/** Has a hanzo process of its own make this call, so that the work can outlive this process. */
export async function supervise(context: ToolContext, input: RunOptions): Promise<ToolResult> {
  const { caller, signal, call: { tool, deadline, depth } } = context;
  const command = entryCommand("cli/supervisor.entry.ts");
  const streams = { stdin: "piped", stderr: "null" } as const;
  const child = await context.processes.start({ ...command, ...streams, trusted: true, lifetime: "detached" });
  const writer = child.stdin.getWriter();
  // A supervisor that has gone shows as the end of its replies.
  const send = async (order: Order): Promise<boolean> =>
    (await Promise.allSettled([writer.write(encode(order))]))[0].status === "fulfilled";
  const cancel = (): void => void (child.alive && signalGroup(child.pid, "SIGTERM"));
  // A server keeps its input open for `ps`, and a job must not take the keys that are typed at the prompt.
  const stdin = input.background || input.ready !== undefined || Deno.stdin.isTerminal() || tool.name === "dag"
    ? undefined
    : caller.stdin;
  const takes = { output: Boolean(caller.output), event: Boolean(caller.event), stdin: Boolean(stdin) };
  const scope = packScope(context.scope);
  void send({
    type: "call",
    tool: tool.name,
    input,
    scope,
    seconds: deadline.seconds,
    depth,
    flags: caller.flags,
    takes,
  });
  if (stdin) void forward(stdin(), send);
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  try {
    for await (const reply of decode<Reply>(child.stdout)) {
      if (reply.type === "outcome") return unwrap(reply.outcome);
      if (reply.type === "output") caller.output?.(reply.stream, reply.bytes);
      if (reply.type === "event") caller.event?.({ ...reply.event, bytes: reply.bytes });
      if (reply.type === "log") caller.log?.(reply.level, reply.message);
      if (reply.type === "progress") caller.progress?.(reply.current, reply.total, reply.message);
    }
    throw new ToolError("internal_error", `The process that ran the job exited with ${await child.exitCode}.`);
  } finally {
    signal.removeEventListener("abort", cancel);
    void Promise.allSettled([writer.close()]);
    child.unref();
  }
}

async function forward(chunks: AsyncIterable<Uint8Array>, send: (order: Order) => Promise<boolean>): Promise<void> {
  for await (const bytes of chunks) if (!await send({ type: "stdin", bytes })) return;
  await send({ type: "stdin" });
}
