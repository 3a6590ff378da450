// Parsing 1,000 lines takes longer than the edit that changed one. Most of them cannot matter to that line.
import { changedSpan } from "./splice.ts";

/** Fewer lines than this are not worth leaving out. */
const MIN_LINES = 40;
/** A line that goes on with what came before it. */
const CONTINUES =
  /^\s*([})\]{.*,:?|&+=<>-]|(else|elif|elsif|except|catch|finally|rescue|ensure|when|end|fi|done|esac|then|do|where)\b)/;
const LEADS_ON = /^\s*(@|#\[|\[\w|\/\*(?!.*\*\/))|[,\\=(]\s*$/;

/**
 * Both texts without the statements that lie far from the change, as their indentation shows them. That is only a guess,
 * so it proves something only where both results parse.
 */
export function skeletons(before: string, after: string): [before: string, after: string] {
  const { start, oldEnd, newEnd } = changedSpan(before, after);
  const lines = before.split("\n");
  const count = (text: string): number => text.split("\n").length - 1;
  const first = count(before.slice(0, start));
  const last = first + count(before.slice(start, oldEnd));
  const kept = lines.map(() => true);
  const indentOf = (line: number): number => lines[line].search(/\S/);
  for (let [from, to, outer] = [0, lines.length, -1]; to - from > MIN_LINES;) {
    let indent = Infinity;
    for (let line = from; line < to; line++) {
      if (indentOf(line) > outer && !/^\s*\*/.test(lines[line])) indent = Math.min(indent, indentOf(line));
    }
    if (indent === Infinity) break;
    const starts = [from];
    for (let line = from + 1; line < to; line++) {
      if (indentOf(line) === indent && !CONTINUES.test(lines[line]) && !LEADS_ON.test(lines[line - 1])) {
        starts.push(line);
      }
    }
    // The first part opens the block, and the last one closes it.
    const [low, high] = [first, last].map((line) => Math.max(0, starts.findLastIndex((it) => it <= line)));
    if (low > 1) kept.fill(false, starts[1], starts[low]);
    if (high < starts.length - 2) kept.fill(false, starts[high + 1], starts.at(-1));
    [from, to, outer] = [starts[low], starts[high + 1] ?? to, indent];
  }
  const pick = (from: number, to?: number): string[] => lines.slice(from, to).filter((_, index) => kept[from + index]);
  const old = lines.slice(first, last + 1).join("\n");
  const column = start - (before.lastIndexOf("\n", start - 1) + 1) * Number(start > 0);
  const changed = old.slice(0, column) + after.slice(start, newEnd) + old.slice(column + oldEnd - start);
  return [old, changed].map((middle) => [...pick(0, first), middle, ...pick(last + 1)].join("\n")) as [string, string];
}
