// Matching a user's regex without holding the server.
export { matchInTime, SlowPattern } from "../os/backtracking.ts";

/** Loads an engine that never backtracks, for a regex that has proved slow and cannot simply be refused. */
export async function linearRegex(regex: RegExp): Promise<{ test(text: string): boolean } | undefined> {
  return (await import("../os/linear_regex.ts")).linearRegex(regex);
}
