// Each command has a sandbox of its own and cannot signal another's processes. So hanzo does that for it.
import { type Child, sessionOf, signalGroup, signalProcess } from "../../../core/kit/processes.ts";
import { isConfined, type Service, type ToolContext, ToolError } from "../../../core/kit/tool.ts";

const SIGNALS = ["HUP", "INT", "QUIT", "KILL", "TERM", "USR1", "USR2", "STOP", "CONT", "WINCH"];
/** The numbers that mean the same on every system. */
const NUMBERED: Record<string, string> = { 1: "HUP", 2: "INT", 3: "QUIT", 9: "KILL", 15: "TERM" };
/** A plain `kill` of literal ids, at the start of a command. */
const KILL = /^\s*kill(?: +-(?:s +)?(\w+))?((?: +\d{1,9})+)(?= *($|[;&|\n]|2?>))/;

/** The signal that a name or number stands for, if it is one that can be sent. */
function signalNamed(given: string | number): Deno.Signal | undefined {
  const name = NUMBERED[given] ?? String(given).toUpperCase().replace(/^SIG/, "");
  return SIGNALS.includes(name) ? `SIG${name}` as Deno.Signal : undefined;
}

export function checkedSignal(given: string | number = "TERM"): Deno.Signal {
  const signal = signalNamed(given);
  if (signal) return signal;
  throw new ToolError("invalid_input", `sig must be one of ${SIGNALS.join(", ")}.`);
}

/** The commands of this run that may still have a process. */
class Started extends Set<Child> implements Service {
  close(): void {}
}

export function rememberCommand({ runtime }: ToolContext, child: Child): void {
  if (runtime.signal.aborted) return;
  const started = runtime.service("commands", () => new Started()).add(child);
  child.exitCode.then(() => child.alive || started.delete(child));
}

/** What signals the process, if one of this run's commands started it. */
export function ownProcess({ runtime }: ToolContext, pid: number): ((signal: Deno.Signal) => void) | undefined {
  const started = [...runtime.runningService<Started>("commands") ?? []].filter(({ alive }) => alive);
  const session = started.length ? sessionOf(pid) : undefined;
  if (!started.some((child) => child.pid === session)) return undefined;
  // The leader is the sandbox itself, which passes no signal on.
  return (signal) => pid === session ? signalGroup(pid, signal) : signalProcess(pid, signal);
}

/** Carries out a leading `kill` of this run's own processes, and returns what is left for the shell. */
export function afterOwnKill(context: ToolContext, command: string): string {
  const [words, name = "TERM", ids] = isConfined(context.scope) && KILL.exec(command) || [];
  const signal = words && signalNamed(name);
  const targets = signal ? ids.trim().split(/ +/).map((id) => ownProcess(context, Number(id))) : [];
  if (!signal || targets.includes(undefined)) return command;
  for (const send of targets) send!(signal);
  return `true${command.slice(words.length)}`;
}
