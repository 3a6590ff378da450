import * as lsp from "vscode-languageserver-protocol";
import { type Choice, type Lines, parsing } from "../../core/kit/syntax.ts";
import type { Document } from "./documents.ts";
import type { Inquiry } from "./inquiry.ts";
import { offsetAt } from "./positions.ts";

export interface Defined extends Choice {
  nameStart: number;
}

type Reported = lsp.DocumentSymbol | lsp.SymbolInformation;

/** A text is replaced whenever it changes, so its symbols can be kept beside it. */
const outlines = new WeakMap<Lines, Defined[]>();

/** The name of a member of one of the protocol's enumerations, such as `enum_member`. */
export function kindName(kinds: object, kind?: number): string {
  const name = Object.entries(kinds).find(([, value]) => value === kind)?.[0] ?? "symbol";
  return name.replace(/(?<=.)[A-Z]/g, "_$&").toLowerCase();
}

/** What a file defines, named as the editor tools name it wherever they know the language. */
export async function definedIn(inquiry: Inquiry, document: Document): Promise<Defined[]> {
  const { lines } = document;
  if (!outlines.has(lines)) {
    const path = inquiry.context.files.display(document.path);
    const parsed = (await parsing.symbols(inquiry.context, document.path, lines.text))?.map((symbol) => ({
      ...symbol,
      path,
    }));
    outlines.set(lines, parsed ?? await reportedSymbols(inquiry, document));
  }
  return outlines.get(lines)!;
}

/** A file's symbols as its server sees them, in source order. */
export async function reportedSymbols(inquiry: Inquiry, { uri, lines, path }: Document): Promise<Defined[]> {
  const flatten = (symbol: Reported, parent?: string): Defined[] => {
    const nested = "range" in symbol;
    const range = nested ? symbol.range : symbol.location.range;
    const qualifiedName = [nested ? parent : symbol.containerName, symbol.name].filter(Boolean).join(".");
    const start = offsetAt(lines, nested ? symbol.selectionRange.start : range.start);
    const nameStart = start + Math.max(0, lines.text.slice(start, offsetAt(lines, range.end)).indexOf(symbol.name));
    return [{
      path: inquiry.context.files.display(path),
      name: symbol.name,
      qualifiedName,
      kind: kindName(lsp.SymbolKind, symbol.kind),
      signature: lines.textOf(lines.lineAt(nameStart)).trim().slice(0, 200).toWellFormed(),
      startLine: range.start.line + 1,
      endLine: range.end.line + 1,
      nameStart: nested ? start : nameStart,
    }, ...nested ? symbol.children?.flatMap((child) => flatten(child, qualifiedName)) ?? [] : []];
  };
  const params = { textDocument: { uri } };
  const found = await inquiry.askIfAble<Reported[]>("documentSymbolProvider", "textDocument/documentSymbol", params);
  return (found ?? []).flatMap((symbol) => flatten(symbol)).sort((a, b) => a.nameStart - b.nameStart);
}
