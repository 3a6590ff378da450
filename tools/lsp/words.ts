import { languageOf, type Lines, parsing } from "../../core/kit/syntax.ts";
import { Pace, type ToolContext } from "../../core/kit/tool.ts";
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
export async function occurrences(
  context: ToolContext,
  { path, lines }: Pick<Document, "path" | "lines">,
  name: string,
): Promise<number[]> {
  const byName = known.getOrInsert(lines, new Map());
  if (!byName.has(name)) byName.set(name, await search(context, path, lines.text, name));
  return byName.get(name)!;
}

async function search(context: ToolContext, path: string, text: string, name: string): Promise<number[]> {
  const language = languageOf(path, text);
  if (language) return await parsing.names(context, language, text, name);
  const offsets: number[] = [];
  await new Pace(context.signal).map(
    text.matchAll(NAME),
    ({ 0: found, index }) => found === name && offsets.push(index),
  );
  return offsets;
}
