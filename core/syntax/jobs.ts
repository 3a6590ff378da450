// The parser's work on one whole file. Each job takes and gives plain data, so that another process can do it.
import { codeOf } from "./components.ts";
import { newFault, parseCleanly } from "./errors.ts";
import { isMarkdown, type Language, languageOf } from "./languages.ts";
import { mentionsIn, specifiersIn } from "./mentions.ts";
import { type CodeSymbol, symbolsOf } from "./outline.ts";
import { kindOf, parseInBackground } from "./parser.ts";

async function symbols(path: string, text: string, known?: Language): Promise<CodeSymbol[] | undefined> {
  if (isMarkdown(path)) return (await import("./headings.ts")).headingsOf(text);
  const language = known ?? languageOf(path, text);
  if (!language) return undefined;
  const code = codeOf(path, text);
  return symbolsOf(await parseInBackground(language, code), code, language);
}

/** Where a name stands outside strings and comments. */
async function names(language: Language, text: string, name: string): Promise<number[]> {
  const root = await parseInBackground(language, text);
  return root.findAll({ rule: { regex: `^${name.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")}$` } })
    .filter((node) => node.isLeaf() && !/string|comment|text|heredoc|regex/.test(kindOf(node)))
    .map((node) => node.range().start.index);
}

export const SYNTAX_JOBS = { names, symbols, newFault, parseCleanly, mentions: mentionsIn, specifiers: specifiersIn };
