import { createRequire } from "node:module";
import type * as AstGrep from "@ast-grep/napi";
import { messageOf, ToolError } from "../base/error.ts";
import { nextTurn } from "../base/sleep.ts";
import { assetPath, isAssetReady } from "../os/assets.ts";
import { ifPresent } from "../os/paths.ts";
import { AST_GREP, grammarAsset, SEPARATE_GRAMMARS } from "./assets.ts";
import type { Language } from "./languages.ts";

/** The `index` of a node's range counts UTF-16 units, as JavaScript strings do. */
export type SyntaxNode = AstGrep.SgNode;
export type Matcher = AstGrep.NapiConfig;

/** A grammar as ast-grep knows it. `php_names` is PHP's, for patterns whose metavariables stand for bare names. */
export type Dialect = Language | "html" | "php_names";

interface Registration {
  libraryPath: string;
  extensions: string[];
  languageSymbol: string;
  metaVarChar: string;
  expandoChar: string;
}

const BUILT_IN: Partial<Record<Dialect, string>> = {
  typescript: "TypeScript",
  tsx: "Tsx",
  javascript: "JavaScript",
  html: "Html",
};
const NAMES_WITH_DOLLAR: Dialect[] = ["typescript", "tsx", "javascript", "java", "bash", "php"];

/** The characters parsed between two collections of each type. */
const COLLECT_AFTER = { minor: 40_000, major: 500_000 };
/** Missing when hanzo runs from source. */
const { gc } = globalThis as { gc?(options: { type: "minor" | "major" }): void };

const uncollected = { minor: 0, major: 0 };
const libraries = new Map<Dialect, typeof AstGrep>();
let first: typeof AstGrep | undefined;
let isFirstRegistered = false;

/** What stands for `$` when a pattern is parsed, since not every language allows `$` in a name. */
export function metavariableSign(dialect: Dialect): string {
  return NAMES_WITH_DOLLAR.includes(dialect) ? "$" : "µ";
}

/** Whether the language has a `$` of its own, so that a pattern must reach ast-grep with its signs already replaced. */
export function keepsDollar(dialect: Dialect): boolean {
  return ["ruby", "php_names", "kotlin", "swift", "csharp"].includes(dialect);
}

/** How ast-grep is told of a grammar. `undefined` for one that it has built in. */
export function separateGrammar(dialect: Dialect): Registration | undefined {
  const language = languageIn(dialect);
  return BUILT_IN[dialect] ? undefined : {
    libraryPath: assetPath(grammarAsset(language)),
    extensions: [],
    languageSymbol: `tree_sitter_${language === "csharp" ? "c_sharp" : language}`,
    metaVarChar: keepsDollar(dialect) ? metavariableSign(dialect) : "$",
    expandoChar: metavariableSign(dialect),
  };
}

export function parse(dialect: Dialect, text: string): SyntaxNode {
  countParsed(text);
  return libraryFor(dialect).parse(BUILT_IN[dialect] ?? dialect, text).root();
}

/** Parses on another thread, so that several files use several cores. */
export async function parseInBackground(dialect: Dialect, text: string): Promise<SyntaxNode> {
  countParsed(text);
  return (await libraryFor(dialect).parseAsync(BUILT_IN[dialect] ?? dialect, text)).root();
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

/** The library takes one registration of grammars, so one that is unpacked later needs another copy of it. */
function libraryFor(dialect: Dialect): typeof AstGrep {
  const known = libraries.get(dialect);
  if (known) return known;
  try {
    const library = BUILT_IN[dialect] ? first ??= load(assetPath(AST_GREP)) : withGrammar(dialect);
    libraries.set(dialect, library);
    return library;
  } catch (cause) {
    throw new ToolError("unavailable", `The code parser could not be loaded: ${messageOf(cause)}`, { cause });
  }
}

function withGrammar(wanted: Dialect): typeof AstGrep {
  const { libraryPath } = separateGrammar(wanted)!;
  const separate: Dialect[] = [...SEPARATE_GRAMMARS, "php_names"];
  const ready = separate.filter((it) => isAssetReady(grammarAsset(languageIn(it))));
  const library = isFirstRegistered ? loadCopy(libraryPath) : first ??= load(assetPath(AST_GREP));
  isFirstRegistered = true;
  library.registerDynamicLanguage(Object.fromEntries(ready.map((it) => [it, separateGrammar(it)!])));
  for (const dialect of ready) if (!libraries.has(dialect)) libraries.set(dialect, library);
  return library;
}

/** Beside a grammar that has just been unpacked, where files can be written and run. */
function loadCopy(grammarPath: string): typeof AstGrep {
  const copy = `${grammarPath}.${crypto.randomUUID()}.node`;
  try {
    Deno.copyFileSync(assetPath(AST_GREP), copy);
    return load(copy);
  } finally {
    ifPresent(() => Deno.removeSync(copy));
  }
}

function load(path: string): typeof AstGrep {
  return createRequire(import.meta.url)(path);
}

function languageIn(dialect: Dialect): string {
  return dialect === "php_names" ? "php" : dialect;
}
