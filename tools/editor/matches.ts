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
  return root.findAll(pattern.matcher).slice(0, most).map((node) => {
    const match = matchOf(node, pattern.variables);
    return extent === "node" ? match : { ...match, end: matchedEnd(pattern.node, node) };
  });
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
