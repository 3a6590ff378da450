import { type Language, parseInBackground, type Span, type SyntaxNode } from "../../core/kit/syntax.ts";
import { compilePattern, matchedEnd, type Pattern } from "./pattern.ts";

export interface Match extends Span {
  /** By name without the sign. A `$$$` that matched nothing is empty. */
  captures: Record<string, Span>;
}

export interface Wanted {
  /** Whether a match is the whole node, or only the part of it that the pattern describes. */
  extent: "node" | "described";
  /** The most matches of one file. In a large file, placing a match costs far more than finding it. */
  most?: number;
}

/** For a process of its own, which is handed the pattern as it was written. */
export async function matchesInCode(
  written: string,
  language: Language,
  code: string,
  wanted: Wanted,
): Promise<Match[]> {
  const pattern = compilePattern(written, language)!;
  return matchesIn(await parseInBackground(pattern.dialect, code), pattern, wanted);
}

export function matchesIn(root: SyntaxNode, pattern: Pattern, { extent, most }: Wanted): Match[] {
  const { context, selector } = pattern;
  return root.findAll({ rule: { pattern: { context, selector } } }).slice(0, most).map((node) => {
    const captured = (name: string, several: boolean) => several ? node.getMultipleMatches(name) : node.getMatch(name);
    const match = matchOf(node, pattern, rangeOf, captured);
    return extent === "node" ? match : { ...match, end: matchedEnd(pattern.node, node) };
  });
}

/**
 * Splits matches by whether the others have them too. The library parses UTF-16 and the program UTF-8, and since
 * tree-sitter weighs a syntax error by its bytes, they may recover from one differently.
 */
export function reconcile(own: Match[], others?: Match[]): { matches: Match[]; disputed: Match[] } {
  if (!others) return { matches: own, disputed: [] };
  const keyOf = ({ start, captures }: Match): string => JSON.stringify([start, captures]);
  const shared = new Set(own.map(keyOf)).intersection(new Set(others.map(keyOf)));
  const isShared = (match: Match): boolean => shared.has(keyOf(match));
  const disputed = [...own, ...others].filter((it) => !isShared(it)).sort((a, b) => a.start - b.start);
  return { matches: own.filter(isShared), disputed };
}

/** A match from the nodes of the library, or of the program. `captured` gives those that a name stands for. */
export function matchOf<Node>(
  node: Node,
  { variables }: Pattern,
  spanOf: (node: Node) => Span,
  captured: (name: string, several: boolean) => Node[] | Node | null | undefined,
): Match {
  const { start, end } = spanOf(node);
  const captures: Match["captures"] = {};
  for (const [name, several] of variables) {
    const found = captured(name, several) ?? [];
    const nodes = Array.isArray(found) ? found : [found];
    if (!nodes.length && !several) continue;
    const first = nodes.length ? spanOf(nodes[0]) : { start, end: start };
    captures[name] = nodes.length > 1 ? { start: first.start, end: spanOf(nodes.at(-1)!).end } : first;
  }
  return { start, end, captures };
}

function rangeOf(node: SyntaxNode): Span {
  const { start, end } = node.range();
  return { start: start.index, end: end.index };
}
