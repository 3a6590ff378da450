// Finds the place in a file that a caller means by a name, a position or both.
import type * as lsp from "vscode-languageserver-protocol";
import * as z from "zod";
import {
  ambiguous,
  type Choice,
  dotted,
  languageOf,
  type Lines,
  symbolNotFound,
  symbolsNamed,
} from "../../core/kit/syntax.ts";
import { ToolError } from "../../core/kit/tool.ts";
import type { Document } from "./documents.ts";
import type { Inquiry } from "./inquiry.ts";
import { type LocationAnswer, locationsOf } from "./locations.ts";
import { offsetAt, pathOf, placeKey, positionAt } from "./positions.ts";
import { definedIn } from "./symbols.ts";
import { nameAround, occurrences } from "./words.ts";

export const targetInput = {
  symbol: z.string().min(1).max(1000).optional().describe("A name that the file defines or uses, such as Stack.push."),
  line: z.int().min(1).optional().describe("With column, a position. With symbol, which occurrence is meant."),
  column: z.int().min(1).optional().describe("In characters, from 1."),
};

export interface Target {
  symbol?: string;
  line?: number;
  column?: number;
}

export interface Spot {
  document: Document;
  offset: number;
  /** The name that stands there, if any does. */
  word: string;
}

const MAX_OCCURRENCES = 100;

export function requireTarget({ symbol, line, column }: Target): void {
  if (symbol === undefined ? line !== undefined && column !== undefined : line !== undefined || column === undefined) {
    return;
  }
  throw new ToolError("invalid_input", "Give symbol (with line if the name is ambiguous), or line and column.");
}

export function positionParams({ document, offset }: Spot): lsp.TextDocumentPositionParams {
  return { textDocument: { uri: document.uri }, position: positionAt(document.lines, offset) };
}

/** For a line and a column as people count them. Just past the last character is allowed. */
export function offsetOfPlace(lines: Lines, line: number, column = 1): number {
  if (line > lines.count) {
    throw new ToolError("invalid_position", `There is no line ${line}: the last is ${lines.count}.`);
  }
  const characters = [...lines.textOf(line - 1)];
  if (column > characters.length + 1) {
    throw new ToolError(
      "invalid_position",
      `Line ${line} has no column ${column}: it has ${characters.length} characters.`,
    );
  }
  return lines.startOf(line - 1) + characters.slice(0, column - 1).join("").length;
}

export async function findSpot(inquiry: Inquiry, document: Document, { symbol, line, column }: Target): Promise<Spot> {
  await inquiry.loaded();
  if (line !== undefined) offsetOfPlace(document.lines, line);
  const offset = column
    ? offsetOfPlace(document.lines, line!, column)
    : await offsetOfName(inquiry, document, symbol!, line);
  const word = nameAround(document.lines.text, offset);
  if (column && symbol && !dotted(symbol).endsWith(word || "\0")) {
    throw new ToolError("invalid_position", `Line ${line}, column ${column} holds "${word}" and not "${symbol}".`);
  }
  return { document, offset, word };
}

async function offsetOfName(inquiry: Inquiry, document: Document, symbol: string, line?: number): Promise<number> {
  const { lines, path } = document;
  const symbols = await definedIn(inquiry, document);
  const defined = symbolsNamed(symbols, symbol, line);
  const name = dotted(symbol).split(".").at(-1)!;
  const isOnLine = (offset: number): boolean => lines.lineAt(offset) + 1 === line;
  const onLine = line === undefined ? [] : (await occurrences(inquiry.context, document, name)).filter(isOnLine);
  if (onLine.length) {
    const definition = defined.find(({ nameStart }) => isOnLine(nameStart));
    return definition?.nameStart ?? await soleMeaning(inquiry, document, name, onLine);
  }
  // C has no overloads, so these are prototypes and their definition.
  if (defined.length === 1 || (defined.length && languageOf(path, lines.text) === "c" && areAlike(defined))) {
    return defined.at(-1)!.nameStart;
  }
  if (defined.length) throw ambiguous(symbol, defined);
  const qualifier = dotted(symbol).split(".").at(-2);
  const isQualified = (offset: number): boolean =>
    !qualifier || lines.text.slice(Math.max(0, offset - 200), offset).replace(/(\.|::|->)$/, "").endsWith(qualifier);
  const used = line === undefined ? (await occurrences(inquiry.context, document, name)).filter(isQualified) : [];
  if (used.length) return await soleMeaning(inquiry, document, name, used);
  throw symbolNotFound(
    symbol,
    `${inquiry.context.files.display(path)}${line ? ` at line ${line}` : ""}`,
    line ? [] : symbols,
  );
}

function areAlike(symbols: Choice[]): boolean {
  return symbols.every(({ qualifiedName, kind }) =>
    qualifiedName === symbols[0].qualifiedName && kind === symbols[0].kind
  );
}

/** The first occurrence, provided that the server traces them all to one definition. */
async function soleMeaning(inquiry: Inquiry, document: Document, name: string, offsets: number[]): Promise<number> {
  if (offsets.length === 1) return offsets[0];
  // An import or a shorthand may lead to several places. Occurrences that share any place mean one thing.
  let meanings: { offset: number; places: string[] }[] = [];
  for (const offset of offsets.slice(0, MAX_OCCURRENCES)) {
    const found = await definitionsAt(inquiry, { document, offset, word: name });
    if (!found.length) continue;
    const places = [
      placeKey(document.uri, positionAt(document.lines, offset)),
      ...found.map(({ uri, range }) => placeKey(uri, range.start)),
    ];
    const same = meanings.filter((it) => it.places.some((place) => places.includes(place)));
    const merged = { offset: same[0]?.offset ?? offset, places: [...places, ...same.flatMap((it) => it.places)] };
    meanings = [...meanings.filter((it) => !same.includes(it)), merged].sort((a, b) => a.offset - b.offset);
  }
  if (meanings.length <= 1) return meanings[0]?.offset ?? offsets[0];
  const path = inquiry.context.files.display(document.path);
  const candidates = meanings.map(({ offset }) => ({ path, ...document.lines.placeOf(offset) }));
  throw new ToolError(
    "ambiguous_symbol",
    `"${name}" names ${meanings.length} symbols. Give the line and column of one.`,
    {
      text: candidates.map(({ line, column }) => `${path}:${line}:${column}: ${document.lines.textOf(line - 1).trim()}`)
        .join("\n"),
      data: { candidates },
    },
  );
}

/** The definition of an imported name, if it lies in the project under that same name. Otherwise the spot itself. */
export async function definingSpot(inquiry: Inquiry, spot: Spot): Promise<Spot> {
  const [found] = await definitionsAt(inquiry, spot);
  const path = found && pathOf(found.uri);
  if (!path || path === spot.document.path || !inquiry.session.watch.has(path)) return spot;
  const document = await inquiry.open(path);
  const offset = offsetAt(document.lines, found.range.start);
  return nameAround(document.lines.text, offset) === spot.word ? { document, offset, word: spot.word } : spot;
}

export async function definitionsAt(inquiry: Inquiry, spot: Spot): Promise<lsp.Location[]> {
  return locationsOf(await inquiry.askIfAble("definitionProvider", "textDocument/definition", positionParams(spot)));
}

export async function reportedReferences(inquiry: Inquiry, spot: Spot): Promise<lsp.Location[]> {
  const params = { ...positionParams(spot), context: { includeDeclaration: true } };
  return locationsOf(await inquiry.askIfAble<LocationAnswer>("referencesProvider", "textDocument/references", params));
}
