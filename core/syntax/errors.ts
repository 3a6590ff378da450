import { ToolError } from "../base/error.ts";
import { codeOf } from "./components.ts";
import { type Language, languageOf } from "./languages.ts";
import { Lines } from "./lines.ts";
import { anyKind, kindOf, parse, type SyntaxNode } from "./parser.ts";
import { changedSpan, type Span } from "./splice.ts";

export interface SyntaxFault extends Span {
  message: string;
}

export function syntaxFaults(root: SyntaxNode, text: string, language: Language): SyntaxFault[] {
  // The parser recovers by skipping text, which makes an ERROR node, or by inventing a token, which has no text.
  const faults = root.findAll({ rule: { any: [{ kind: "ERROR" }, { regex: "^$" }] } }).flatMap((node) => {
    const kind = kindOf(node);
    if (kind === "ERROR") return [faultAt(node, "this does not parse")];
    if (!node.isNamed()) return [faultAt(node, `${JSON.stringify(kind)} is missing`)];
    return /identifier|^block$|^word$/.test(kind)
      ? [faultAt(node, `a ${kind.replace(/.*identifier/, "name")} is missing`)]
      : [];
  });
  if (language === "python") return [...faults, ...unevenIndents(root, new Lines(text))];
  return ["typescript", "tsx", "javascript"].includes(language) ? [...faults, ...strayCommas(root)] : faults;
}

/** A syntax error as people are told of it. */
export interface PlacedFault {
  line: number;
  column: number;
  message: string;
  /** Its source line. */
  text: string;
}

/** The first syntax error that the new text has and the old one lacked. */
export function newFault(path: string, before: string, after: string, known?: Language): PlacedFault | undefined {
  const language = known ?? languageOf(path, before || after);
  if (!language) return undefined;
  const faultsIn = (text: string): SyntaxFault[] => {
    const code = codeOf(path, text);
    return syntaxFaults(parse(language, code), code, language);
  };
  const now = faultsIn(after);
  if (!now.length) return undefined;
  const old = faultsIn(before);
  const { start, oldEnd, newEnd } = changedSpan(before, after);
  const within = (end: number) => (fault: Span): boolean => fault.start <= end && fault.end >= start;
  if (now.length <= old.length && now.filter(within(newEnd)).length <= old.filter(within(oldEnd)).length) {
    return undefined;
  }
  const fault = now.find(within(newEnd)) ?? now.find((it) => it.start >= start) ?? now[0];
  const lines = new Lines(after);
  const place = lines.placeOf(fault.start);
  return { ...place, message: fault.message, text: lines.textOf(place.line - 1).slice(0, 200).toWellFormed() };
}

export function parseCleanly(path: string, ...texts: string[]): boolean {
  const language = languageOf(path, texts[0]);
  return language !== undefined && texts.every((text) => !syntaxFaults(parse(language, text), text, language).length);
}

/** Throws if there is a fault. `remedy` says how to overrule the parser. */
export function refuseFault(path: string, fault: PlacedFault | undefined, remedy: string): void {
  if (!fault) return;
  const { line, column, message, text } = fault;
  throw new ToolError(
    "syntax_error",
    `The change would leave a syntax error at ${path}:${line}:${column} (${message}), so nothing was written. ${remedy}`,
    { text: `${line}\t${text}`, data: { path, line, column } },
  );
}

function faultAt(node: SyntaxNode, message: string): SyntaxFault {
  const { start, end } = node.range();
  return { start: start.index, end: end.index, message };
}

/** JavaScript's grammar accepts a hole in an object, as in an array. */
function strayCommas(root: SyntaxNode): SyntaxFault[] {
  return root.findAll(anyKind(["object", "object_pattern"])).flatMap((object) => {
    const parts = object.children().filter((it) => kindOf(it) !== "comment");
    return parts.filter((it, index) => kindOf(it) === "," && ["{", ","].includes(kindOf(parts[index - 1])));
  }).map((comma) => faultAt(comma, "a comma stands alone"));
}

/** Python's grammar accepts statements that are out of line, though Python does not. */
function unevenIndents(root: SyntaxNode, lines: Lines): SyntaxFault[] {
  return root.findAll(anyKind(["module", "block", "decorated_definition"])).flatMap((block) => {
    let expected = kindOf(block) === "module" ? "" : undefined;
    return block.namedChildren().filter((statement) => {
      if (["comment", "line_continuation"].includes(kindOf(statement))) return false;
      const { index } = statement.range().start;
      const lead = lines.text.slice(lines.startOf(lines.lineAt(index)), index).replace("\f", "");
      return lead.trim() === "" && lead !== (expected ??= lead);
    }).map((statement) => faultAt(statement, "the indentation is uneven"));
  });
}
