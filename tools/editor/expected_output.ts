// ast-grep's program prints each match with its whole lines, so one minified file or long chain could give gigabytes.
import type { Pattern } from "./pattern.ts";

/** The program skips some files of over 3 MB. */
const MAX_LENGTH = 1_000_000;
const MAX_OUTPUT = 4_000_000;
/** Matches that nest, as in a chain of `+`, may each be as long as the file. */
const MAX_NESTED_OUTPUT = 64_000_000;
/** The JSON around a match's text. */
const OVERHEAD = 1000;
/** Beside a `$$$`, a match may lack these. */
const SEPARATORS = [",", ";"];

/** About the most bytes that the program would print for a text. `undefined` if the text is better left to the library. */
export function expectedOutput(pattern: Pattern, text: string): number | undefined {
  // It counts an empty file as skipped.
  if (!text || text.length > MAX_LENGTH) return undefined;
  const matches = mostMatches(pattern, text);
  const output = matches * (longestLine(text) + OVERHEAD);
  return output <= MAX_OUTPUT && matches * text.length <= MAX_NESTED_OUTPUT ? output : undefined;
}

/** Each match has its own copy of each of the pattern's tokens. */
function mostMatches({ tokens }: Pattern, text: string): number {
  let fewest = text.length;
  for (const token of tokens.filter((it) => !SEPARATORS.includes(it))) {
    let count = 0;
    for (let at = text.indexOf(token); at !== -1 && count < fewest; at = text.indexOf(token, at + 1)) count++;
    fewest = count;
  }
  return fewest;
}

function longestLine(text: string): number {
  let [longest, start] = [0, 0];
  for (let end; (end = text.indexOf("\n", start)) !== -1; start = end + 1) longest = Math.max(longest, end - start);
  return Math.max(longest, text.length - start);
}
