const MAX_WORD_LENGTH = 100;
const MAX_QUERY_WORDS = 64;
const MAX_QUERY_TERMS = 512;
/** Scripts that put no space between words. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー`;
const WORD = new RegExp(String.raw`([${UNSPACED}]+)|[[\p{L}\p{N}\p{M}]--[${UNSPACED}]]+`, "gv");
/** A change of case, or the start of a Korean particle after a foreign word, as in `Redis를`. */
const NEW_PART = /(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=[A-Za-z\d])(?=\p{sc=Hangul})/u;
const KOREAN_PARTICLES = "은 는 이 가 을 를 의 에 에서 로 으로 와 과 도".split(" ");
const STOP_WORDS = new Set(
  ("a an and are as at be by can did do does for from how i in is it me my of on or our s should t that the this to " +
    "was we what when where which who why with you").split(" ").concat(KOREAN_PARTICLES),
);
const HANGUL = /^\p{sc=Hangul}/u;
/** The particles and the commonest endings of verbs, after at least one syllable. */
const KOREAN_ENDING = new RegExp(
  `(?<=.)(?:(?:에서|에게|한테|으로|부터|까지|처럼|보다|에|로|와|과)?[은는도만의]|에서|에게|한테|으로|부터|까지|처럼|보다|` +
    `[하되](?:다|기|고|면|지|는|나요|려면)|[한된]다|[합됩입]니다|했다|해요|[이가을를에로와과])$`,
);
/** Words of the other scripts that are not cut into characters. */
const INFLECTED = new RegExp(String.raw`^[\p{L}--[\p{sc=Latin}${UNSPACED}]]`, "v");
const MIN_STEM_LENGTH = 3;
/** Articles, conjunctions and prepositions that are written in front of a word. */
const LEADING_PARTICLES: [script: RegExp, particles: string[]][] = [
  [/^\p{sc=Arabic}/u, ["ال", "وال", "بال", "لل", "و", "ب", "ل"]],
  [/^\p{sc=Hebrew}/u, ["ה", "ו", "וה", "ב", "ל", "מ", "מה", "ש"]],
];

/** Lower-case words without accents. `parseConfig` also gives its parts, and unspaced text its characters and their pairs. */
function wordsOf(text: string): string[] {
  const words: string[] = [];
  for (
    const [word, unspaced] of text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC").matchAll(WORD)
  ) {
    if (unspaced) [...unspaced].forEach((it, index, all) => words.push(it, ...index ? [all[index - 1] + it] : []));
    else if (word.length <= MAX_WORD_LENGTH) {
      const lower = word.toLowerCase();
      const parts = /^[a-z\d]+$/.test(word) ? [] : word.split(NEW_PART);
      words.push(lower, ...parts.length > 1 ? parts.map((part) => part.toLowerCase()) : []);
    }
  }
  return words;
}

/** What a store indexes for a text. */
export function termsOf(text: string): string {
  return wordsOf(text).join(" ");
}

/** A word to look for, or the start of one. It has only letters and digits, so it is never search syntax. */
export interface Term {
  text: string;
  prefix: boolean;
}

/** What a reply says of a query that has more words than are looked for. */
export function longQueryNote(query: string): string | undefined {
  const { length } = tellingWords(query);
  if (length > MAX_QUERY_WORDS) {
    return `Only the first ${MAX_QUERY_WORDS} of the query's ${length} words were looked for.`;
  }
}

function tellingWords(query: string): string[] {
  const words = [...new Set(wordsOf(query))];
  const telling = words.filter((word) => !STOP_WORDS.has(word));
  return telling.length ? telling : words;
}

export function queryTerms(query: string): Term[] {
  const chosen = tellingWords(query).slice(0, MAX_QUERY_WORDS);
  const isKorean = wordsOf(query).some((word) => HANGUL.test(word));
  const terms = [...chosen.map((text) => ({ text, prefix: false })), ...chosen.flatMap((it) => formsOf(it, isKorean))];
  return [...new Map(terms.map((term) => [JSON.stringify(term), term])).values()].slice(0, MAX_QUERY_TERMS);
}

/** Many languages join particles and endings to a word. The query allows for them, so what is stored need not. */
function formsOf(word: string, isKorean: boolean): Term[] {
  if (HANGUL.test(word)) return [word, word.replace(KOREAN_ENDING, "")].map((text) => ({ text, prefix: true }));
  // The first release stored `Redis를` as one word.
  if (isKorean && /^[a-z\d]+$/.test(word)) return KOREAN_PARTICLES.map((it) => ({ text: word + it, prefix: true }));
  if (!INFLECTED.test(word)) return [];
  const particles = LEADING_PARTICLES.find(([script]) => script.test(word))?.[1] ?? [];
  const stems = [word, ...particles.filter((it) => word.startsWith(it)).map((it) => word.slice(it.length))]
    .filter((stem) => stem.length >= MIN_STEM_LENGTH);
  return stems.flatMap((stem) => ["", ...particles].map((it) => ({ text: it + stem, prefix: true })));
}
