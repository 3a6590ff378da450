import * as z from "zod";
import type { ShellName } from "../../core/kit/package.ts";
import { defineTool, type Tool } from "../../core/kit/tool.ts";
import { runCommand } from "./run/command.ts";
import { findShell, shellArguments } from "./run/launch.ts";
import { accessFor } from "./run/access.ts";
import { argument, shellOptions } from "./run/options.ts";
import { afterOwnKill } from "./run/own_processes.ts";

const input = z.strictObject({ command: argument.describe("The shell text."), ...shellOptions });

const USAGE = "Returns its exit code and output. Each call is a new shell. " +
  "`A ; { B & C } ; D` runs B and C at once, and waits for both. " +
  "Work that outlasts the timeout (55 s for a model) goes on as a job: see ps. " +
  "For a server, set background and ready. For a REPL, set background and pty.";

const COMMAND_LINE = {
  command: ["shell"],
  positionals: ["command"],
  examples: [
    "hanzo shell 'mkdir -p out ; { make docs & make app } ; ls out'",
    "hanzo shell 'npm run dev' --background --ready 3000",
  ],
};

function shellTool(name: ShellName | "shell"): Tool<typeof input> {
  const own = name === "shell" ? undefined : name;
  return defineTool({
    name,
    description: `Run a command in ${own ?? "zsh, or else bash, or else sh"}. ${USAGE}`,
    effect: "execute",
    title: "Run command",
    keywords: "shell, terminal, execute, script, git, install, build, tests, start a server, command line, " +
      "commit, push, npm install, pip install, install dependencies, compile, docker, program, executable",
    timeout: null,
    input,
    cli: own ? false : COMMAND_LINE,
    access: (given) => accessFor([given], given.escalate),
    call(context, given) {
      const program = findShell(context, given.shell ?? own);
      return runCommand(context, given, given.command, {
        program,
        args: shellArguments(context, program, afterOwnKill(context, given.command)),
      });
    },
  });
}

/** The `shell` tool. */
export const ShellTool: Tool<typeof input> = shellTool("shell");
/** The `zsh` tool. */
export const ZshTool: Tool<typeof input> = shellTool("zsh");
/** The `bash` tool. */
export const BashTool: Tool<typeof input> = shellTool("bash");
/** The `fish` tool. */
export const FishTool: Tool<typeof input> = shellTool("fish");
/** The `dash` tool. */
export const DashTool: Tool<typeof input> = shellTool("dash");
/** The `ksh` tool. */
export const KshTool: Tool<typeof input> = shellTool("ksh");
/** The `tcsh` tool. */
export const TcshTool: Tool<typeof input> = shellTool("tcsh");
/** The `csh` tool. */
export const CshTool: Tool<typeof input> = shellTool("csh");
