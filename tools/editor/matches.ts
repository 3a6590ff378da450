import type { SyntaxNode } from "../../core/syntax/parser.ts";
import type { Span } from "../../core/syntax/splice.ts";
import { matchedEnd, type Pattern } from "./pattern.ts";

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

export function matchesIn(root: SyntaxNode, pattern: Pattern, { extent, most }: Wanted): Match[] {
  const { context, selector } = pattern;
  return root.findAll({ rule: { pattern: { context, selector } } }).slice(0, most).map((node) => {
    const match = matchOf(node, pattern.variables);
    return extent === "node" ? match : { ...match, end: matchedEnd(pattern.node, node) };
  });
}

/**
 * Splits matches by whether the others have them too. The library parses UTF-16 and the program UTF-8, and since
 * tree-sitter weighs a syntax error by its bytes, they may recover from one differently.
 */
export function reconcile(own: Match[], others: Match[] = own): { matches: Match[]; disputed: Match[] } {
  const keyOf = ({ start, captures }: Match): string => JSON.stringify([start, captures]);
  const shared = new Set(own.map(keyOf)).intersection(new Set(others.map(keyOf)));
  const isShared = (match: Match): boolean => shared.has(keyOf(match));
  return { matches: own.filter(isShared), disputed: [...own, ...others].filter((it) => !isShared(it)) };
}

function matchOf(node: SyntaxNode, variables: Map<string, boolean>): Match {
  const { start, end } = node.range();
  const captures: Match["captures"] = {};
  for (const [name, several] of variables) {
    const nodes = several ? node.getMultipleMatches(name) : [node.getMatch(name) ?? []].flat();
    if (!nodes.length && !several) continue;
    const first = nodes[0]?.range();
    const last = nodes.length > 1 ? nodes.at(-1)!.range() : first;
    captures[name] = { start: first?.start.index ?? start.index, end: last?.end.index ?? start.index };
  }
  return { start: start.index, end: end.index, captures };
}
