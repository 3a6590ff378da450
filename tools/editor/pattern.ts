// Turns a pattern as people write it into one that ast-grep reads as they meant.
import {
  anyKind,
  type Dialect,
  keepsDollar,
  kindOf,
  type Language,
  metavariableSign,
  parse,
  syntaxFaults,
  type SyntaxNode,
} from "../../core/kit/syntax.ts";

export interface Pattern {
  language: Language;
  dialect: Dialect;
  /** The pattern inside the code that it needs around it, and the kind of its node there. */
  context: string;
  selector: string;
  /** The pattern's own tree. */
  node: SyntaxNode;
  /** Its words and punctuation, each once. */
  tokens: string[];
  /** Words that every match contains. */
  words: string[];
  /** Each name, and whether it takes several nodes. Names that start with `_` capture nothing. */
  variables: Map<string, boolean>;
}

export const METAVARIABLE = /(\$\$\$|\$)([A-Z_][A-Z0-9_]*)(?![a-z])/g;
/** PHP's own variables that are spelled like metavariables. */
export const SUPERGLOBAL = /\$(GLOBALS|_(GET|POST|SERVER|FILES|COOKIE|SESSION|REQUEST|ENV))\b/;

type Surround = [before: string, after: string];

const BARE: Surround = ["", ""];
const IN_CLASS: Surround = ["class A {\n", "\n}"];
const IN_C_FUNCTION: Surround = ["void f() {\n", ";\n}"];
/**
 * On its own, `a * b` is a declaration in C, and a short expression an error in Java. The function's name keeps
 * a lone word from being selected, which matters since a keyword such as `break` parses as a name here.
 */
const AS_VALUE: Surround = ["void f() { return\n", ";\n}"];
const SCRIPT: Surround[] = [BARE, IN_CLASS, ["({\n", "\n})"]];

/** Where a fragment is tried, in order. At the top of a Go or C file, a call would parse as something else. */
const SURROUNDS: Record<Language, Surround[]> = {
  typescript: SCRIPT,
  tsx: SCRIPT,
  javascript: SCRIPT,
  python: [BARE],
  go: [["func _() {\n", "\n}"], ["", "\n"]],
  rust: [BARE, ["fn f() {\n", "\n}"]],
  java: [BARE, IN_CLASS, AS_VALUE],
  c: [IN_C_FUNCTION, BARE, AS_VALUE],
  cpp: [IN_C_FUNCTION, BARE, AS_VALUE],
  bash: [BARE],
  csharp: [["class A { void f() {\n", "\n} }"], ["class A { void f() { return\n", ";\n} }"], IN_CLASS, BARE],
  ruby: [BARE],
  php: [["<?php\n", "\n"], ["<?php\n", ";\n"], ["<?php class A {\n", "\n}"]],
  kotlin: [["", "\n"], IN_CLASS],
  swift: [["", "\n"], IN_CLASS],
};

/** `undefined` if the pattern is not one well-formed piece of this language. */
export function compilePattern(source: string, language: Language): Pattern | undefined {
  const pattern = source.trim().replaceAll("\r\n", "\n");
  if (language === "php") {
    // A variable can stand almost anywhere, but not for the name in a declaration.
    const asVariables = SUPERGLOBAL.test(pattern)
      ? undefined
      : compile(pattern.replace(/\$\$\$(?![A-Z_])/g, "$&_"), language, false);
    return asVariables ?? compile(pattern, language, false, "php_names") ??
      compile(pattern, language, true, "php_names");
  }
  // The semicolon after a C++ class is no part of it.
  return compile(pattern, language, false) ?? compile(pattern, language, true) ??
    compile(pattern.replace(/(?<=\});$/, ""), language, true);
}

function compile(
  pattern: string,
  language: Language,
  lenient: boolean,
  dialect: Dialect = language,
): Pattern | undefined {
  const sign = metavariableSign(dialect);
  const code = pattern.replace(/(\$\$\$|\$(?=[A-Z_]))(\w*)/g, (whole, signs: string, name: string) => {
    const isOwn = keepsDollar(dialect) && (/[a-z]/.test(name) || (language === "php" && SUPERGLOBAL.test(whole)));
    return isOwn ? whole : sign.repeat(signs.length) + name;
  });
  for (const [before, after] of SURROUNDS[language]) {
    const text = before + code + after;
    const root = parse(dialect, text);
    const node = nodeSpanning(root, before.length, before.length + code.length, !before);
    if (!node || isMultiple(node) || !isWellFormed(root, text, language, lenient)) continue;
    // Whoever writes a method does not mean only those inside another.
    if (kindOf(node) === "local_function_statement") continue;
    // The selector takes the first node of its kind.
    if (root.find(anyKind([kindOf(node)]))?.id() !== node.id()) continue;
    const [context, selector] = [keepsDollar(dialect) ? text : before + pattern + after, kindOf(node)];
    const tokens = [...new Set(tokensOf(node))];
    const words = tokens.filter((token) => /^\w+$/.test(token));
    return { language, dialect, context, selector, node, tokens, words, variables: variablesOf(pattern) };
  }
}

/** The innermost node that covers just this stretch. */
function nodeSpanning(root: SyntaxNode, start: number, end: number, bare: boolean): SyntaxNode | undefined {
  let found: SyntaxNode | undefined;
  for (let node: SyntaxNode | undefined = root; node;) {
    node = node.namedChildren().find((it) => it.range().start.index <= start && it.range().end.index >= end);
    const range = node?.range();
    if (range?.start.index === start && (range.end.index === end || bare)) found = node;
  }
  return kindOf(found) === "ERROR" || /^(statement_list|statements)$/.test(kindOf(found)) ? undefined : found;
}

/** A fragment may lack its semicolon, and at a pinch a metavariable may stand where no name could. */
function isWellFormed(root: SyntaxNode, text: string, language: Language, lenient: boolean): boolean {
  return syntaxFaults(root, text, language).every(({ start, end, message }) =>
    message.startsWith('";"') || (lenient && /^[$µ]+[A-Z0-9_]*$/.test(text.slice(start, end)))
  );
}

function variablesOf(pattern: string): Pattern["variables"] {
  const found = [...pattern.matchAll(METAVARIABLE)].filter(([, , name]) => !name.startsWith("_"));
  return new Map(found.map(([, sign, name]) => [name, sign.length > 1]));
}

function tokensOf(node: SyntaxNode): string[] {
  // In Bash a metavariable parses as an expansion, with a name inside it.
  if (/^[$µ]+[A-Z0-9_]*$/.test(node.text())) return [];
  if (!node.isLeaf()) return node.children().flatMap(tokensOf);
  return !kindOf(node).includes("comment") && node.text() ? [node.text()] : [];
}

function isMultiple(node: SyntaxNode): boolean {
  return /^[$µ]{3}[A-Z0-9_]*$/.test(node.text());
}

/**
 * Where the part that the pattern describes ends. A match may go on past it, as an `if` goes on with its `else`
 * and a statement with its semicolon, and a rewrite must keep that.
 */
export function matchedEnd(pattern: SyntaxNode, match: SyntaxNode): number {
  const wanted = pattern.children().filter((it) => it.text());
  const found = match.children().filter((it) => !kindOf(it).includes("comment"));
  let at = -1;
  for (const [index, part] of wanted.entries()) {
    const isVariable = /^[$µ][A-Z_][A-Z0-9_]*$/.test(part.text());
    const fits = (it: SyntaxNode, place: number): boolean =>
      place > at && (isVariable ? it.isNamed() : kindOf(it) === kindOf(part));
    if (isMultiple(part) && index < wanted.length - 1) continue;
    at = isMultiple(part)
      ? -1
      : index && isMultiple(wanted[index - 1])
      ? found.findLastIndex(fits)
      : found.findIndex(fits);
    if (at === -1) break;
    if (index === wanted.length - 1) return isVariable ? found[at].range().end.index : matchedEnd(part, found[at]);
  }
  return match.range().end.index;
}
