import { diffArrays } from "diff";
import type { Pace } from "../base/sleep.ts";

/** Old lines that became new lines. Indexes count from 0, and the ends are exclusive. */
export interface Run {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

/** The search is quadratic in the number of differing lines. Past this, one run stands for them all. */
const MAX_DIFFERING_LINES = 3000;

/** Looking at the clock costs more than a line does. */
const LINES_A_LOOK = 4096;

/** The lines of a text, each with its ending. */
export async function linesOf(text: string, pace: Pace, ending: "\n" | "\r" = "\n"): Promise<string[]> {
  const lines: string[] = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = text.indexOf(ending, start) + 1 || text.length;
    if (lines.push(text.slice(start, end)) % LINES_A_LOOK === 0 && pace.due) await pace.rest();
  }
  return lines;
}

/** Lines count as the same if `keyOf` gives them the same key. */
export async function changedRuns(
  before: readonly string[],
  after: readonly string[],
  pace: Pace,
  keyOf: (line: string) => string = (line) => line,
): Promise<Run[]> {
  const same = (a: string, b: string): boolean => a === b || keyOf(a) === keyOf(b);
  let [start, oldEnd, newEnd] = [0, before.length, after.length];
  while (start < oldEnd && start < newEnd && same(before[start], after[start])) {
    if (++start % LINES_A_LOOK === 0 && pace.due) await pace.rest();
  }
  for (; oldEnd > start && newEnd > start && same(before[oldEnd - 1], after[newEnd - 1]); newEnd--) {
    if (--oldEnd % LINES_A_LOOK === 0 && pace.due) await pace.rest();
  }
  if (start === oldEnd && start === newEnd) return [];
  const sides = start < oldEnd && start < newEnd &&
    await numbered(before.slice(start, oldEnd), after.slice(start, newEnd), keyOf, pace);
  const parts = sides && diffArrays(...sides, { maxEditLength: MAX_DIFFERING_LINES });
  if (!parts) return [{ oldStart: start, oldEnd, newStart: start, newEnd }];
  const runs: Run[] = [];
  let [oldAt, newAt] = [start, start];
  for (const { added, removed, count } of parts) {
    const [oldStart, newStart] = [oldAt, newAt];
    if (!added) oldAt += count;
    if (!removed) newAt += count;
    if (!added && !removed) continue;
    const last = runs.at(-1);
    if (last?.oldEnd === oldStart && last.newEnd === newStart) Object.assign(last, { oldEnd: oldAt, newEnd: newAt });
    else runs.push({ oldStart, oldEnd: oldAt, newStart, newEnd: newAt });
  }
  return runs;
}

/** Each line as a number, which is quicker to compare. `undefined` once too many are known to differ. */
async function numbered(
  old: string[],
  wanted: string[],
  keyOf: (line: string) => string,
  pace: Pace,
): Promise<[number[], number[]] | undefined> {
  if (Math.abs(old.length - wanted.length) > MAX_DIFFERING_LINES) return undefined;
  const numbers = new Map<string, number>();
  const sides: [number[], number[]] = [[], []];
  let added = 0;
  for (const [side, lines] of [old, wanted].entries()) {
    for (const line of lines) {
      const key = keyOf(line);
      let number = numbers.get(key);
      if (number === undefined) {
        numbers.set(key, number = numbers.size);
        added += side;
      }
      if (added > MAX_DIFFERING_LINES) return undefined;
      if (sides[side].push(number) % LINES_A_LOOK === 0 && pace.due) await pace.rest();
    }
  }
  return sides;
}
