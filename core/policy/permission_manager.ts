import ignore, { type Ignore } from "ignore";
import { DEFAULT_DENY_PATTERNS } from "../config/settings.ts";
import { isWithin, realEntryPath, realPath, relativeWithin, statIfPresent } from "../host/paths.ts";
import { ToolError } from "../tool/error.ts";

export interface PermissionOptions {
  /** Folders or files that may be read and written. The base by default. */
  allowedPaths?: readonly string[];
  /** gitignore syntax, matched below each allowed path. */
  denyPatterns?: readonly string[];
  /** Folders that may only be read. */
  readablePaths?: readonly string[];
  /** What relative paths start from. The current folder by default. */
  base?: string;
}

export type PathUse = "read" | "write";

/** Decides which paths may be touched, by real path and whole segments. */
export class PermissionManager {
  readonly base: string;
  readonly #allowed: string[] = [];
  readonly #readable: readonly string[];
  readonly #patterns: string[];
  #matcher?: Ignore;

  constructor(options: PermissionOptions = {}) {
    this.base = realPath(options.base ?? ".", Deno.cwd());
    this.#patterns = [...options.denyPatterns ?? DEFAULT_DENY_PATTERNS];
    this.#readable = options.readablePaths ?? [];
    for (const path of options.allowedPaths ?? [this.base]) this.addAllowedPath(path);
  }

  /** Real paths. */
  get allowedPaths(): readonly string[] {
    return this.#allowed;
  }

  get denyPatterns(): readonly string[] {
    return this.#patterns;
  }

  addAllowedPath(path: string): void {
    this.#allowed.push(realPath(path, this.base));
  }

  addDenyPattern(pattern: string): void {
    this.#patterns.push(pattern);
    this.#matcher = undefined;
  }

  /** A path that cannot even be resolved is not allowed. */
  isPathAllowed(path: string, use: PathUse = "read"): boolean {
    try {
      this.resolve(path, use);
      return true;
    } catch {
      return false;
    }
  }

  /** The real path that the name leads to, or an error. Both the name and its target must pass. */
  resolve(path: string, use: PathUse = "read"): string {
    const real = realPath(path, this.base);
    this.#check(path, real, use);
    const entry = realEntryPath(path, this.base);
    if (entry !== real && this.isDenied(entry)) throw denied(path);
    return real;
  }

  /** Like `resolve`, but a final symlink stands for itself, as it does when it is moved or removed. */
  resolveEntry(path: string, use: PathUse = "read"): string {
    const entry = realEntryPath(path, this.base);
    this.#check(path, entry, use);
    return entry;
  }

  /** Whether a deny pattern covers a real path. Saying whether it is a folder saves a look at the disk. */
  isDenied(real: string, isDirectory?: boolean): boolean {
    // A pattern is read from each enclosing root, so allowing a folder inside `.git` does not open it.
    const names = this.#allowed.filter((root) => root !== real && isWithin(root, real))
      .map((root) => relativeWithin(root, real));
    this.#matcher ??= ignore({ ignorecase: Deno.build.os === "darwin", allowRelativePaths: true }).add(this.#patterns);
    const matcher = this.#matcher;
    return names.some((name) =>
      matcher.ignores(name) || (isDirectory !== false && matcher.ignores(`${name}/`) && (isDirectory ?? isFolder(real)))
    );
  }

  #check(given: string, real: string, use: PathUse): void {
    const allowed = this.#allowed.some((root) => isWithin(root, real));
    if (allowed && !this.isDenied(real)) return;
    if (use === "read" && this.#readable.some((root) => isWithin(realPath(root, this.base), real))) return;
    throw allowed ? denied(given) : outside(given, real, this.#allowed);
  }
}

function isFolder(real: string): boolean {
  return statIfPresent(real)?.isDirectory ?? false;
}

function denied(path: string): ToolError {
  return new ToolError("permission_denied", `${path} is denied by a pattern. The user can change deny_patterns.`);
}

function outside(given: string, real: string, roots: readonly string[]): ToolError {
  const message = roots.length === 0
    ? "There is no workspace, since hanzo started in /. Start it with --workspace DIR."
    : `${given === real ? given : `${given} (really ${real})`} is outside the allowed folders: ${roots.join(", ")}. ` +
      "The user can add it with --allow PATH or allowed_paths.";
  return new ToolError(roots.length ? "path_outside_workspace" : "permission_denied", message);
}
