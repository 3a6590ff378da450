// pyright links a method with its overrides only inside its own root, so across roots the bases are followed here.
import { type CodeSymbol, parsing } from "../../core/kit/syntax.ts";
import type { Inquiry } from "./inquiry.ts";
import { offsetAt, pathOf } from "./positions.ts";
import { definitionsIfAny } from "./subject.ts";
import { LIBRARY } from "./word_search.ts";

export interface PythonClass {
  path: string;
  symbol: CodeSymbol;
}

const MAX_CLASSES = 50;
/** The last name of each base, without its type arguments. */
const BASE = /\[[^\]]*\]|\w+\s*=\s*[\w.]+|([\p{ID_Continue}]+)(?=\s*[[,)])/gu;

export async function inherits(inquiry: Inquiry, heir: PythonClass, ancestor: PythonClass): Promise<boolean> {
  const isSame = (a: PythonClass, b: PythonClass): boolean =>
    a.path === b.path && a.symbol.nameStart === b.symbol.nameStart;
  const known = [heir];
  for (const { path, symbol } of known) {
    const [document] = await inquiry.openAll([path]);
    const header = /^[^(:]*\([^:]*/.exec(document?.lines.text.slice(symbol.nameStart, symbol.end) ?? "")?.[0] ?? "";
    for (const { index, 1: word } of header.matchAll(BASE)) {
      const found = word && index > 0
        ? await definitionsIfAny(inquiry, { document, offset: symbol.nameStart + index, word })
        : [];
      for (const { uri, range } of found) {
        const [source] = await inquiry.openAll([pathOf(uri) ?? ""].filter((it) => it && !LIBRARY.test(it)));
        const symbols = source && await parsing.symbols(inquiry.context, source.path, source.lines.text);
        const symbol = symbols?.find((it) => it.nameStart === offsetAt(source.lines, range.start));
        if (!symbol) continue;
        const base = { path: source.path, symbol };
        if (isSame(base, ancestor)) return true;
        if (known.length < MAX_CLASSES && !known.some((it) => isSame(it, base))) known.push(base);
      }
    }
  }
  return false;
}
