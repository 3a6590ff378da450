import * as z from "zod";
import { type Language, LANGUAGES } from "../../core/syntax/languages.ts";
import { parseInBackground } from "../../core/syntax/parser.ts";
import { ToolError } from "../../core/tool/error.ts";
import { Matchers } from "./matchers.ts";
import { type Match, matchesIn, type Wanted } from "./matches.ts";
import { compilePattern, type Pattern } from "./pattern.ts";
import type { Source, Sources } from "./sources.ts";

export const searchInput = {
  pattern: z.string().trim().min(1).max(20_000)
    .describe("One piece of code, such as `log($LEVEL, $$$REST)`. $NAME matches one node, and $$$NAME any number."),
  path: z.string().default(".").describe("A file or a folder."),
  language: z.enum(LANGUAGES).optional().describe(
    "Only this language. By default, each in which the pattern is valid.",
  ),
  glob: z.array(z.string()).optional().describe("Only files that fit these globs. A leading ! leaves files out."),
};

export interface Found extends Source {
  pattern: Pattern;
  matches: Match[];
}

/** Fewer are searched before `Matchers` would have paid for their start. */
export const MANY_FILES = 200;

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
  await using matchers = paths.length < MANY_FILES ? undefined : await Matchers.start(sources.context.processes);
  const find = async (source: Source): Promise<(() => Found) | undefined> => {
    const { language, text } = source;
    const pattern = patterns.get(language);
    (pattern ? searched : passedOver).add(language);
    if (!pattern?.words.every((word) => text.includes(word))) return undefined;
    if (matchers) {
      const matches = await matchers.match({ pattern: written, wanted, language, text });
      return () => ({ ...source, pattern, matches });
    }
    // Matching holds this thread, so it waits for the file's turn, which a search that has ended never reaches.
    const root = await parseInBackground(language, text);
    return () => ({ ...source, pattern, matches: matchesIn(root, pattern, wanted) });
  };
  for await (const finish of sources.map(paths, find)) {
    sources.context.signal.throwIfAborted();
    const found = finish?.();
    if (found?.matches.length) yield found;
  }
  // "No matches" would be a wrong answer when nothing could be searched.
  if (passedOver.size && !searched.size) throw invalidPattern([...passedOver]);
  sources.passedOver.push(...passedOver);
}

function invalidPattern(languages: Language[]): ToolError {
  return new ToolError(
    "invalid_input",
    `The pattern is not valid ${languages.join(" or ") || "code"}. It must be one whole expression, statement or ` +
      "definition, with its brackets closed, such as `foo($$$ARGS)`.",
  );
}
