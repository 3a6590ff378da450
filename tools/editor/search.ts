import * as z from "zod";
import { type Language, LANGUAGES, parseInBackground } from "../../core/kit/syntax.ts";
import { ToolError } from "../../core/kit/tool.ts";
import { parseAhead } from "./look_ahead.ts";
import { type Match, matchesIn, reconcile, type Wanted } from "./matches.ts";
import { compilePattern } from "./pattern.ts";
import { type Candidate, sift } from "./sift.ts";
import type { Sources } from "./sources.ts";

export const searchInput = {
  pattern: z.string().trim().min(1).max(20_000)
    .describe("One piece of code, such as `log($LEVEL, $$$REST)`. $NAME matches one node, and $$$NAME any number."),
  path: z.string().default(".").describe("A file or a folder."),
  language: z.enum(LANGUAGES).optional().describe(
    "Only this language. By default, each in which the pattern is valid.",
  ),
  glob: z.array(z.string()).optional().describe("Only files that fit these globs. A leading ! leaves files out."),
};

export interface Found extends Candidate {
  matches: Match[];
  /** What only one of the program and the library found, when both were asked. */
  disputed: Match[];
}

/** The files in which the pattern matches, in order. */
export async function* search(sources: Sources, written: string, wanted: Wanted): AsyncGenerator<Found> {
  const { language } = sources.selection;
  const languages: Language[] = language === "typescript" ? [language, "tsx"] : language ? [language] : LANGUAGES;
  const patterns = new Map(languages.map((it) => [it, compilePattern(written, it)]));
  const valid = [...patterns.values()].filter((it) => it !== undefined);
  if (!valid.length) throw invalidPattern(language ? [language] : []);
  const shared = valid[0].words.filter((word) => valid.every(({ words }) => words.includes(word)));
  const [searched, passedOver] = [new Set<Language>(), new Set<Language>()];
  const paths = await sources.list(shared.sort((a, b) => b.length - a.length)[0]);
  async function* candidates(): AsyncGenerator<Candidate> {
    for await (const source of sources.read(paths)) {
      const pattern = patterns.get(source.language);
      (pattern ? searched : passedOver).add(source.language);
      if (pattern?.words.every((word) => source.text.includes(word))) yield { ...source, pattern };
    }
  }
  const sifted = sift(sources.context, candidates(), wanted.most);
  for await (const finish of parseAhead(sifted, (it) => prepare(it, wanted))) {
    sources.context.signal.throwIfAborted();
    const found = finish();
    if (found.matches.length || found.disputed.length) yield found;
  }
  // "No matches" would be a wrong answer when nothing could be searched.
  if (passedOver.size && !searched.size) throw invalidPattern([...passedOver]);
  sources.passedOver.push(...passedOver);
}

/** Matching holds this thread, so it waits for the file's turn, which a search that has ended never reaches. */
async function prepare(candidate: Candidate, wanted: Wanted): Promise<() => Found> {
  const { language, text, pattern, matches } = candidate;
  // A rewrite needs the library too: only its tree tells which part of a match the pattern describes.
  if (matches && wanted.extent === "node") return () => ({ ...candidate, matches, disputed: [] });
  const root = await parseInBackground(language, text);
  return () => ({ ...candidate, ...reconcile(matchesIn(root, pattern, wanted), matches) });
}

function invalidPattern(languages: Language[]): ToolError {
  return new ToolError(
    "invalid_input",
    `The pattern is not valid ${languages.join(" or ") || "code"}. It must be one whole expression, statement or ` +
      "definition, with its brackets closed, such as `foo($$$ARGS)`.",
  );
}
