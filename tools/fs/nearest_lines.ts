// What a failed match shows, so that the next try can succeed without another read.
import { distance } from "fastest-levenshtein";
import { fullyVisible } from "../../core/kit/questions.ts";

const SHOWN_LINES = 20;
const SHOWN_PLACES = 10;
const SHOWN_LENGTH = 240;
/** These bound the work of finding similar lines. */
const COMPARED_LINES = 50_000;
const SCORED_LINES = 50;
const UNSEEN = /(?![ \t\r\n])[\p{Zs}\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;

/** A sentence and the numbered lines that are most like the wanted ones. `have` is each line after `squeeze`. */
export function describeNearest(
  lines: readonly string[],
  wanted: readonly string[],
  have: string[] = lines.map(squeeze),
): string {
  const want = wanted.map(squeeze);
  const [only] = want;
  const within = want.length === 1 && only !== "" ? have.findIndex((line) => line.includes(only)) : -1;
  const start = within === -1 ? bestStart(have, want.slice(0, SCORED_LINES)) : within;
  if (start === undefined) return "Nothing in it is close. Read the file again.";
  const differing = want.findIndex((line, index) => line !== have[start + index]);
  const first = start + Math.max(0, differing - SHOWN_LINES / 2);
  const shown = lines.slice(first, Math.min(first + SHOWN_LINES, start + wanted.length));
  const alike = within !== -1 || differing === -1;
  const unseen = (some: readonly string[]): string => String(some.join("\n").match(UNSEEN));
  const hides = alike && unseen(shown) !== unseen(wanted);
  const finding = hides
    ? `These lines differ from it only in whitespace or in characters that cannot be seen, shown here as \\u escapes`
    : alike
    ? "These lines differ from it only in whitespace or in how accents are composed"
    : `The nearest lines, which first differ at line ${start + differing + 1}`;
  const listed = shown.map((line, index) => numbered(hides ? fullyVisible(line) : line, first + index));
  const own = hides ? wanted.find((line) => line.search(UNSEEN) !== -1) : undefined;
  const yours = own === undefined ? [] : [`You gave: ${fullyVisible(own.slice(0, SHOWN_LENGTH))}`];
  return [`${finding}:`, ...listed, ...yours].join("\n");
}

export function describePlaces(lines: readonly string[], indexes: readonly number[]): string {
  return [...new Set(indexes)].slice(0, SHOWN_PLACES).map((index) => numbered(lines[index], index)).join("\n");
}

function numbered(line: string, index: number): string {
  return `${index + 1}\t${line.length > SHOWN_LENGTH ? `${line.slice(0, SHOWN_LENGTH).toWellFormed()}…` : line}`;
}

export function squeeze(line: string): string {
  const bare = line.replace(/\s+/g, "");
  return /[^!-~]/.test(bare) ? bare.replace(UNSEEN, "").normalize() : bare;
}

/** Where the most text lines up, or else where the longest wanted line has its closest likeness. */
function bestStart(have: string[], want: string[]): number | undefined {
  const places = Map.groupBy(want.keys(), (index) => want[index]);
  const scores = new Map<number, number>();
  have.forEach((line, at) => {
    for (const index of places.get(line) ?? []) scores.set(at - index, (scores.get(at - index) ?? 0) + line.length);
  });
  const longest = want.reduce((best, line, index) => line.length > want[best].length ? index : best, 0);
  const probe = want[longest].slice(0, SHOWN_LENGTH);
  have.slice(0, COMPARED_LINES).forEach((line, at) => {
    const part = line.slice(0, SHOWN_LENGTH);
    // The wanted text may be only a part of its line, so extra length counts for less.
    const alike = probe.length - distance(probe, part) +
      0.9 * Math.max(0, Math.min(part.length - probe.length, probe.length));
    if (part !== probe && alike > probe.length / 2) scores.set(at - longest, (scores.get(at - longest) ?? 0) + alike);
  });
  let [best, highest]: [number | undefined, number] = [undefined, 0];
  for (const [start, score] of scores) if (score > highest) [best, highest] = [Math.max(0, start), score];
  return best;
}
