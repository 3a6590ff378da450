import { anyKind, indentUnit, kindOf, type Language, Lines, parse } from "../../core/kit/syntax.ts";

const TEMPLATES = ["template_string", "string"];
const STRINGS: Record<Language, string[]> = {
  typescript: TEMPLATES,
  tsx: TEMPLATES,
  javascript: TEMPLATES,
  python: ["string"],
  go: ["raw_string_literal"],
  rust: ["string_literal", "raw_string_literal"],
  // A text block drops its own indentation.
  java: [],
  c: ["string_literal"],
  cpp: ["string_literal", "raw_string_literal"],
  bash: ["string", "raw_string", "heredoc_body", "heredoc_end"],
  csharp: ["verbatim_string_literal", "raw_string_literal", "interpolated_string_expression"],
  ruby: ["string", "heredoc_body"],
  php: ["string", "encapsed_string", "heredoc", "nowdoc"],
  kotlin: ["string_literal"],
  swift: ["multi_line_string_literal", "raw_string_literal"],
};

export function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)![0];
}

/** Changes the indentation of every line but the first. Blank lines, and those inside a string, stay as they are. */
export function reindent(code: string, language: Language, change: (indent: string) => string): string {
  if (!code.includes("\n")) return code;
  const fixed = linesInStrings(code, language);
  return code.split("\n").map((line, index) => {
    if (index === 0 || fixed.has(index) || !line.trim()) return line;
    return change(indentOf(line)) + line.slice(indentOf(line).length);
  }).join("\n");
}

/** Moves an indent from one base to another. */
export function rebase(indent: string, from: string, to: string): string {
  return to + indent.slice(from.length);
}

/** New code as it should stand at `target` in a file, without the first line's own indentation. */
export function fitted(content: string, target: string, file: string, language: Language): string {
  const code = content.replaceAll("\r\n", "\n").replace(/^\s*\n/, "").trimEnd();
  const unit = indentUnit(file);
  const base = indentOf(code) || (lostFirstIndent(code, target, unit, language) ? target : "");
  const own = indentUnit(base + code.trimStart());
  const converts = unit && own && (unit === "\t") !== (own === "\t");
  return reindent(code.trimStart(), language, (indent) => {
    // A line that stands further left than its code, such as a directive, has no place to move from.
    if (base === target && !indent.startsWith(base)) return indent;
    const moved = rebase(indent, base, "");
    return target + (converts ? moved.replaceAll(own, unit) : moved);
  });
}

/** Code copied from the middle of a line has the file's indentation on every line but its first. */
function lostFirstIndent(code: string, target: string, unit: string | undefined, language: Language): boolean {
  const [first, ...rest] = code.split("\n").filter((line) => line.trim());
  if (!rest.length || !rest.every((line) => line.startsWith(target))) return false;
  if (language !== "python") return /^([})\]]|end\b)/.test(rest.at(-1)!.slice(target.length));
  return /^[@#]/.test(first) || indentOf(rest[0]) === target + unit;
}

function linesInStrings(code: string, language: Language): Set<number> {
  const inside = new Set<number>();
  if (!STRINGS[language].length) return inside;
  // A method parses only inside a class, and anything else only outside one.
  const wrappers = (STRINGS[language] === TEMPLATES || language === "php" ? ["", "class A {"] : [""])
    .map((it) => language === "php" ? `<?php ${it}` : it);
  const lines = new Lines(code);
  for (const wrapper of wrappers) {
    for (const node of parse(language, wrapper + code).findAll(anyKind(STRINGS[language]))) {
      // A docstring is prose, and moves with its code.
      if (language === "python" && kindOf(node.parent()) === "expression_statement") continue;
      const { start, end } = node.range();
      const first = lines.lineAt(start.index - wrapper.length) +
        (language === "bash" && kindOf(node).startsWith("heredoc") ? 0 : 1);
      for (let line = first; line <= lines.lineAt(end.index - wrapper.length); line++) inside.add(line);
    }
  }
  return inside;
}
