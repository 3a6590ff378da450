import { applySplices, type Language, Lines, type Span, type Splice } from "../../core/kit/syntax.ts";
import { ToolError } from "../../core/kit/tool.ts";
import { indentOf, rebase, reindent } from "./indentation.ts";
import type { Match } from "./matches.ts";
import { METAVARIABLE, type Pattern, SUPERGLOBAL } from "./pattern.ts";

/** A metavariable, or a dollar sign that a backslash makes literal. */
const PLACEHOLDER = new RegExp(`\\\\\\$|${METAVARIABLE.source}|\\$\\$\\$`, "g");

/** Throws for a name that would be written out as it stands. In Bash such a name is the shell's own variable. */
export function checkReplacement(replacement: string, { variables, language }: Pattern): void {
  for (const [written, , name] of replacement.matchAll(PLACEHOLDER)) {
    if (written === "\\$" || variables.has(name) || (language === "bash" && name)) continue;
    if (language === "php" && SUPERGLOBAL.test(written)) continue;
    throw new ToolError(
      "invalid_input",
      `The replacement uses ${written}, which the pattern does not capture. Name it there, or write \\$ for a dollar sign.`,
    );
  }
}

/** The rewrite of one file. A match that lies inside another's capture is rewritten too. */
export class Rewriter {
  readonly #lines: Lines;
  readonly #matches: Match[];
  readonly #used = new Set<Match>();

  /** The matches have the extent `described`. */
  constructor(readonly text: string, matches: Match[], readonly language: Language, readonly replacement: string) {
    this.#lines = new Lines(text);
    this.#matches = matches.map((match) => {
      // The match's own semicolon stays, unless the replacement brings one or removes the statement.
      const takesSemicolon = text[match.end] === ";" && /(^|;)$/.test(replacement.trim());
      return takesSemicolon ? { ...match, end: match.end + 1 } : match;
    }).sort((a, b) => a.start - b.start || b.end - a.end);
  }

  /** How many matches the splices replace. */
  get count(): number {
    return this.#used.size;
  }

  splices({ start, end }: Span = { start: 0, end: this.text.length }, from = 0): Splice[] {
    const splices: Splice[] = [];
    for (let index = from; index < this.#matches.length && this.#matches[index].start < end; index++) {
      const match = this.#matches[index];
      if (match.start < (splices.at(-1)?.end ?? start) || match.end > end) continue;
      this.#used.add(match);
      splices.push({ start: match.start, end: match.end, text: this.#render(match, index) });
    }
    return splices;
  }

  #render(match: Match, index: number): string {
    const { language } = this;
    const base = this.#lines.indentAt(match.start);
    const template = reindent(this.replacement.replaceAll("\r\n", "\n"), language, (indent) => base + indent);
    return template.replace(PLACEHOLDER, (written: string, _sign: string, name: string, offset: number) => {
      const capture = match.captures[name];
      if (!capture) return written === "\\$" ? "$" : written;
      const lineStart = template.lastIndexOf("\n", offset) + 1;
      const [from, to] = [this.#lines.indentAt(capture.start), lineStart ? indentOf(template.slice(lineStart)) : base];
      const code = applySplices(this.text, this.splices(capture, index + 1), capture);
      return from === to ? code : reindent(code, language, (indent) => rebase(indent, from, to));
    });
  }
}
