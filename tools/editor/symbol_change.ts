// Works out the text that replacing, inserting beside or deleting a symbol puts in place of what.
import { type CodeSymbol, type Language, Lines, type Splice } from "../../core/kit/syntax.ts";
import { fitted } from "./indentation.ts";

export const POSITIONS = ["replace", "before", "after", "delete"] as const;

export interface SymbolChange {
  position: typeof POSITIONS[number];
  content: string;
  /** Replace the doc comment and the decorators even if the content has none. */
  whole?: boolean;
}

const COMPACT_KINDS = ["field", "variant", "variable", "constant", "macro"];
const HASH_COMMENTS = /^(?:#.*\s*)*/;
const SLASH_COMMENTS = /^(?:(?:\/\/.*|\/\*[^]*?\*\/)\s*)*/;
const DECORATOR = /^(@(?!interface\b)|#\[|\[)/;
/** What may follow a definition on its last line and still belong to it. */
const TAIL = /^[ \t]*,?[ \t]*((\/\/|#).*|\/\*((?!\*\/).)*\*\/[ \t]*)?$/;

/** `kept` names the parts of the old symbol that a replacement left in place. */
export function spliceFor(
  text: string,
  language: Language,
  symbol: CodeSymbol,
  { position, content, whole }: SymbolChange,
): Splice & { kept: string[] } {
  const lines = new Lines(text);
  if (position === "delete") return { ...deletion(lines, symbol), text: "", kept: [] };
  const indent = lines.indentAt(symbol.start);
  const code = fitted(content, indent, text, language);
  if (position === "replace") return replacement(text, language, symbol, code, whole);
  const blanks = COMPACT_KINDS.includes(symbol.kind) && !code.includes("\n")
    ? 0
    : language === "python" && !indent
    ? 2
    : 1;
  const gap = "\n".repeat(blanks + 1) + indent;
  if (position === "before") return { start: symbol.start, end: symbol.start, text: code + gap, kept: [] };
  const end = endWithTail(lines, symbol);
  return { start: end, end, text: gap + code, kept: [] };
}

function replacement(
  text: string,
  language: Language,
  { start, decoratorsStart, codeStart, end }: CodeSymbol,
  code: string,
  whole?: boolean,
): Splice & { kept: string[] } {
  const comment = (["python", "bash", "ruby"].includes(language) ? HASH_COMMENTS : SLASH_COMMENTS).exec(code)![0];
  const definition = code.slice(comment.length);
  const keptComment = whole || comment ? "" : text.slice(start, decoratorsStart);
  const keptDecorators = whole || DECORATOR.test(definition) ? "" : text.slice(decoratorsStart, codeStart);
  return {
    start,
    end,
    text: keptComment + comment + keptDecorators + definition,
    kept: [...keptComment ? ["doc comment"] : [], ...keptDecorators ? ["decorators"] : []],
  };
}

function endWithTail(lines: Lines, { end }: CodeSymbol): number {
  const lineEnd = lines.endOf(lines.lineAt(end));
  return TAIL.test(lines.text.slice(end, lineEnd)) ? lineEnd : end;
}

/** The symbol's whole lines, and the blank ones on one side of it. */
function deletion(lines: Lines, symbol: CodeSymbol): { start: number; end: number } {
  let [first, last] = [symbol.startLine - 1, symbol.endLine - 1];
  const end = endWithTail(lines, symbol);
  const alone = lines.startOf(first) + lines.indentAt(symbol.start).length === symbol.start &&
    end === lines.endOf(last);
  if (!alone) return { start: symbol.start, end: end + /^([ \t]*,[ \t]*)?/.exec(lines.text.slice(end))![0].length };
  const isBlank = (line: number): boolean => line >= 0 && line < lines.count && !lines.textOf(line).trim();
  const opensBlock = first === 0 || /[{(:]\s*$/.test(lines.textOf(first - 1));
  if (opensBlock) { while (isBlank(last + 1)) last++; }
  else while (isBlank(first - 1)) first--;
  return { start: lines.startOf(first), end: lines.startOf(last + 1) };
}
