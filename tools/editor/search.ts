import * as z from "zod";
import { type Language, LANGUAGES } from "../../core/syntax/languages.ts";
import type { SyntaxNode } from "../../core/syntax/parser.ts";
import { ToolError } from "../../core/tool/error.ts";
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
  nodes: SyntaxNode[];
}

/** The files in which the pattern matches, in order. */
export async function* search(sources: Sources, text: string): AsyncGenerator<Found> {
  const { language } = sources.selection;
  const languages: Language[] = language === "typescript" ? [language, "tsx"] : language ? [language] : LANGUAGES;
  const patterns = new Map(languages.map((it) => [it, compilePattern(text, it)]));
  const valid = [...patterns.values()].filter((it) => it !== undefined);
  if (!valid.length) throw invalidPattern(language ? [language] : []);
  const shared = valid[0].words.filter((word) => valid.every(({ words }) => words.includes(word)));
  const [searched, passedOver] = [new Set<Language>(), new Set<Language>()];
  const wants = ({ language, text }: Source): boolean => {
    const pattern = patterns.get(language);
    (pattern ? searched : passedOver).add(language);
    return pattern?.words.every((word) => text.includes(word)) ?? false;
  };
  const paths = await sources.list(shared.sort((a, b) => b.length - a.length)[0]);
  for await (const { root, ...source } of sources.parse(paths, wants)) {
    const pattern = patterns.get(source.language)!;
    const nodes = root.findAll(pattern.matcher);
    if (nodes.length) yield { ...source, pattern, nodes };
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
