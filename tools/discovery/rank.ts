// Orders tools by how well their words meet a need. No model is involved.
import { stemmer } from "stemmer";
import { type Declaration, summaryOf } from "../../core/kit/tool.ts";

/** They count only inside a phrase that a tool declares, such as "where is this used". */
const FILLER = new Set(
  ("a about again all also am an and any are as at be been by can could did do does for from get give had has have " +
    "how i if in into is it its just let me my need of on one or our please s so some something t than that the " +
    "their them then there these they this those to tool up us want was we were what when where which who will with " +
    "would you your").split(" "),
);
/** Words that add nothing even to a phrase. */
const ARTICLES = new Set("a an the this that these those my our your some its".split(" "));

/** Words that stand for one another in any tool. */
const SYNONYMS = [
  "remove delete erase drop discard rid throw clear wipe purge destroy",
  "create make add new",
  "change edit modify update alter fix correct amend tweak adjust",
  "show view see look display read list print inspect",
  "find search locate look lookup",
  "run execute start launch invoke call rerun",
  "stop kill cancel terminate abort quit end close halt",
  "folder directory dir",
  "page website site webpage browser web chrome",
  "picture image screenshot photo",
  "function method class symbol",
  "project repository repo codebase workspace",
  "database db sql sqlite postgres postgresql mysql",
  "agent subagent worker child",
  "todo task checklist",
  "setting config configuration option",
  "model llm ai",
  "notebook jupyter ipynb",
  "error problem warning mistake issue",
  "several multiple many few",
].map((group) => group.split(" ").map(stemmer));

const WEIGHTS = { name: 3, keyword: 3, inPhrase: 1.5, summary: 1.5, rest: 0.6, synonym: 0.6, phrase: 2.5, whole: 3 };

interface Entry {
  tool: Declaration;
  weights: Map<string, number>;
  /** Its keywords of several words. */
  phrases: string[][];
  /** The words of its name, and those of its title. */
  names: string[][];
}

/** Those that match at all, best first. A word counts most in a name or a keyword, and less the more tools have it. */
export function rank(tools: readonly Declaration[], query: string): Declaration[] {
  const entries = tools.map(entryOf);
  const typed = phraseOf(query);
  const wanted = [...new Set(stemsOf(query))];
  const weightIn = ({ weights }: Entry, stem: string): number => {
    const alike = SYNONYMS.filter((group) => group.includes(stem)).flat();
    return Math.max(weights.get(stem) ?? 0, ...alike.map((it) => WEIGHTS.synonym * (weights.get(it) ?? 0)));
  };
  const columns = wanted.map((stem) => entries.map((entry) => weightIn(entry, stem)));
  const rarity = columns.map((column) =>
    Math.log(1 + entries.length / (1 + column.reduce((sum, weight) => sum + weight / WEIGHTS.name, 0)))
  );
  const scoreOf = (entry: Entry, index: number): number => {
    if (entry.tool.name === query.trim()) return Number.MAX_VALUE;
    const words = columns.reduce((sum, column, at) => sum + column[index] * rarity[at], 0);
    const phrase = Math.max(0, ...entry.phrases.filter((it) => follows(it, typed)).map(({ length }) => length));
    // Of two tools that have the same words, the one whose name holds no others is meant.
    const covered = (name: string[]): number => name.filter((it) => wanted.includes(it)).length / (name.length || 1);
    return words + WEIGHTS.phrase * phrase + WEIGHTS.whole * Math.max(...entry.names.map(covered));
  };
  return entries.map((entry, index) => ({ tool: entry.tool, score: scoreOf(entry, index) }))
    .filter(({ score }) => score > 0).sort((a, b) => b.score - a.score).map(({ tool }) => tool);
}

function entryOf(tool: Declaration): Entry {
  const { name, title = "", keywords = "", description, inputSchema } = tool;
  const declared = keywords.split(",");
  const isPhrase = (keyword: string): boolean => phraseOf(keyword).length > 1;
  // What a tool can do is often named only by an input, or by one of its choices.
  const inputs = Object.entries(inputSchema.properties ?? {}).map(([key, schema]) => [key, schema.enum ?? []]);
  const fields: [number, string][] = [
    [WEIGHTS.rest, `${description} ${JSON.stringify(inputs)}`],
    [WEIGHTS.summary, `${summaryOf(description)} ${tool.package}`],
    [WEIGHTS.inPhrase, keywords],
    [WEIGHTS.keyword, declared.filter((it) => !isPhrase(it)).join(" ")],
    [WEIGHTS.name, `${name} ${title}`],
  ];
  return {
    tool,
    weights: new Map(fields.flatMap(([weight, text]) => stemsOf(text).map((stem) => [stem, weight] as const))),
    phrases: declared.filter(isPhrase).map(phraseOf),
    names: [stemsOf(name), stemsOf(title)],
  };
}

function wordsOf(text: string): string[] {
  const words = text.match(/[\p{L}\d]+/gu) ?? [];
  // getUser is two words, and JavaScript one.
  return words.flatMap((word) => /^\p{Ll}/u.test(word) ? word.split(/(?<=\p{Ll}{2})(?=\p{Lu})/u) : word)
    .map((word) => word.toLowerCase());
}

function stemsOf(text: string): string[] {
  return wordsOf(text).filter((word) => !FILLER.has(word)).map(stemmer);
}

function phraseOf(text: string): string[] {
  return wordsOf(text).filter((word) => !ARTICLES.has(word)).map(stemmer);
}

/** Whether the phrase's words come in this order, with or without others between. */
function follows(phrase: string[], words: string[]): boolean {
  let at = 0;
  return phrase.every((word) => (at = words.indexOf(word, at) + 1) > 0);
}
