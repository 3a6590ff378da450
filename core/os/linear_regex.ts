import { RE2JS, RE2JSSyntaxException } from "re2js";

/** The regex in an engine that never backtracks, or `undefined` if it has a lookaround or a backreference. */
export function linearRegex(regex: RegExp): { test(text: string): boolean } | undefined {
  try {
    return RE2JS.compile(RE2JS.translateRegExp(regex));
  } catch (error) {
    if (error instanceof RE2JSSyntaxException) return undefined;
    throw error;
  }
}
