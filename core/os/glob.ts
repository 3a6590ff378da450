// @ts-types="@types/picomatch"
import picomatch from "picomatch";
import { ToolError } from "../base/error.ts";
import { guardGlobs } from "./backtracking.ts";

const MAX_PATTERN_LENGTH = 4096;

/** Tests a relative path. `*` stays within a name and takes dotfiles, and `**` crosses folders. */
export function globMatcher(pattern: string): (path: string) => boolean {
  if (pattern === "" || pattern.length > MAX_PATTERN_LENGTH) {
    throw new ToolError("invalid_glob_pattern", `A glob must have 1 to ${MAX_PATTERN_LENGTH} characters.`);
  }
  // To picomatch these are regex syntax, but `app/(shop)/c++` is a path.
  const literal = /[?*+@!]\(/.test(pattern) ? pattern : pattern.replace(/(?<!\\)[()|+"]/g, "\\$&");
  try {
    const fits = picomatch(literal, { dot: true, strictBrackets: true, posix: true, debug: true });
    const matches = guardGlobs(`The glob ${pattern}`, [literal], (path) => fits(path));
    return (path) => matches(path) || path === pattern;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const remedy = "Put a backslash before a bracket or brace that is part of a name.";
    throw new ToolError("invalid_glob_pattern", `The glob ${pattern} is not valid: ${error.message}. ${remedy}`);
  }
}

/** As in .gitignore, a pattern without a slash fits at any depth, a folder stands for its files, and `!` excludes. */
export function globFilter(patterns: readonly string[]): (...spellings: string[]) => boolean {
  const compile = (pattern: string): (path: string) => boolean => {
    const bare = pattern.replace(/\/+$/, "");
    const anchored = bare.includes("/") ? bare.replace(/^\.?\//, "") : bare && `**/${bare}`;
    const [itself, below] = [globMatcher(anchored), globMatcher(`${anchored}/**`)];
    return (path) => itself(path) || (!bare.endsWith("*") && below(path));
  };
  const wanted = patterns.filter((pattern) => !pattern.startsWith("!")).map(compile);
  const unwanted = patterns.filter((pattern) => pattern.startsWith("!")).map((pattern) => compile(pattern.slice(1)));
  return (...spellings) =>
    (wanted.length === 0 || wanted.some((it) => spellings.some(it))) && !unwanted.some((it) => spellings.some(it));
}
