// Parsing and outlining code.
export { MAX_IN_THREAD, parsing, PARSING_SIZES } from "../services/parsing.ts";
export { codeOf } from "../syntax/components.ts";
export { refuseFault, syntaxFaults } from "../syntax/errors.ts";
export {
  COMPONENTS,
  extensionOf,
  EXTENSIONS,
  isComponent,
  isMarkdown,
  type Language,
  languageOf,
  LANGUAGES,
  MARKDOWN,
  UNPARSED_EXTENSIONS,
} from "../syntax/languages.ts";
export { indentUnit, Lines } from "../syntax/lines.ts";
export { ambiguous, type Choice, dotted, soleSymbol, symbolNotFound, symbolsNamed } from "../syntax/lookup.ts";
export { type Mention, wordOffsets } from "../syntax/mentions.ts";
export { type CodeSymbol, outline, symbolsOf } from "../syntax/outline.ts";
export {
  anyKind,
  type Dialect,
  freeTrees,
  keepsDollar,
  kindOf,
  metavariableSign,
  parse,
  parseInBackground,
  separateGrammar,
  type SyntaxNode,
} from "../syntax/parser.ts";
export { applySplices, changedSpan, type Span, type Splice } from "../syntax/splice.ts";
