import { ToolError } from "../../core/base/error.ts";
import { success } from "../../core/base/result.ts";
import type { Launch } from "../../core/os/child.ts";
import { ifPresent } from "../../core/os/paths.ts";
import { Processes } from "../../core/services/processes.ts";
import type { Run } from "../command.ts";
import type { Terminal } from "../terminal.ts";

export const sandbox: Run = async ({ command }, session) => {
  const [program, ...args] = (command ?? []) as string[];
  if (!program) throw new ToolError("invalid_input", "Give a command, as in: hanzo sandbox -- make test");
  const { terminal } = session;
  const { scope, children } = await session.runtime("model");
  // The sandbox is a model's, but a person chose the command, and expects their own environment.
  const settings = { ...scope.settings, inherit_environment: scope.config.inherit_environment ?? true };
  const processes = new Processes({ ...scope, driver: "person", settings }, terminal.signal, children);
  const inherited = { program, args, stdin: "inherit", stdout: "inherit", stderr: "inherit" } as const;
  if (!terminal.json && Deno.stdin.isTerminal()) {
    return { ...success(""), exitCode: await runAttached(await processes.prepare(inherited), terminal) };
  }
  terminal.listenForSignals();
  if (!terminal.json) {
    const exitCode = await (await processes.start(inherited)).exitCode;
    terminal.signal.throwIfAborted();
    return { ...success(""), exitCode };
  }
  const { exitCode, stdout, stderr } = await processes.run({ program, args });
  const data = { exit_code: exitCode, stdout: new TextDecoder().decode(stdout), stderr };
  if (exitCode) throw new ToolError("command_failed", `The command exited with ${exitCode}.`, { data, exitCode });
  return success({ text: "", data });
};

/** The command shares hanzo's process group, and so gets the terminal and its Ctrl-C as if it were run directly. */
async function runAttached({ program, args, ...options }: Launch, terminal: Terminal): Promise<number> {
  const child = new Deno.Command(program, { ...options, args: [...args], clearEnv: true }).spawn();
  terminal.listenForSignals();
  Deno.addSignalListener("SIGQUIT", () => {});
  Deno.addSignalListener("SIGTERM", () => {
    // bubblewrap passes no signal on, so its child is told too.
    const below = ifPresent(() => Deno.readTextFileSync(`/proc/${child.pid}/task/${child.pid}/children`));
    for (const pid of [...below?.match(/\d+/g) ?? [], child.pid]) ifPresent(() => Deno.kill(Number(pid), "SIGTERM"));
  });
  return (await child.status).code;
}
