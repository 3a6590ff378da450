import { createRequire } from "node:module";
import type * as AstGrep from "@ast-grep/napi";
import { messageOf, ToolError } from "../base/error.ts";
import { nextTurn } from "../base/sleep.ts";
import { assetPath } from "../os/assets.ts";
import { AST_GREP, grammarAsset, SEPARATE_GRAMMARS } from "./assets.ts";
import type { Language } from "./languages.ts";

/** The `index` of a node's range counts UTF-16 units, as JavaScript strings do. */
export type SyntaxNode = AstGrep.SgNode;
export type Matcher = AstGrep.NapiConfig;

const BUILT_IN: Partial<Record<Language, string>> = { typescript: "TypeScript", tsx: "Tsx", javascript: "JavaScript" };

/** The characters parsed between two collections of each type. */
const COLLECT_AFTER = { minor: 40_000, major: 500_000 };
/** Missing when hanzo runs from source. */
const { gc } = globalThis as { gc?(options: { type: "minor" | "major" }): void };

const uncollected = { minor: 0, major: 0 };
let library: typeof AstGrep | undefined;

/** What stands for `$` when a pattern is parsed, since not every language allows `$` in a name. */
export function metavariableSign(language: Language): string {
  return ["python", "go", "rust", "c", "cpp"].includes(language) ? "µ" : "$";
}

/** How ast-grep is told of a grammar. `undefined` for one that it has built in. */
export function separateGrammar(language: Language): object | undefined {
  return BUILT_IN[language] ? undefined : {
    libraryPath: assetPath(grammarAsset(language)),
    extensions: [],
    languageSymbol: `tree_sitter_${language}`,
    expandoChar: metavariableSign(language),
  };
}

export function parse(language: Language, text: string): SyntaxNode {
  countParsed(text);
  return astGrep().parse(BUILT_IN[language] ?? language, text).root();
}

/** Parses on another thread, so that several files use several cores. */
export async function parseInBackground(language: Language, text: string): Promise<SyntaxNode> {
  countParsed(text);
  return (await astGrep().parseAsync(BUILT_IN[language] ?? language, text)).root();
}

/**
 * Call this between files. A tree is freed only when its small handles are collected, and V8 cannot see that it is a
 * hundred times the text. Handles also take longer to free the more of them there are.
 */
export async function freeTrees(): Promise<void> {
  if (!gc || uncollected.minor < COLLECT_AFTER.minor) return;
  const type = uncollected.major < COLLECT_AFTER.major ? "minor" : "major";
  uncollected.minor = uncollected[type] = 0;
  gc({ type });
  // The library frees what was collected in the event loop's next turn.
  await nextTurn();
}

export function kindOf(node: SyntaxNode | null | undefined): string {
  return node ? node.kind() as string : "";
}

export function anyKind(kinds: readonly string[]): Matcher {
  return { rule: { any: kinds.map((kind) => ({ kind })) } };
}

function countParsed({ length }: string): void {
  uncollected.minor += length;
  uncollected.major += length;
}

function astGrep(): typeof AstGrep {
  return library ??= load();
}

function load(): typeof AstGrep {
  const grammars = SEPARATE_GRAMMARS.map((language) => [language, separateGrammar(language)]);
  try {
    const loaded: typeof AstGrep = createRequire(import.meta.url)(assetPath(AST_GREP));
    // Only the first registration counts.
    loaded.registerDynamicLanguage(Object.fromEntries(grammars));
    return loaded;
  } catch (cause) {
    throw new ToolError("unavailable", `The code parser could not be loaded: ${messageOf(cause)}`, { cause });
  }
}
