// Parsing and outlining code.
export { refuseNewFaults, syntaxFaults } from "../syntax/errors.ts";
export { extensionOf, EXTENSIONS, type Language, languageOf, LANGUAGES } from "../syntax/languages.ts";
export { indentUnit, Lines } from "../syntax/lines.ts";
export { ambiguous, type Choice, dotted, soleSymbol, symbolNotFound, symbolsNamed } from "../syntax/lookup.ts";
export { type CodeSymbol, outline, symbolsOf } from "../syntax/outline.ts";
export {
  anyKind,
  freeTrees,
  kindOf,
  metavariableSign,
  parse,
  parseInBackground,
  separateGrammar,
  type SyntaxNode,
} from "../syntax/parser.ts";
export { applySplices, changedSpan, type Span, type Splice } from "../syntax/splice.ts";
