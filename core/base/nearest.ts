import { distance } from "fastest-levenshtein";

/** The choice that a word is most likely a slip for, if any is really near. */
export function nearest(word: string, choices: Iterable<string>): string | undefined {
  const typed = word.slice(0, 200).toLowerCase();
  const scored = [...choices].map((choice) => ({ choice, score: slips(typed, choice.toLowerCase()) }));
  return scored.filter(({ score }) => score < Infinity).sort((a, b) => a.score - b.score)[0]?.choice;
}

/** How many slips apart two names are, or `Infinity` past one slip in four letters. */
function slips(typed: string, name: string): number {
  const [shorter, longer] = typed.length < name.length ? [typed, name] : [name, typed];
  const edits = distance(typed, name);
  const isSwap = edits === 2 && [...typed].sort().join() === [...name].sort().join();
  if (isSwap) return 1;
  if (edits < shorter.length && edits <= Math.max(1, Math.floor(longer.length / 4))) return edits;
  // An abbreviation, or a name with a word more or less.
  const isPart = name.startsWith(typed) || [`_${shorter}`, `-${shorter}`].some((end) => longer.endsWith(end)) ||
    [`${shorter}_`, `${shorter}-`].some((start) => longer.startsWith(start));
  return shorter.length > 2 && isPart ? longer.length : Infinity;
}

/** ` (did you mean "x"?)`, or the empty string. */
export function didYouMean(word: string, choices: Iterable<string>): string {
  const choice = nearest(word, choices);
  return choice === undefined ? "" : ` (did you mean "${choice}"?)`;
}
