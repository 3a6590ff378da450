import { codeOf } from "./components.ts";
import { type Definition, type Grammar, GRAMMARS } from "./definitions.ts";
import { type Language, languageOf } from "./languages.ts";
import { Lines } from "./lines.ts";
import { anyKind, kindOf, parse, type SyntaxNode } from "./parser.ts";
import type { Span } from "./splice.ts";

export interface CodeSymbol {
  name: string;
  /** With the names of what encloses it, such as `Stack.push`. */
  qualifiedName: string;
  kind: string;
  /** Its heading, on one line. */
  signature: string;
  /** How many symbols enclose it. */
  depth: number;
  /** From 1 and inclusive, with its doc comment and decorators. */
  startLine: number;
  endLine: number;
  /** Offsets in the text: of its doc comment, its decorators, the definition proper, its name and its end. */
  start: number;
  decoratorsStart: number;
  codeStart: number;
  nameStart: number;
  end: number;
  /** Its statement defines other symbols too, as `int a, b;` does. */
  shared: boolean;
}

/** Comments and decorators, by where they start and by where they end. */
type Trimmings = Record<keyof Span, Map<number, Span & { isDecorator: boolean }>>;

const MAX_SIGNATURE = 200;
const CALLABLE = ["function", "method", "constructor"];
const DATA = ["variable", "constant", "field"];
const TYPES = ["class", "struct", "interface", "trait", "impl", "extension", "enum"];

/** The symbols of a file in source order, each before those inside it. `undefined` if its language is not known. */
export function outline(text: string, path: string): CodeSymbol[] | undefined {
  const language = languageOf(path, text);
  if (!language) return undefined;
  const code = codeOf(path, text);
  return symbolsOf(parse(language, code), code, language);
}

export function symbolsOf(root: SyntaxNode, text: string, language: Language): CodeSymbol[] {
  const grammar = GRAMMARS[language];
  const lines = new Lines(text);
  const trimmings = trimmingsOf(root, text, grammar);
  const symbols: CodeSymbol[] = [];
  const open: CodeSymbol[] = [];
  for (const node of root.findAll(anyKind(Object.keys(grammar.definitions)))) {
    const definitions = [grammar.definitions[kindOf(node)](node) ?? []].flat().filter(({ name }) => name?.text());
    if (!definitions.length) continue;
    const whole = wholeDefinition(node, grammar.wrappers);
    const span = spanOf(whole, text);
    if (definitions[0].last) span.end = spanOf(definitions[0].last, text).end;
    // These grammars count the next definition's doc comment as part of this one.
    if (language === "kotlin" || language === "swift") span.end = endOfCode(span, text, trimmings);
    // Some grammars leave the semicolon of a field or a class to the parent.
    if (text[span.end] === ";" && language !== "bash") span.end++;
    const starts = startsOf(span.start, lines, trimmings);
    while (open.length && open.at(-1)!.end <= span.start) open.pop();
    // `typedef struct a {…} a;` is one symbol.
    if (open.at(-1)?.kind === "type" && open.at(-1)!.name === definitions[0].name.text()) continue;
    const parent = open.at(-1);
    if (parent && CALLABLE.includes(parent.kind) && DATA.includes(definitions[0].kind)) continue;
    const shared = definitions.length > 1 || (kindOf(whole) === "variable_declarator");
    for (const definition of definitions) {
      const name = definition.label ?? definition.name.text().replace(/^(["'])(.*)\1$/, "$2").replaceAll("::", ".");
      symbols.push({
        name,
        qualifiedName: [parent?.qualifiedName, definition.owner, name].filter(Boolean).join("."),
        kind: kindWithin(definition, parent),
        signature: signatureOf(node, definition, text.slice(0, span.end), starts.codeStart),
        depth: open.length,
        startLine: lines.lineAt(starts.start) + 1,
        endLine: lines.lineAt(span.end) + 1,
        ...starts,
        nameStart: definition.name.range().start.index,
        end: span.end,
        shared,
      });
    }
    open.push(symbols.at(-1)!);
  }
  return symbols;
}

function kindWithin({ kind, owner }: Definition, parent?: CodeSymbol): string {
  const isMember = TYPES.includes(parent?.kind ?? "");
  if (kind === "function" && (isMember || owner)) return "method";
  return kind === "variable" && isMember ? "field" : kind;
}

function wholeDefinition(node: SyntaxNode, wrappers: string[]): SyntaxNode {
  const parent = node.parent();
  if (!parent || !wrappers.includes(kindOf(parent))) return node;
  const holdsMore = parent.children().some((it) =>
    kindOf(it) === "(" || (it.is(kindOf(node)) && it.id() !== node.id())
  );
  return holdsMore ? node : wholeDefinition(parent, wrappers);
}

/** Without the line ending that some grammars count as part of a node. */
function spanOf(node: SyntaxNode, text: string): Span {
  const range = node.range();
  let end = range.end.index;
  while (end > range.start.index && /\s/.test(text[end - 1])) end--;
  return { start: range.start.index, end };
}

function endOfCode({ start, end }: Span, text: string, trimmings: Trimmings): number {
  for (let comment; (comment = trimmings.end.get(end)) && !comment.isDecorator && comment.start > start;) {
    for (end = comment.start; /\s/.test(text[end - 1]);) end--;
  }
  return end;
}

function trimmingsOf(root: SyntaxNode, text: string, { comments, decorators }: Grammar): Trimmings {
  const trimmings: Trimmings = { start: new Map(), end: new Map() };
  for (const node of root.findAll(anyKind([...comments, ...decorators]))) {
    const trimming = { ...spanOf(node, text), isDecorator: decorators.includes(kindOf(node)) };
    // These speak of the file or the module around them.
    if (
      /^(#!|\/\/\/ ?<reference|#.*coding[:=]|# ?frozen_string_literal:)/.test(text.slice(trimming.start, trimming.end))
    ) continue;
    if (comments.includes("line_comment") && /^\/[/*]!/.test(text.slice(trimming.start, trimming.end))) continue;
    trimmings.start.set(trimming.start, trimming);
    if (!trimmings.end.has(trimming.end)) trimmings.end.set(trimming.end, trimming);
  }
  return trimmings;
}

/** Grammars differ on whether decorators lie inside a definition or before it, so this looks both ways. */
function startsOf(
  from: number,
  lines: Lines,
  trimmings: Trimmings,
): Pick<CodeSymbol, "start" | "decoratorsStart" | "codeStart"> {
  const { text } = lines;
  let [start, decoratorsStart, codeStart] = [from, from, from];
  for (let next; (next = trimmings.start.get(codeStart));) {
    for (codeStart = next.end; /\s/.test(text[codeStart] ?? "");) codeStart++;
  }
  for (;;) {
    let end = start;
    while (end > 0 && /\s/.test(text[end - 1])) end--;
    const previous = trimmings.end.get(end);
    if (!previous) break;
    if (previous.isDecorator) decoratorsStart = previous.start;
    else {
      const line = lines.lineAt(previous.start);
      const trailsCode = text.slice(lines.startOf(line), previous.start).trim() !== "";
      if (trailsCode || lines.lineAt(start) - lines.lineAt(end) > 1) break;
    }
    start = previous.start;
  }
  return { start, decoratorsStart, codeStart };
}

function signatureOf(node: SyntaxNode, { value, ...given }: Definition, text: string, start: number): string {
  const body = given.body ?? (value ?? node).field("body" as never) as SyntaxNode | null;
  const bodyStart = body?.range().start.index ?? 0;
  const heading = bodyStart > start ? text.slice(start, bodyStart) : text.slice(start, start + 1000).split(/[\r\n]/)[0];
  const flat = heading.replace(/(^|\s)(#|\/\/) .*/g, "").replace(/\s+/g, " ").replace(/(?<=\() |,? (?=\))/g, "")
    .replace(/\s*(=>|=)?\s*[{[(:;,]?\s*$/, "");
  return flat.length > MAX_SIGNATURE ? `${flat.slice(0, MAX_SIGNATURE).toWellFormed()}…` : flat;
}
