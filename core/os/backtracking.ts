// JavaScript's regexes backtrack, so a pattern of a few characters can hold the thread for years.
import type { Context, Script } from "node:vm";
import { ToolError } from "../base/error.ts";

const MATCH_MS = 100;
/** Other processes may take the time that a match is given. It fails only once it has had half for itself. */
const MAX_ATTEMPTS = 20;
/** A glob that has at most this many ways to fit a path needs no clock, whose loading costs as much as hanzo's start. */
const FEW_WAYS = 5e6;

let clock: { script: Script; context: Context } | undefined;

/** A pattern was stopped because it took too long. */
export class SlowPattern extends ToolError {
  constructor(what: string) {
    const remedy = "Use fewer wildcards, and no repetition inside another, as in (a+)+.";
    super("invalid_input", `${what} takes too long to match. ${remedy}`);
  }
}

/**
 * Runs code that matches a user's pattern, and throws `SlowPattern` if it outlasts its time. `what` starts the message,
 * as in "The regex". The code may be cut off anywhere and run again, so it must change nothing.
 */
export function matchInTime<T>(what: string, match: () => T, milliseconds: number = MATCH_MS): T {
  if (!clock) {
    const vm = process.getBuiltinModule("node:vm");
    clock = { script: new vm.Script("match()"), context: vm.createContext() };
  }
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    // Reading the thread's time costs more than most matches, so the first attempt is short and goes without.
    const before = attempt > 0 ? threadMilliseconds() : Infinity;
    const timeout = Math.ceil(attempt > 0 ? milliseconds * Math.sqrt(attempt) : milliseconds / 4);
    clock.context.match = match;
    try {
      return clock.script.runInContext(clock.context, { timeout });
    } catch (error) {
      if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    } finally {
      clock.context.match = undefined;
    }
    if (threadMilliseconds() - before >= milliseconds / 2) break;
  }
  throw new SlowPattern(what);
}

function threadMilliseconds(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

/** Puts the matcher of some globs or gitignore lines under `matchInTime`, for the paths on which it could be slow. */
export function guardGlobs<T>(what: string, globs: readonly string[], match: (path: string) => T): (path: string) => T {
  const risky = globs.map(wildcardsOf).filter(({ stars, globstars, choices }) =>
    stars + globstars > 1 || choices > 100
  );
  if (risky.length === 0) return match;
  return (path) => {
    const names = path.split("/");
    const longest = names.reduce((most, name) => Math.max(most, name.length), 1);
    const isQuick = risky.every((it) => longest ** it.stars * names.length ** it.globstars * it.choices <= FEW_WAYS);
    return isQuick ? match(path) : matchInTime(what, () => match(path));
  };
}

/** What lets a glob fit one path in many ways. Inside parentheses, picomatch takes any regex. */
function wildcardsOf(glob: string): { stars: number; globstars: number; choices: number } {
  const bare = glob.replace(/\\./g, "_");
  const count = (pattern: RegExp): number => bare.match(pattern)?.length ?? 0;
  const globstars = count(/(?<![^/])\*\*(?![^/])/g);
  const choices = /[?*+@!]\(/.test(bare) ? Infinity : (count(/,/g) + 1) ** count(/\{/g);
  return { stars: count(/\*+/g) - globstars, globstars, choices };
}
