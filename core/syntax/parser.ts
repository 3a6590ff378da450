import { createRequire } from "node:module";
import type * as AstGrep from "@ast-grep/napi";
import { assetPath } from "../host/assets.ts";
import { messageOf, ToolError } from "../tool/error.ts";
import { AST_GREP, grammarAsset, SEPARATE_GRAMMARS } from "./assets.ts";
import type { Language } from "./languages.ts";

/** The `index` of a node's range counts UTF-16 units, as JavaScript strings do. */
export type SyntaxNode = AstGrep.SgNode;
export type Matcher = AstGrep.NapiConfig;

const BUILT_IN: Partial<Record<Language, string>> = { typescript: "TypeScript", tsx: "Tsx", javascript: "JavaScript" };

let library: typeof AstGrep | undefined;

/** What stands for `$` when a pattern is parsed, since not every language allows `$` in a name. */
export function metavariableSign(language: Language): string {
  return ["python", "go", "rust", "c", "cpp"].includes(language) ? "µ" : "$";
}

export function parse(language: Language, text: string): SyntaxNode {
  return astGrep().parse(BUILT_IN[language] ?? language, text).root();
}

/** Parses on another thread, so that several files use several cores. */
export async function parseInBackground(language: Language, text: string): Promise<SyntaxNode> {
  return (await astGrep().parseAsync(BUILT_IN[language] ?? language, text)).root();
}

export function kindOf(node: SyntaxNode | null | undefined): string {
  return node ? node.kind() as string : "";
}

export function anyKind(kinds: readonly string[]): Matcher {
  return { rule: { any: kinds.map((kind) => ({ kind })) } };
}

function astGrep(): typeof AstGrep {
  return library ??= load();
}

function load(): typeof AstGrep {
  const grammars = SEPARATE_GRAMMARS.map((language) => [language, {
    libraryPath: assetPath(grammarAsset(language)),
    extensions: [],
    languageSymbol: `tree_sitter_${language}`,
    expandoChar: metavariableSign(language),
  }]);
  try {
    const loaded: typeof AstGrep = createRequire(import.meta.url)(assetPath(AST_GREP));
    // Only the first registration counts.
    loaded.registerDynamicLanguage(Object.fromEntries(grammars));
    return loaded;
  } catch (cause) {
    throw new ToolError("unavailable", `The code parser could not be loaded: ${messageOf(cause)}`, { cause });
  }
}
