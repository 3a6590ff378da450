import { kindOf, languageOf, type Lines, parse } from "../../core/kit/syntax.ts";
import type { Document } from "./documents.ts";

export const NAME = /[#$\p{ID_Continue}]+/gu;
const REACH = 500;
/** Parsing a file again would take longer than the server takes to answer. */
const known = new WeakMap<Lines, Map<string, number[]>>();

/** The name that touches an offset, or an empty text. */
export function nameAround(text: string, offset: number): string {
  const from = Math.max(0, offset - REACH);
  const names = [...text.slice(from, offset + REACH).matchAll(NAME)];
  return names.find(({ index, 0: name }) => from + index <= offset && offset <= from + index + name.length)?.[0] ?? "";
}

/** Where a name stands in a file: outside strings and comments, if the language has a grammar. */
export function occurrences({ path, lines }: Pick<Document, "path" | "lines">, name: string): number[] {
  if (!known.has(lines)) known.set(lines, new Map());
  const byName = known.get(lines)!;
  if (!byName.has(name)) byName.set(name, search(path, lines.text, name));
  return byName.get(name)!;
}

function search(path: string, text: string, name: string): number[] {
  const language = languageOf(path, text);
  if (!language) return [...text.matchAll(NAME)].filter(([found]) => found === name).map(({ index }) => index);
  return parse(language, text).findAll({ rule: { regex: `^${name.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")}$` } })
    .filter((node) => node.isLeaf() && !/string|comment|text|heredoc|regex/.test(kindOf(node)))
    .map((node) => node.range().start.index);
}
