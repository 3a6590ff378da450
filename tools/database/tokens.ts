// Just enough of each dialect to tell SQL's own words from its texts, quoted names and comments.
import type { Engine } from "./target.ts";

const WORD = String.raw`[\w\x80-\uffff][\w$\x80-\uffff]*`;
const NAME = String.raw`[A-Za-z_\x80-\uffff][\w\x80-\uffff]*`;
const BLOCK_COMMENT = String.raw`/\*[^]*?(?:\*/|$)`;
const quoted = (mark: string): string => `${mark}[^${mark}]*${mark}`;
const escaped = (mark: string): string => String.raw`${mark}[^${mark}\\]*(?:(?:\\[^]|${mark}{2})[^${mark}\\]*)*${mark}`;

function tokenPattern(opaque: string[], placeholder: string): RegExp {
  return new RegExp(`${[...opaque, WORD].join("|")}|(?<placeholder>${placeholder})|[()]`, "g");
}

const TOKEN: Record<Engine, RegExp> = {
  sqlite: tokenPattern(
    [quoted("'"), quoted('"'), quoted("`"), String.raw`\[[^\]]*\]`, "--[^\n]*", BLOCK_COMMENT],
    String.raw`\?\d*|[:@$][\w$\x80-\uffff]+`,
  ),
  // A colon also starts a cast, and parts the bounds of a slice.
  postgres: tokenPattern(
    [
      `[eE]${escaped("'")}`,
      quoted("'"),
      quoted('"'),
      String.raw`(?<tag>\$(?:${NAME})?\$)[^]*?(?:\k<tag>|$)`,
      "--[^\n]*",
      BLOCK_COMMENT,
      "::",
    ],
    String.raw`\$\d+|(?<![\w\])]):${NAME}`,
  ),
  mysql: tokenPattern(
    [escaped("'"), escaped('"'), quoted("`"), String.raw`(?:--\s|#)[^\n]*`, BLOCK_COMMENT],
    String.raw`\?|(?<!\w):${NAME}`,
  ),
};

/** Texts, quoted names, comments, words, placeholders and parentheses, in order. */
export function tokensOf(sql: string, engine: Engine): IteratorObject<RegExpExecArray> {
  return sql.matchAll(TOKEN[engine]);
}

export function placeholdersOf(sql: string, engine: Engine): RegExpExecArray[] {
  return tokensOf(sql, engine).filter(({ groups }) => groups!.placeholder).toArray();
}
