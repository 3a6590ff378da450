// Where a word stands in a file, and in what part of its syntax.
import { codeOf, scriptsOf } from "./components.ts";
import { isComponent, languageOf } from "./languages.ts";
import { kindOf, parse, type SyntaxNode } from "./parser.ts";

/**
 * `member` follows a dot, `key` labels a value or an argument, and `shorthand` is a key and a value at once. `import` is
 * a name that another module gave, and `binding` one that an import gives by itself. `markup` is code in a component's
 * template. `text` lies in a comment, a string or prose.
 */
export type Role = "name" | "member" | "key" | "shorthand" | "import" | "binding" | "markup" | "text";

export interface Mention {
  offset: number;
  role: Role;
  /** For a member, what it is a member of. For a key, the function or type that it is given to. */
  owner?: { offset: number; text: string };
  /** For an import or a binding, the module as it is written. */
  module?: string;
  /** A plain name inside a function. */
  inFunction?: boolean;
  isParameter?: boolean;
}

const TEXT = /string|comment|text|heredoc|regex|nowdoc|char_literal|shebang|hash_bang/;
const IMPORT = /^(import_(from_)?statement|import_declaration|use_declaration|export_specifier)$/;
const FUNCTION = /^(?!.*type)(.*function.*|method_de(finition|claration)|func_literal|lambda|closure_expression)$/;
const MEMBER_ACCESS = /^(attribute|member_expression|selector_expression|field_expression|field_access)$/;
const KEYED = /^(keyword_argument|pair|jsx_attribute|field_initializer)$/;
const DIRECTIVE = /(\s(v-|[:@#])[^\s=<>]*=("[^"]*|'[^']*)|<\/?|\b(use|transition|in|out|animate|bind|class):)$/;
const NAME_PART = /[\p{ID_Continue}$]/u;

/** The offsets at which the word stands whole. Svelte reads the store `a` as `$a`, so a `$` may come first. */
export function wordOffsets(text: string, word: string): number[] {
  const offsets = [];
  for (let at = text.indexOf(word); word && at !== -1; at = text.indexOf(word, at + word.length)) {
    const before = text[at - 1] === "$" ? text[at - 2] : text[at - 1];
    if (!NAME_PART.test(before ?? "") && !NAME_PART.test(text[at + word.length] ?? "")) offsets.push(at);
  }
  return offsets;
}

/** Every mention of the word, in order. */
export function mentionsIn(path: string, text: string, word: string): Mention[] {
  const language = languageOf(path, text);
  const offsets = wordOffsets(text, word);
  if (!language || !offsets.length) return offsets.map((offset) => ({ offset, role: guessedRole(path, text, offset) }));
  const scripts = isComponent(path) ? scriptsOf(text) : [{ start: 0, end: text.length }];
  const holds = { regex: word.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&") };
  // The innermost nodes that hold the word. A string's own text may lie beside its children, and is then in none.
  const nodes = parse(language, codeOf(path, text)).findAll({ rule: { ...holds, not: { has: holds } } })
    .map((node) => ({ node, range: node.range() }));
  let next = 0;
  return offsets.map((offset): Mention => {
    if (!scripts.some(({ start, end }) => start <= offset && offset < end)) {
      return { offset, role: markupRole(text, offset) };
    }
    while (next < nodes.length && nodes[next].range.end.index <= offset) next++;
    const { node, range } = nodes[next] ?? {};
    if (!node || range.start.index > offset || TEXT.test(kindOf(node))) return { offset, role: "text" };
    if (text[offset - 1] === "$" && range.start.index < offset) {
      return { offset, role: isComponent(path) ? "markup" : "text" };
    }
    return { offset, ...describe(node) };
  });
}

function describe(node: SyntaxNode): Omit<Mention, "offset"> {
  const ancestors = node.ancestors();
  const [parent] = ancestors;
  const kinds = ancestors.map(kindOf);
  const statement = ancestors.find((it, index) => IMPORT.test(kinds[index]) || isRequire(it, node));
  if (statement) {
    const isAlias = (parent.field("alias" as never) as SyntaxNode | null)?.id() === node.id();
    const isOwn = isAlias || /^(import_clause|namespace_import|variable_declarator)$/.test(kinds[0]);
    const whole = (kindOf(statement) === "export_specifier" ? ancestors[2] : statement).text();
    const module = /["'`]([^"'`]+)["'`]\)?\s*;?$/.exec(whole)?.[1] ?? /^from\s+([\w.]+)/.exec(whole)?.[1] ??
      (kindOf(statement) === "import_statement" ? /^[\w.]+/.exec(parent.text())?.[0] : undefined);
    return { role: isOwn ? "binding" : "import", module };
  }
  if (/^shorthand_/.test(kindOf(node)) || /^shorthand_/.test(kinds[0] ?? "")) return { role: "shorthand" };
  const first = parent?.namedChildren()[0];
  const isFirst = first?.id() === node.id();
  if (MEMBER_ACCESS.test(kinds[0] ?? "") && first && !isFirst) {
    return { role: "member", owner: { offset: first.range().start.index, text: first.text().slice(0, 200) } };
  }
  // The key of a Python dictionary is an expression.
  if (KEYED.test(kinds[0] ?? "") && isFirst && kinds[1] !== "dictionary") {
    const callee = kinds[0] === "keyword_argument" ? ancestors[2]?.namedChildren()[0] : undefined;
    return {
      role: "key",
      owner: callee && { offset: callee.range().end.index - 1, text: callee.text().slice(0, 200) },
    };
  }
  // A function's own name lies inside its node, and a class inside a function has members.
  const scopes = FUNCTION.test(kinds[0] ?? "") || kinds[0] === "function_declarator" ? [] : kinds;
  const nearest = scopes.find((kind) => FUNCTION.test(kind) || /^class_(definition|body)$/.test(kind));
  return {
    role: "name",
    inFunction: kindOf(node) === "identifier" && FUNCTION.test(nearest ?? ""),
    isParameter: kinds.slice(0, 2).some((kind) => kind.includes("parameter")),
  };
}

/** Whether the name is declared by something like `const { a } = require("b")`. */
function isRequire(declarator: SyntaxNode, name: SyntaxNode): boolean {
  const value = kindOf(declarator) === "variable_declarator" && declarator.field("value" as never) as SyntaxNode | null;
  return !!value && name.range().end.index < value.range().start.index &&
    /^(await import|require)\(/.test(value.text());
}

/** What the imports of a script name, and where: inside the quotes. */
export function specifiersIn(path: string, text: string): { offset: number; specifier: string }[] {
  const language = languageOf(path, text);
  if (!language) return [];
  const call = { kind: "call_expression", has: { field: "function", regex: "^(import|require)$" } };
  const holders = [{ kind: "import_statement" }, { kind: "export_statement" }].map((it) => ({
    inside: { ...it, field: "source" },
  }));
  const others = [{ inside: { kind: "arguments", inside: call } }];
  if (language !== "javascript") holders.push({ inside: { kind: "import_require_clause", field: "source" } });
  return parse(language, codeOf(path, text)).findAll({ rule: { kind: "string", any: [...holders, ...others] } })
    .map((node) => ({ offset: node.range().start.index + 1, specifier: node.text().slice(1, -1) }));
}

/** With no grammar, only what is plainly a comment or a string is taken for text. A notebook's code is all strings. */
function guessedRole(path: string, text: string, offset: number): Role {
  const line = text.slice(Math.max(0, offset - 500), offset).split("\n").at(-1)!;
  const isComment = /(^|\s)(\/\/[/!]?|--|#)\s|^\s*(\/\*|\* )/.test(line);
  const parts = line.split('"');
  const isString = parts.length % 2 === 0 && !/[{$]/.test(parts.at(-1)!);
  return (isComment || isString) && !path.endsWith(".ipynb") ? "text" : "name";
}

/** Templates have no grammar here. What lies in braces, in a directive or in a tag's name is taken for code. */
function markupRole(text: string, offset: number): Role {
  const isInside = (opening: string, closing: string): boolean =>
    text.lastIndexOf(opening, offset) > text.lastIndexOf(closing, offset);
  if (isInside("<!--", "-->")) return "text";
  const before = text.slice(Math.max(0, offset - 2000), offset);
  if (isInside("<style", "</style")) return /v-bind\([^)]*$/.test(before) ? "markup" : "text";
  let depth = 0;
  for (const [brace] of before.split("</script").at(-1)!.matchAll(/[{}]/g)) {
    depth = Math.max(0, depth + (brace === "{" ? 1 : -1));
  }
  return depth > 0 || DIRECTIVE.test(before) ? "markup" : "text";
}
