import { ToolError } from "../base/error.ts";

/** Offsets in a text. The end is exclusive. */
export interface Span {
  start: number;
  end: number;
}

export interface Splice extends Span {
  text: string;
}

/** Makes replacements within a span of the text, and returns that span. Insertions at one place keep their order. */
export function applySplices(
  text: string,
  splices: readonly Splice[],
  within: Span = { start: 0, end: text.length },
): string {
  let [result, done] = ["", within.start];
  for (const splice of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (splice.start < done || splice.end < splice.start) {
      throw new ToolError("invalid_edit", "Two of the edits overlap, so nothing was written.");
    }
    result += text.slice(done, splice.start) + splice.text;
    done = splice.end;
  }
  return result + text.slice(done, within.end);
}

/** The stretch outside which two texts are the same. */
export function changedSpan(before: string, after: string): { start: number; oldEnd: number; newEnd: number } {
  let [start, oldEnd, newEnd] = [0, before.length, after.length];
  while (start < oldEnd && start < newEnd && before[start] === after[start]) start++;
  while (oldEnd > start && newEnd > start && before[oldEnd - 1] === after[newEnd - 1]) {
    oldEnd--;
    newEnd--;
  }
  return { start, oldEnd, newEnd };
}
