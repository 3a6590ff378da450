// On the start-up path of `hanzo mcp`: no imports beyond these, and no process is started there.
import { variable } from "./environment.ts";
import { ifPresent, nameOf } from "./paths.ts";
import { readProc } from "./proc.ts";
import { findProgram } from "./programs.ts";

export const SHELL_NAMES = ["zsh", "bash", "fish", "dash", "ksh", "tcsh", "csh"] as const;
export type ShellName = typeof SHELL_NAMES[number];

const MAX_ANCESTORS = 12;

/** The shell that a path or a process name stands for, such as `-zsh`, `ksh93` or `bsd-csh`. */
export function shellNamed(path = ""): ShellName | undefined {
  const name = nameOf(path).replace(/^(bsd)?-|[-\d.]+$/g, "");
  return SHELL_NAMES.find((known) => known === name);
}

/** The shell that the user chose for hanzo: a name, or a path. */
export function chosenShell(): string | undefined {
  return installed(shellNamed(variable("HANZO_MCP_SHELL")?.toLowerCase())) ?? forcedShell();
}

export function forcedShell(): string | undefined {
  const path = variable("HANZO_MCP_FORCE_SHELL");
  return path ? findProgram(path, "/") : undefined;
}

/** The shell that the user works in. `undefined` if it is none of the seven. */
export function activeShell(): ShellName | undefined {
  const chosen = chosenShell();
  if (chosen) return shellNamed(chosen);
  return installed(ancestorShell()) ?? installed(loginShell()) ?? installed(shellNamed(variable("SHELL"))) ??
    SHELL_NAMES.slice(0, 4).find(installed);
}

function installed(name: ShellName | undefined): ShellName | undefined {
  return name && findProgram(name, "/") ? name : undefined;
}

function ancestorShell(): ShellName | undefined {
  for (let pid = Deno.ppid, hops = 0; pid > 0 && hops < MAX_ANCESTORS; hops++) {
    const [, name, parent] = /\((.*)\) \S (\d+)/s.exec(readProc(`${pid}/stat`)) ?? [];
    if (shellNamed(name)) return shellNamed(name);
    pid = Number(parent);
  }
}

function loginShell(): ShellName | undefined {
  const accounts = (ifPresent(() => Deno.readTextFileSync("/etc/passwd")) ?? "").split("\n").map((line) =>
    line.split(":")
  );
  return shellNamed(accounts.find((fields) => fields[2] === String(Deno.uid()))?.[6]);
}
