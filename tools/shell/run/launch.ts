import { forcedShell, shellNamed } from "../../../core/kit/package.ts";
import type { StartOptions } from "../../../core/kit/processes.ts";
import { type Environment, nameOf, statIfPresent } from "../../../core/kit/system.ts";
import { byteLength, isConfined, type ToolContext, ToolError } from "../../../core/kit/tool.ts";
import { quote, rewriteBlocks } from "../shellflow/rewrite.ts";
import type { Dialect } from "../shellflow/scan.ts";

/** A program with its arguments, ready to start. */
export type Launch = Pick<StartOptions, "program" | "cwd" | "env" | "install"> & { args: string[] };

/** Linux refuses one argument or variable of 128 KiB. */
const MAX_ARGUMENT_BYTES = 131_000;
const TERMINAL_SIZE = "rows 40 cols 120";
/** A model cannot answer a pager, an editor or a password prompt, and needs to see output as it is printed. */
const UNATTENDED = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  GIT_EDITOR: "true",
  EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  PYTHONUNBUFFERED: "1",
};

/** The path of the shell with this name or path. With none given: zsh, or else bash, or else sh. */
export function findShell({ processes }: ToolContext, wanted?: string): string {
  const forced = forcedShell();
  if (forced && (wanted === undefined || wanted === shellNamed(forced))) return forced;
  for (const name of wanted === undefined ? ["zsh", "bash", "sh"] : [wanted]) {
    const path = processes.find(name);
    if (path) return path;
  }
  const remedy = `Install it (apt install ${nameOf(wanted ?? "bash")}, or brew install), or choose another shell.`;
  throw new ToolError("unavailable", `The shell ${wanted ?? "sh"} was not found. ${remedy}`);
}

export function shellArguments({ scope, processes }: ToolContext, shellPath: string, command: string): string[] {
  const dialect = dialectOf(shellPath);
  const { HOME, XDG_CONFIG_HOME = `${HOME}/.config` } = dialect === "fish"
    ? processes.environment()
    : {} as Environment;
  // A fish that has never run has no config to read, and complains when the sandbox keeps it from making one.
  const firstRun = dialect === "fish" && isConfined(scope) && !statIfPresent(`${XDG_CONFIG_HOME}/fish`);
  const options = firstRun ? ["--no-config"] : [];
  const script = rewriteBlocks(command, dialect, [shellPath, ...options]);
  checkArgument("The command", script);
  // A shell would read a leading dash as its own option.
  return [...options, "-c", /^[-+]/.test(script) ? ` ${script}` : script];
}

/** The variables to lay over the policy's environment. */
export function variablesFor({ scope }: ToolContext, env: Environment = {}): Environment {
  for (const [name, value] of Object.entries(env)) checkArgument(`The variable ${name}`, value);
  return scope.driver === "model" ? { ...UNATTENDED, ...env } : env;
}

/** The same launch with a terminal of its own, which `script` provides. Both streams then arrive on stdout. */
export function inTerminal(
  { processes }: ToolContext,
  { program, args, cwd, env }: Launch,
  size = `stty ${TERMINAL_SIZE}; `,
): Launch {
  const { SHELL = "/bin/sh", TERM = "xterm-256color" } = { ...processes.environment(), ...env };
  const words = [program, ...args].map((word) => quote(word)).join(" ");
  const inner = `${size}export SHELL=${quote(SHELL)}; exec ${words}`;
  return {
    program: "script",
    args: Deno.build.os === "darwin" ? ["-q", "/dev/null", "/bin/sh", "-c", inner] : ["-qefc", inner, "/dev/null"],
    cwd,
    env: { ...env, TERM, SHELL: "/bin/sh" },
    install: "pty needs it: install bsdutils or util-linux.",
  };
}

function dialectOf(shellPath: string): Dialect {
  const name = shellNamed(shellPath);
  return name === "fish" ? "fish" : name === "csh" || name === "tcsh" ? "csh" : "posix";
}

function checkArgument(what: string, text: string): void {
  if (text.includes("\0")) throw new ToolError("invalid_input", `${what} cannot hold a NUL character.`);
  if (text.length * 3 <= MAX_ARGUMENT_BYTES || byteLength(text) <= MAX_ARGUMENT_BYTES) return;
  throw new ToolError("invalid_input", `${what} is over the limit of ${MAX_ARGUMENT_BYTES} bytes. Put it in a file.`);
}
