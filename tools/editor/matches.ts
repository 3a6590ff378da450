import type { Language } from "../../core/syntax/languages.ts";
import { Lines } from "../../core/syntax/lines.ts";
import type { SyntaxNode } from "../../core/syntax/parser.ts";
import { applySplices, type Span, type Splice } from "../../core/syntax/splice.ts";
import { ToolError } from "../../core/tool/error.ts";
import { indentOf, rebase, reindent } from "./indentation.ts";
import { matchedEnd, METAVARIABLE, type Pattern } from "./pattern.ts";

export interface Match extends Span {
  /** By name without the sign. A `$$$` that matched nothing is empty. */
  captures: Map<string, Span>;
}

/** A metavariable, or a dollar sign that a backslash makes literal. */
const PLACEHOLDER = new RegExp(`\\\\\\$|${METAVARIABLE.source}|\\$\\$\\$`, "g");

/** Each name in a pattern, and whether it takes several nodes. Names that start with `_` capture nothing. */
export function variablesOf(pattern: string): Map<string, boolean> {
  const found = [...pattern.matchAll(METAVARIABLE)].filter(([, , name]) => !name.startsWith("_"));
  return new Map(found.map(([, sign, name]) => [name, sign.length > 1]));
}

export function matchOf(node: SyntaxNode, variables: Map<string, boolean>): Match {
  const { start, end } = node.range();
  const captures = new Map<string, Span>();
  for (const [name, several] of variables) {
    const nodes = several ? node.getMultipleMatches(name) : [node.getMatch(name) ?? []].flat();
    if (!nodes.length && !several) continue;
    const first = nodes[0]?.range();
    const last = nodes.length > 1 ? nodes.at(-1)!.range() : first;
    captures.set(name, { start: first?.start.index ?? start.index, end: last?.end.index ?? start.index });
  }
  return { start: start.index, end: end.index, captures };
}

/** Throws for a name that would be written out as it stands. In Bash such a name is the shell's own variable. */
export function checkReplacement(replacement: string, variables: Map<string, boolean>, language: Language): void {
  for (const [written, , name] of replacement.matchAll(PLACEHOLDER)) {
    if (written === "\\$" || variables.has(name) || (language === "bash" && name)) continue;
    throw new ToolError(
      "invalid_input",
      `The replacement uses ${written}, which the pattern does not capture. Name it there, or write \\$ for a dollar sign.`,
    );
  }
}

/** The rewrite of one file. A match that lies inside another's capture is rewritten too. */
export class Rewriter {
  readonly #lines: Lines;
  readonly #matches: Match[];
  readonly #used = new Set<Match>();

  constructor(
    readonly text: string,
    nodes: SyntaxNode[],
    readonly pattern: Pattern,
    variables: Map<string, boolean>,
    readonly replacement: string,
  ) {
    this.#lines = new Lines(text);
    this.#matches = nodes.map((node) => {
      const end = matchedEnd(pattern.node, node);
      // The match's own semicolon stays, unless the replacement brings one or removes the statement.
      const takesSemicolon = text[end] === ";" && /(^|;)$/.test(replacement.trim());
      return { ...matchOf(node, variables), end: takesSemicolon ? end + 1 : end };
    }).sort((a, b) => a.start - b.start || b.end - a.end);
  }

  /** How many matches the splices replace. */
  get count(): number {
    return this.#used.size;
  }

  splices({ start, end }: Span = { start: 0, end: this.text.length }, from = 0): Splice[] {
    const splices: Splice[] = [];
    for (let index = from; index < this.#matches.length && this.#matches[index].start < end; index++) {
      const match = this.#matches[index];
      if (match.start < (splices.at(-1)?.end ?? start) || match.end > end) continue;
      this.#used.add(match);
      splices.push({ start: match.start, end: match.end, text: this.#render(match, index) });
    }
    return splices;
  }

  #render(match: Match, index: number): string {
    const { language } = this.pattern;
    const base = this.#lines.indentAt(match.start);
    const template = reindent(this.replacement.replaceAll("\r\n", "\n"), language, (indent) => base + indent);
    return template.replace(PLACEHOLDER, (written: string, _sign: string, name: string, offset: number) => {
      const capture = match.captures.get(name);
      if (!capture) return written === "\\$" ? "$" : written;
      const lineStart = template.lastIndexOf("\n", offset) + 1;
      const [from, to] = [this.#lines.indentAt(capture.start), lineStart ? indentOf(template.slice(lineStart)) : base];
      const code = applySplices(this.text, this.splices(capture, index + 1), capture);
      return from === to ? code : reindent(code, language, (indent) => rebase(indent, from, to));
    });
  }
}
