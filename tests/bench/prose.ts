/** Repeatable sentences of made-up words, a few of them common and most rare, as in real text. */
export function proseSource(seed = 1) {
  const random = () => (seed = seed * 48_271 % 2_147_483_647) / 2_147_483_647;
  const word = () => `w${Math.floor(20_000 ** random()).toString(36)}x`;
  return (words: number) => Array.from({ length: words }, word).join(" ");
}
