import { firstEnding, type TextEdit } from "../../core/kit/files.ts";
import { type Pace, ToolError } from "../../core/kit/tool.ts";
import { findAll } from "./find_all.ts";
import { describeNearest, describePlaces, squeeze } from "./nearest_lines.ts";

export interface Replacement {
  old_string: string;
  new_string: string;
  replace_all?: boolean;
}

/** The edits of some replacements, and how many places they change. */
export interface Pass {
  edits: Iterable<TextEdit>;
  places: number;
  /** How many of the replacements they stand for. */
  taken: number;
}

/** One occurrence, in the text with LF endings. */
interface Place {
  start: number;
  old: string;
  wanted: string;
}

/** Checking that replacements are independent costs more with each place, so a pass ends here. */
const PLACES_IN_A_PASS = 2000;
/** Once this many have proved independent, all the rest are looked for together. */
const SEARCHED_SINGLY = 3;

/**
 * Does the first replacement, and those after it that give the same result whether or not the earlier ones were done.
 * LF in one stands for any line ending, unless it spells out a CR that is there.
 */
export async function findReplacements(
  original: string,
  [first, ...later]: readonly Replacement[],
  where: string,
  pace: Pace,
): Promise<Pass> {
  const { old_string, new_string, replace_all } = first;
  if (old_string === "") throw new ToolError("invalid_input", "old_string is empty. To make a file, use write.");
  const exact = old_string.includes("\r") && original.includes(old_string);
  const ending = firstEnding(original) === "\r" ? /\r\n?/g : /\r\n/g;
  const withLf = (text: string): string => exact ? text : text.replace(ending, "\n");
  const [text, old] = [withLf(original), withLf(old_string)];
  const wanted = old === old_string ? new_string : withLf(new_string);
  if (old === wanted) throw new ToolError("no_changes", `old_string and new_string are the same in ${where}.`);

  const count = occurrences(text, old, replace_all).reduce((count) => count + 1, 0);
  if (count === 0) {
    const lines = text.split("\n");
    const nearest = describeNearest(lines, old.replace(/^\n+|\n+$/g, "").split("\n"), await pace.map(lines, squeeze));
    throw new ToolError("old_string_not_found", `old_string was not found in ${where}. ${nearest}`);
  }
  if (count > 1 && !replace_all) {
    const starts = [...occurrences(text, old).take(PLACES_IN_A_PASS)];
    const places = describePlaces(text.split("\n"), lineIndexes(text, starts));
    const remedy = "Add some of the text around it, or pass replace_all.";
    throw new ToolError("old_string_not_unique", `old_string occurs ${count} times in ${where}. ${remedy}\n${places}`);
  }

  const own = occurrences(text, old, true).map((start): Place => ({ start, old, wanted }));
  if (later.length === 0 || count > PLACES_IN_A_PASS || text.includes("\r") || wanted.includes("\r")) {
    return { edits: editsAt(own, original, text, exact), places: count, taken: 1 };
  }
  let [places, taken] = [[...own], 1];
  let index: Map<string, number[]> | undefined;
  for (const replacement of later) {
    if (taken === SEARCHED_SINGLY) {
      index = await findAll(text, later.slice(taken - 1).map((it) => it.old_string), PLACES_IN_A_PASS + 1, pace);
    }
    const more = independentPlaces(text, places, replacement, index?.get(replacement.old_string));
    if (!more) break;
    places = places.concat(more).sort((a, b) => a.start - b.start);
    taken++;
    if (pace.due) await pace.rest();
  }
  return { edits: editsAt(places, original, text, exact), places: places.length, taken };
}

/** Where a replacement applies, unless the earlier places could change that, or it fails. */
function independentPlaces(
  text: string,
  earlier: Place[],
  replacement: Replacement,
  known?: number[],
): Place[] | undefined {
  const { old_string: old, new_string: wanted, replace_all } = replacement;
  if (old === "" || old === wanted || (old + wanted).includes("\r")) return undefined;
  const starts = known ?? [...occurrences(text, old).take(PLACES_IN_A_PASS + 1)];
  if (starts.some((start, at) => start < starts[at - 1] + old.length)) return undefined;
  if (starts.length === 0 || starts.length > (replace_all ? PLACES_IN_A_PASS - earlier.length : 1)) return undefined;
  // The text around each earlier place must not hold it, as that text was or as it will be.
  const reach = old.length;
  for (let index = 0; index < earlier.length;) {
    const from = Math.max(0, earlier[index].start - reach);
    let [future, at] = ["", from];
    do {
      const place = earlier[index++];
      future += text.slice(at, place.start) + place.wanted;
      at = place.start + place.old.length;
    } while (earlier[index]?.start < at + reach);
    const after = text.slice(at, at + reach);
    if ((future + after).includes(old) || text.slice(from, at + reach).includes(old)) return undefined;
  }
  return starts.map((start) => ({ start, old, wanted }));
}

function* editsAt(places: Iterable<Place>, original: string, text: string, exact: boolean): Generator<TextEdit> {
  const inOriginal = text.length === original.length ? (offset: number) => offset : offsetsWithCr(original);
  let last: Place | undefined;
  let [head, tail, inserted] = [0, 0, ""];
  for (const place of places) {
    const { start, old, wanted } = place;
    if (old !== last?.old || wanted !== last.wanted) {
      [head, tail] = sharedEnds(old, wanted);
      [inserted, last] = [wanted.slice(head, wanted.length - tail), place];
    }
    yield { start: inOriginal(start + head), end: inOriginal(start + old.length - tail), text: inserted, exact };
  }
}

/** Unless all are to be replaced, occurrences that overlap count too, since they are ambiguous. */
function* occurrences(text: string, part: string, all?: boolean): Generator<number> {
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, at + (all ? part.length : 1))) yield at;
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
