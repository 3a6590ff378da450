import ignore, { type Ignore } from "ignore";
import { childOf, lstatIfPresent, parentOf, relativeWithin, statIfPresent } from "./paths.ts";

/** A name that only a rule for everything matches. */
const ANY_NAME = "\u0001";

/** The rules of the .gitignore files in a folder and above it, up to the top of its repository. */
export class IgnoreRules {
  readonly inRepository: boolean;
  readonly #own?: Ignore;
  readonly #above?: IgnoreRules;

  constructor(readonly folder: string, above?: IgnoreRules) {
    const isTop = lstatIfPresent(childOf(folder, ".git")) !== undefined;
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
    return this.#own?.ignores(ANY_NAME) ?? false;
  }

  ignores(real: string, isDirectory: boolean): boolean {
    const verdict = this.#own?.test(relativeWithin(this.folder, real) + (isDirectory ? "/" : ""));
    if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
    return this.#above?.ignores(real, isDirectory) ?? false;
  }
}

function readRules(path: string): Ignore | undefined {
  try {
    if (!statIfPresent(path)?.isFile) return undefined;
    return ignore({ ignorecase: false, allowRelativePaths: true }).add(Deno.readTextFileSync(path));
  } catch (error) {
    // git and ripgrep also go on without rules that they cannot read.
    if (error instanceof Deno.errors.PermissionDenied) return undefined;
    throw error;
  }
}
