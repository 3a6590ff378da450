const MAX_WORD_LENGTH = 100;
const MAX_QUERY_WORDS = 64;
/** Scripts that put no space between words. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー`;
const WORD = new RegExp(String.raw`([${UNSPACED}]+)|[[\p{L}\p{N}\p{M}]--[${UNSPACED}]]+`, "gv");
const CASE_CHANGE = /(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const STOP_WORDS = new Set(
  ("a an and are as at be by can did do does for from how i in is it me my of on or our s should t that the this to " +
    "was we what when where which who why with you").split(" "),
);

/** Lower-case words without accents. `parseConfig` also gives its parts, and unspaced text its characters and their pairs. */
function wordsOf(text: string): string[] {
  const words: string[] = [];
  for (
    const [word, unspaced] of text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC").matchAll(WORD)
  ) {
    if (unspaced) [...unspaced].forEach((it, index, all) => words.push(it, ...index ? [all[index - 1] + it] : []));
    else if (word.length <= MAX_WORD_LENGTH) {
      const lower = word.toLowerCase();
      const parts = lower === word ? [] : word.split(CASE_CHANGE);
      words.push(lower, ...parts.length > 1 ? parts.map((part) => part.toLowerCase()) : []);
    }
  }
  return words;
}

/** What a store indexes for a text. */
export function termsOf(text: string): string {
  return wordsOf(text).join(" ");
}

/** Only letters and digits are left, so nothing in a query is ever search syntax. */
export function queryWords(query: string): string[] {
  const words = [...new Set(wordsOf(query))];
  const telling = words.filter((word) => !STOP_WORDS.has(word));
  return (telling.length ? telling : words).slice(0, MAX_QUERY_WORDS);
}
