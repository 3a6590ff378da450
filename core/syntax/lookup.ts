import { ToolError } from "../base/error.ts";
import { didYouMean } from "../base/nearest.ts";
import type { CodeSymbol } from "./outline.ts";

/** What choosing among symbols needs to know of each. */
export type Choice = Pick<CodeSymbol, "name" | "qualifiedName" | "kind" | "signature" | "startLine" | "endLine"> & {
  path: string;
};

const MAX_LISTED = 30;

/** `A::b` and `A/b` mean `A.b`. */
export function dotted(name: string): string {
  return name.trim().replace(/::|(?<=\w)\/(?=\w)/g, ".").replace(/(?<!operator)\(\)$/, "");
}

/** The symbols that a whole or partial qualified name may mean. `line` keeps those that span it. */
export function symbolsNamed<S extends Choice>(symbols: readonly S[], name: string, line?: number): S[] {
  const wanted = dotted(name);
  // An outline shows a heading with its marks, and Kotlin's names with spaces in backticks.
  const plain = (it: string): string => it.replace(/`|^#+ /g, "");
  const matching = symbols.filter(({ qualifiedName, startLine, endLine }) =>
    `.${plain(qualifiedName)}`.endsWith(`.${plain(wanted)}`) &&
    (line === undefined || (startLine <= line && line <= endLine))
  );
  const exact = matching.filter(({ qualifiedName }) => qualifiedName === wanted);
  const best = exact.length ? exact : matching;
  // Rust's `impl` blocks and Swift's extensions carry their type's name.
  const proper = best.filter(({ kind }) => kind !== "impl" && kind !== "extension");
  return proper.length ? proper : best;
}

export function ambiguous(name: string, choices: readonly Choice[]): ToolError {
  const candidates = choices.slice(0, MAX_LISTED).map(({ path, qualifiedName, kind, startLine, signature }) => (
    { path, symbol: qualifiedName, kind, line: startLine, signature }
  ));
  return new ToolError(
    "ambiguous_symbol",
    `"${name}" names ${choices.length} symbols. Give a fuller name, or add line.`,
    {
      text: candidates.map((it) => `${it.path}:${it.line}: ${it.symbol}: ${it.signature}`).join("\n"),
      data: { candidates },
    },
  );
}

export function symbolNotFound(name: string, where: string, symbols: readonly Choice[]): ToolError {
  const hint = didYouMean(dotted(name), symbols.map((it) => dotted(name).includes(".") ? it.qualifiedName : it.name));
  return new ToolError(
    "symbol_not_found",
    `There is no "${name}" in ${where}${hint}. editor_outline lists the symbols.`,
  );
}

export function soleSymbol<S extends Choice>(symbols: readonly S[], name: string, where: string, line?: number): S {
  const found = symbolsNamed(symbols, name, line);
  if (found.length === 1) return found[0];
  if (found.length) throw ambiguous(name, found);
  throw line === undefined
    ? symbolNotFound(name, where, symbols)
    : symbolNotFound(name, `${where} at line ${line}`, []);
}
