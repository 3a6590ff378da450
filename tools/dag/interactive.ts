import { type Child, followResizes, signalGroup, type StartOptions } from "../../core/kit/processes.ts";
import type { ToolContext } from "../../core/kit/tool.ts";
import { inTerminal } from "../shell/run/launch.ts";

/**
 * Runs a task with hanzo's standard input. At a terminal, `script` gives it one of its own that mirrors hanzo's, so
 * that keys, prompts for passwords and full screens work while secrets are still masked.
 */
export async function withTerminal(
  context: ToolContext,
  launch: Parameters<typeof inTerminal>[1],
  spawn: (launch: StartOptions, started: (child: Child) => void) => Promise<number>,
): Promise<number> {
  if (!Deno.stdin.isTerminal() || !Deno.stdout.isTerminal() || !context.processes.find("script")) {
    return await spawn({ ...launch, stdin: "inherit" }, () => {});
  }
  let child: Child | undefined;
  using _resizes = followResizes(() => child && signalGroup(child.pid, "SIGWINCH"));
  const mirrored = { ...launch, ...inTerminal(context, launch, ""), program: context.processes.find("script")! };
  return await spawn({ ...mirrored, stdin: "inherit" }, (it) => child = it);
}
