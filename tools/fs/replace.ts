import { firstEnding, type TextEdit } from "../../core/kit/files.ts";
import { ToolError } from "../../core/kit/tool.ts";
import { describeNearest, describePlaces } from "./nearest_lines.ts";

export interface Replacement {
  old_string: string;
  new_string: string;
  replace_all?: boolean;
}

/** The edits that one replacement comes to. LF in it stands for any line ending, unless it spells out a CR that is there. */
export function findReplacements(
  original: string,
  { old_string, new_string, replace_all }: Replacement,
  where: string,
): TextEdit[] {
  if (old_string === "") throw new ToolError("invalid_input", "old_string is empty. To make a file, use write.");
  const exact = old_string.includes("\r") && original.includes(old_string);
  const withLf = (text: string): string =>
    exact ? text : text.replace(firstEnding(original) === "\r" ? /\r\n?/g : /\r\n/g, "\n");
  const [text, old] = [withLf(original), withLf(old_string)];
  const wanted = old === old_string ? new_string : withLf(new_string);
  if (old === wanted) throw new ToolError("no_changes", `old_string and new_string are the same in ${where}.`);

  // Without replace_all, occurrences that overlap are ambiguous too.
  const starts = occurrences(text, old, replace_all ? old.length : 1);
  if (starts.length === 0) {
    const nearest = describeNearest(text.split("\n"), old.replace(/^\n+|\n+$/g, "").split("\n"));
    throw new ToolError("old_string_not_found", `old_string was not found in ${where}. ${nearest}`);
  }
  if (starts.length > 1 && !replace_all) {
    const places = describePlaces(text.split("\n"), lineIndexes(text, starts));
    const remedy = "Add some of the text around it, or pass replace_all.";
    throw new ToolError(
      "old_string_not_unique",
      `old_string occurs ${starts.length} times in ${where}. ${remedy}\n${places}`,
    );
  }

  const [head, tail] = sharedEnds(old, wanted);
  const inOriginal = text.length === original.length ? (offset: number) => offset : offsetsWithCr(original);
  const inserted = wanted.slice(head, wanted.length - tail);
  return starts.map((start) => ({
    start: inOriginal(start + head),
    end: inOriginal(start + old.length - tail),
    text: inserted,
    exact,
  }));
}

function occurrences(text: string, part: string, step: number): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, at + step)) starts.push(at);
  return starts;
}

function lineIndexes(text: string, offsets: number[]): number[] {
  let [line, next] = [0, text.indexOf("\n")];
  return offsets.map((offset) => {
    for (; next !== -1 && next < offset; line++) next = text.indexOf("\n", next + 1);
    return line;
  });
}

/** How much two texts share at each end, in whole characters. That part keeps its bytes. */
function sharedEnds(old: string, wanted: string): [number, number] {
  if (wanted.includes("\r")) return [0, 0];
  const shortest = Math.min(old.length, wanted.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === wanted[head]) head++;
  if (old.codePointAt(head - 1)! > 0xffff) head--;
  while (tail < shortest - head && old.at(-1 - tail) === wanted.at(-1 - tail)) tail++;
  if (tail > 0 && old.codePointAt(old.length - tail - 1)! > 0xffff) tail--;
  return [head, tail];
}

/** Maps offsets in the text without its CRLFs' CRs to the text with them. They must come in rising order. */
function offsetsWithCr(original: string): (offset: number) => number {
  let [dropped, next] = [0, original.indexOf("\r\n")];
  return (offset) => {
    for (; next !== -1 && next - dropped < offset; dropped++) next = original.indexOf("\r\n", next + 2);
    return offset + dropped;
  };
}
