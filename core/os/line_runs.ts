import { diffArrays } from "diff";

/** Old lines that became new lines. Indexes count from 0, and the ends are exclusive. */
export interface Run {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

/** The search is quadratic in the number of differing lines. Past this, one run stands for them all. */
const MAX_DIFFERING_LINES = 3000;

export function changedRuns(before: readonly string[], after: readonly string[]): Run[] {
  let [start, oldEnd, newEnd] = [0, before.length, after.length];
  while (start < oldEnd && start < newEnd && before[start] === after[start]) start++;
  for (; oldEnd > start && newEnd > start && before[oldEnd - 1] === after[newEnd - 1]; newEnd--) oldEnd--;
  if (start === oldEnd && start === newEnd) return [];
  const parts = start < oldEnd && start < newEnd &&
    diffArrays(before.slice(start, oldEnd), after.slice(start, newEnd), { maxEditLength: MAX_DIFFERING_LINES });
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
