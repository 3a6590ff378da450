/** An escape, a class, or a line break. */
const TOKEN = /\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\r?\n/gs;

export interface Pattern {
  flags: string[];
  multiline: boolean;
}

/** A pattern that holds a line break could never match one line, so it spans lines, and fits LF and CRLF alike. */
export function ripgrepPattern(pattern: string, literal = false, multiline = false): Pattern {
  const source = literal ? pattern.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&") : pattern;
  const regex = source.replace(TOKEN, (token) => /^(\\n|\r?\n)$/.test(token) ? "(?:\\r?\\n)" : token);
  multiline ||= regex !== source;
  // PCRE2 accepts much that is a mistake, so only look-around and back-references may fall back on it.
  const engine = !literal && /\(\?(<?[=!]|>)|\\[1-9Kk]/.test(pattern) ? "auto" : "default";
  return {
    flags: ["--crlf", `--engine=${engine}`, ...multiline ? ["--multiline"] : [], `--regexp=${regex}`],
    multiline,
  };
}
