import { IgnoreRules } from "../../os/gitignore.ts";
import { childOf, isWithin, nameOf, parentOf } from "../../os/paths.ts";
import type { Entry } from "../../os/snapshot/entry.ts";
import { guardedPaths } from "../../policy/guarded_paths.ts";
import type { Scope } from "../../policy/scope.ts";
import { isDraftName } from "../files.ts";

const MB = 1024 * 1024;

export const CHECKPOINT_LIMITS = {
  fileBytes: 16 * MB,
  ignoredFileBytes: MB / 4,
  entries: 100_000,
  treeBytes: 512 * MB,
  waitMs: 2000,
};

const LARGE = "large:";

/** Stands for the hash of a file that is not kept. */
export function markOfLarge({ size, mtime }: Deno.FileInfo): string {
  return `${LARGE}${size}:${mtime?.getTime()}`;
}

export function isLarge({ kind, hash }: Entry): boolean {
  return kind === "file" && hash.startsWith(LARGE);
}

/**
 * Which paths of a workspace a checkpoint covers. It keeps the ignore rules that it first read, so that a command
 * which removes a .gitignore does not seem to have made all that it hid.
 */
export class Coverage {
  readonly #rules = new Map<string, IgnoreRules>();
  /** The rules as they are now, if they may differ. A command may write a .gitignore and then fill what it names. */
  #newRules?: Map<string, IgnoreRules>;
  readonly #guarded: Set<string>;

  constructor(readonly scope: Scope) {
    // What a model cannot change, its undo must not change either.
    this.#guarded = new Set(Object.values(guardedPaths(scope)).flat());
  }

  /** Whether a real path is looked at, given that its folder is. */
  takes(real: string, isFolder: boolean): boolean {
    const name = nameOf(real);
    if (name === ".git" || isDraftName(name) || this.#guarded.has(real)) return false;
    if (isFolder && this.ignores(real, true)) return false;
    if (isFolder && this.#newRules && this.#rulesIn(parentOf(real), this.#newRules).ignores(real, true)) return false;
    return !this.scope.permissions.isProtected(real);
  }

  /** The same for a file anywhere. */
  reaches(real: string, isFolder = false): boolean {
    const { workspace } = this.scope;
    return real === workspace ||
      (isWithin(workspace, real) && this.reaches(parentOf(real), true) && this.takes(real, isFolder));
  }

  keeps(real: string, size: number): boolean {
    const { fileBytes, ignoredFileBytes } = CHECKPOINT_LIMITS;
    return size <= ignoredFileBytes || (size <= fileBytes && !this.ignores(real));
  }

  ignores(real: string, isFolder = false): boolean {
    return this.#rulesIn(parentOf(real)).ignores(real, isFolder);
  }

  realPath(path: string): string {
    return path === "" ? this.scope.workspace : childOf(this.scope.workspace, path);
  }

  forgetRules(): void {
    this.#rules.clear();
    this.#newRules = undefined;
  }

  expectNewRules(): void {
    this.#newRules = new Map();
  }

  #rulesIn(folder: string, known = this.#rules): IgnoreRules {
    return known.getOrInsertComputed(folder, () => {
      if (folder !== this.scope.workspace) return new IgnoreRules(folder, this.#rulesIn(parentOf(folder), known));
      const rules = new IgnoreRules(folder);
      // A repository further up may ignore the whole workspace.
      return rules.hiddenFromAbove ? new IgnoreRules(folder, new IgnoreRules("/")) : rules;
    });
  }
}
