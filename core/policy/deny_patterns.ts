import ignore from "ignore";
import { guardGlobs } from "../os/backtracking.ts";

/** A list of gitignore patterns. */
export class DenyPatterns {
  readonly #patterns: string[] = [];
  /** For each denying pattern, text that any name it covers must hold. Most names hold none, and need no matcher. */
  readonly #clues: string[] = [];
  #anyClue?: RegExp;
  #matcher?: (path: string) => boolean;

  constructor(patterns: readonly string[]) {
    for (const pattern of patterns) this.add(pattern);
  }

  get patterns(): readonly string[] {
    return this.#patterns;
  }

  add(pattern: string): void {
    this.#patterns.push(pattern);
    this.#matcher = this.#anyClue = undefined;
    if (!pattern.startsWith("!")) this.#clues.push(/^[/*?]*([\w.-]*)/.exec(pattern.normalize())![1]);
  }

  /** Whether a relative path is denied. A folder's ends in a slash. */
  covers(path: string): boolean {
    // A name beyond ASCII may hold a clue in another spelling.
    this.#anyClue ??= new RegExp([...this.#clues.map((clue) => clue.replaceAll(".", "\\.")), "[^ -~]"].join("|"), "i");
    if (!this.#anyClue.test(path)) return false;
    // An accent can be spelled as one character or as two, and nobody can see which, so both sides are composed.
    this.#matcher ??= matcherOf(this.#patterns.map((it) => it.normalize()));
    return this.#matcher(path.normalize());
  }
}

function matcherOf(patterns: string[]): (path: string) => boolean {
  const rules = ignore({ ignorecase: Deno.build.os === "darwin", allowRelativePaths: true }).add(patterns);
  return guardGlobs("A pattern of the denied paths", patterns, (path) => rules.ignores(path));
}
