import { distance } from "fastest-levenshtein";

/** The choice that a word is most likely a slip for, if any is close. */
export function nearest(word: string, choices: Iterable<string>): string | undefined {
  const typed = word.slice(0, 200).toLowerCase();
  const limit = Math.max(2, Math.floor(typed.length / 2));
  const scored = [...choices].map((choice) => {
    const lower = choice.toLowerCase();
    const related = Math.min(typed.length, lower.length) > 2 && (lower.includes(typed) || typed.includes(lower));
    return { choice, score: Math.min(distance(typed, lower), related ? limit : Infinity) };
  });
  return scored.filter(({ score }) => score <= limit).sort((a, b) => a.score - b.score)[0]?.choice;
}

/** ` (did you mean "x"?)`, or the empty string. */
export function didYouMean(word: string, choices: Iterable<string>): string {
  const choice = nearest(word, choices);
  return choice === undefined ? "" : ` (did you mean "${choice}"?)`;
}
