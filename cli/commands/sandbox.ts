import { ToolError } from "../../core/base/error.ts";
import { success } from "../../core/base/result.ts";
import type { Child, Launch } from "../../core/os/child.ts";
import { followChild } from "../../core/os/child_output.ts";
import { ifPresent } from "../../core/os/paths.ts";
import type { Scope } from "../../core/policy/scope.ts";
import { Processes } from "../../core/services/processes.ts";
import type { Run } from "../command.ts";
import type { Terminal } from "../terminal.ts";

const TAIL = 16_384;

export const sandbox: Run = async ({ command }, session) => {
  const [program, ...args] = (command ?? []) as string[];
  if (!program) throw new ToolError("invalid_input", "Give a command, as in: hanzo sandbox -- make test");
  const { terminal } = session;
  const runtime = await session.runtime("model");
  const { scope, children } = runtime;
  // The sandbox is a model's, but a person chose the command, and expects their own environment.
  const settings = { ...scope.settings, inherit_environment: scope.config.inherit_environment ?? true };
  const processes = new Processes({ ...scope, driver: "person", settings }, terminal.signal, children, { runtime });
  const inherited = { program, args, stdin: "inherit", stdout: "inherit", stderr: "inherit" } as const;
  // Masking takes pipes, which a program that draws on a terminal cannot work through.
  const masks = !!settings.guard && !Deno.stdout.isTerminal();
  if (!terminal.json && !masks && Deno.stdin.isTerminal()) {
    const launch = await processes.prepare(inherited);
    try {
      return { ...success(""), exitCode: await runAttached(launch, terminal) };
    } finally {
      terminal.write("stderr", await launch.ended?.() ?? "");
    }
  }
  terminal.listenForSignals();
  if (!terminal.json) {
    const child = await processes.start({ ...inherited, ...masks && { stdout: "piped", stderr: "piped" } });
    const exitCode = masks ? await relay(child, [program, ...args].join(" "), scope, terminal) : await child.exitCode;
    if (!masks) terminal.write("stderr", child.note);
    terminal.signal.throwIfAborted();
    return { ...success(""), exitCode };
  }
  const { exitCode, stdout, stderr } = await processes.run({ program, args, masks: true });
  const data = { exit_code: exitCode, stdout: new TextDecoder().decode(stdout), stderr };
  if (!exitCode) return success({ text: "", data });
  const cause = await whyItFailed(scope, [program, ...args].join(" "), stderr);
  throw new ToolError("command_failed", `The command exited with ${exitCode}. ${cause}`.trim(), { data, exitCode });
};

/** Passes on the masked output, and then says if the guard was in the way. */
async function relay(child: Child, command: string, scope: Scope, terminal: Terminal): Promise<number> {
  let complaints = "";
  const exitCode = await followChild(
    child,
    (stream, bytes) => {
      terminal.write(stream, bytes);
      if (stream === "stderr") complaints = (complaints + new TextDecoder().decode(bytes)).slice(-TAIL);
    },
    terminal.signal,
    () => terminal.drain(),
  );
  const cause = exitCode && await whyItFailed(scope, command, complaints);
  if (cause) terminal.log("warning", cause);
  return exitCode;
}

async function whyItFailed(scope: Scope, command: string, stderr: string): Promise<string> {
  const { causeOf } = await import("../../core/call/denial_causes.ts");
  return (await causeOf(scope, { command, lines: stderr.slice(-TAIL).split("\n"), failed: true }))?.text ?? "";
}

/** The command shares hanzo's process group, and so gets the terminal and its Ctrl-C as if it were run directly. */
async function runAttached({ program, args, cwd, env }: Launch, terminal: Terminal): Promise<number> {
  const child = new Deno.Command(program, { cwd, env, args: [...args], clearEnv: true }).spawn();
  terminal.listenForSignals();
  Deno.addSignalListener("SIGQUIT", () => {});
  Deno.addSignalListener("SIGTERM", () => {
    // bubblewrap passes no signal on, so its child is told too.
    const below = ifPresent(() => Deno.readTextFileSync(`/proc/${child.pid}/task/${child.pid}/children`));
    for (const pid of [...below?.match(/\d+/g) ?? [], child.pid]) ifPresent(() => Deno.kill(Number(pid), "SIGTERM"));
  });
  return (await child.status).code;
}
