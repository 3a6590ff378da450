import ignore, { type Ignore } from "ignore";
import { guardGlobs } from "./backtracking.ts";
import { childOf, ifPresent, parentOf, relativeWithin } from "./paths.ts";

/** A name that only a rule for everything matches. */
const ANY_NAME = "\u0001";

/** The rules of the .gitignore files in a folder and above it, up to the top of its repository. */
export class IgnoreRules {
  readonly inRepository: boolean;
  readonly #own?: Ignore["test"];
  readonly #above?: IgnoreRules;

  constructor(readonly folder: string, above?: IgnoreRules) {
    const isTop = ifReadable(() => Deno.lstatSync(childOf(folder, ".git"))) !== undefined;
    this.#above = isTop || folder === "/" ? undefined : above ?? new IgnoreRules(parentOf(folder));
    this.inRepository = isTop || (this.#above?.inRepository ?? false);
    this.#own = readRules(childOf(folder, ".gitignore"));
  }

  /** Whether the folders above hide this one, or all that is in it. */
  get hiddenFromAbove(): boolean {
    return this.#above?.ignores(childOf(this.folder, ANY_NAME), false) ?? false;
  }

  /** Whether its own rules hide all that is in it, as those of a virtual environment do. */
  get hidesItself(): boolean {
    return this.#own?.(ANY_NAME).ignored ?? false;
  }

  ignores(real: string, isDirectory: boolean): boolean {
    const verdict = this.#own?.(relativeWithin(this.folder, real) + (isDirectory ? "/" : ""));
    if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
    return this.#above?.ignores(real, isDirectory) ?? false;
  }
}

function readRules(path: string): Ignore["test"] | undefined {
  const rules = ifReadable(() => Deno.statSync(path).isFile && Deno.readTextFileSync(path));
  if (!rules) return undefined;
  const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(rules);
  return guardGlobs(`A line of ${path}`, rules.split(/\r?\n/), (name) => matcher.test(name));
}

/** git and ripgrep also go on without what they may not read. */
function ifReadable<T>(lookUp: () => T): T | undefined {
  try {
    return ifPresent(lookUp);
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return undefined;
    throw error;
  }
}
