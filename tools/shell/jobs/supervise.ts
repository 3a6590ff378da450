import { callOver, Channel, type Reply, type Request } from "../../../core/kit/channel.ts";
import { entryCommand, signalGroup } from "../../../core/kit/processes.ts";
import { type ToolContext, ToolError, type ToolResult, unwrap } from "../../../core/kit/tool.ts";
import type { RunOptions } from "../run/options.ts";

/** Has a hanzo process of its own make this call, so that the work can outlive this process. */
export async function supervise(context: ToolContext, input: RunOptions): Promise<ToolResult> {
  const { caller, scope, signal, call: { tool, deadline, depth } } = context;
  context.call.checkpoint?.abandon?.();
  const command = entryCommand("cli/supervisor.entry.ts");
  const streams = { stdin: "piped", stderr: "null" } as const;
  const child = await context.processes.start({ ...command, ...streams, trusted: true, lifetime: "detached" });
  const writer = child.stdin.getWriter();
  const channel = new Channel<Reply, Request>(child.stdout, (bytes) => writer.write(bytes));
  // A request to cancel could wait behind input that the program is not reading.
  const cancel = (): void => void (child.alive && signalGroup(child.pid, "SIGTERM"));
  // A server keeps its input open for `ps`, and a job must not take the keys that are typed at the prompt.
  const stdin =
    input.background || input.ready !== undefined || Deno.stdin.isTerminal() || ["dag", "run"].includes(tool.name)
      ? undefined
      : caller.stdin;
  const call = { tool: tool.name, input, scope, granted: { seconds: deadline.seconds, depth } };
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  try {
    const outcome = await callOver(channel, call, { ...caller, stdin, ask: undefined, signal: undefined });
    if (outcome) return unwrap(outcome);
    throw new ToolError("internal_error", `The process that ran the job exited with ${await child.exitCode}.`);
  } finally {
    signal.removeEventListener("abort", cancel);
    void Promise.allSettled([writer.close()]);
    child.unref();
  }
}
