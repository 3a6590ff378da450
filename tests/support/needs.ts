import { findProgram } from "../../core/os/programs.ts";

/**
 * For `Deno.test({ ignore: lacks("zsh suite", "zsh") })`: whether a system program is missing.
 * It names what is skipped, and under CI=true a skip is a failure.
 */
export function lacks(suite: string, ...programs: string[]) {
  const missing = programs.filter((program) => !findProgram(program, Deno.cwd()));
  return skipUnless(missing.length === 0, suite, missing.join(", "));
}

/** Like `lacks`, for a need that is not a program on PATH. */
export function skipUnless(present: boolean, suite: string, need: string) {
  if (present) return false;
  if (Deno.env.get("CI") === "true") throw new Error(`${suite} needs ${need}, and CI may not skip it.`);
  console.warn(`SKIPPED: ${suite} (needs ${need})`);
  return true;
}
