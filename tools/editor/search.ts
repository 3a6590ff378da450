import * as z from "zod";
import { inProcessIfLarge } from "../../core/kit/offload.ts";
import {
  codeOf,
  type Language,
  LANGUAGES,
  MAX_IN_THREAD,
  parseInBackground,
  PARSING_SIZES,
} from "../../core/kit/syntax.ts";
import { Pace, ToolError } from "../../core/kit/tool.ts";
import { parseAhead } from "./look_ahead.ts";
import { type Match, matchesIn, matchesInCode, reconcile, type Wanted } from "./matches.ts";
import { compilePattern, type Pattern } from "./pattern.ts";
import { type Candidate, sift } from "./sift.ts";
import { SELECTABLE, type Sources } from "./sources.ts";

export const searchInput = {
  pattern: z.string().trim().min(1).max(20_000)
    .describe("One piece of code, such as `log($LEVEL, $$$REST)`. $NAME matches one node, and $$$NAME any number."),
  path: z.string().default(".").describe("A file or a folder."),
  language: z.enum(SELECTABLE).optional().describe(
    "Only this language. By default, each in which the pattern is valid.",
  ),
  glob: z.array(z.string()).optional().describe("Only files that fit these globs. A leading ! leaves files out."),
};

export interface Found extends Candidate {
  matches: Match[];
  /** What only one of the program and the library found, when both were asked. */
  disputed: Match[];
}

const matching = inProcessIfLarge("tools/editor/matching.entry.ts", { matchesInCode }, PARSING_SIZES);

/** The files in which the pattern matches, in order. */
export async function* search(sources: Sources, written: string, wanted: Wanted): AsyncGenerator<Found> {
  const { context, selection: { language } } = sources;
  const patterns = new Map<Language, Pattern | undefined>();
  // Compiling a pattern unpacks its grammar, so a language waits until a file has it.
  const patternFor = (it: Language): Pattern | undefined => {
    if (!patterns.has(it)) patterns.set(it, compilePattern(written, it));
    return patterns.get(it);
  };
  const named: Language | undefined = language === "vue" || language === "svelte" ? "typescript" : language;
  const possible: Language[] = named === "typescript" ? [named, "tsx"] : named ? [named] : LANGUAGES;
  const valid = possible.find(patternFor);
  if (!valid) throw invalidPattern(language ? [language] : []);
  const [searched, passedOver] = [new Set<Language>(), new Set<Language>()];
  const paths = await sources.list(sureWord(written, patternFor(valid)!));
  async function* candidates(): AsyncGenerator<Candidate> {
    for await (const source of sources.read(paths)) {
      const { path, text } = source;
      const pattern = patternFor(source.language);
      (pattern ? searched : passedOver).add(source.language);
      if (!pattern?.words.every((word) => text.includes(word))) continue;
      const code = codeOf(path, text);
      const isInTemplate = (word: string): boolean => text.split(word).length > code.split(word).length;
      if (code !== text && pattern.words.every(isInTemplate)) sources.templates++;
      yield { ...source, code, pattern };
    }
  }
  /** Matching holds this thread, so it waits for the file's turn, which a search that has ended never reaches. */
  async function prepare(candidate: Candidate): Promise<() => Found> {
    const { language, code, pattern, matches } = candidate;
    // A rewrite needs the library too: only its tree tells which part of a match the pattern describes.
    if (matches && wanted.extent === "node") return () => ({ ...candidate, matches, disputed: [] });
    if (code.length > MAX_IN_THREAD) {
      const own = await matching.matchesInCode(context, written, language, code, wanted);
      return () => ({ ...candidate, ...reconcile(own, matches) });
    }
    const root = await parseInBackground(pattern.dialect, code);
    return () => ({ ...candidate, ...reconcile(matchesIn(root, pattern, wanted), matches) });
  }
  const pace = new Pace(context.signal);
  for await (const finish of parseAhead(sift(context, candidates(), wanted.most), prepare)) {
    context.signal.throwIfAborted();
    if (pace.due) await pace.rest();
    const found = finish();
    if (found.matches.length || found.disputed.length) yield found;
  }
  // "No matches" would be a wrong answer when nothing could be searched.
  if (passedOver.size && !searched.size) throw invalidPattern([...passedOver]);
  sources.passedOver.push(...passedOver);
}

/** The longest word that every match holds, in any language. What is code in one may be a comment in another. */
function sureWord(written: string, { words }: Pattern): string | undefined {
  const certain = written.split(/#|\/[/*]|=begin/)[0];
  return words.filter((word) => certain.includes(word)).sort((a, b) => b.length - a.length)[0];
}

function invalidPattern(languages: string[]): ToolError {
  return new ToolError(
    "invalid_input",
    `The pattern is not valid ${languages.join(" or ") || "code"}. It must be one whole expression, statement or ` +
      "definition, with its brackets closed, such as `foo($$$ARGS)`.",
  );
}
