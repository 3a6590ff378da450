import { ToolError } from "../base/error.ts";
import { DEFAULT_DENY_PATTERNS } from "../config/settings.ts";
import { absolutePath, isWithin, realEntryPath, realPath, relativeWithin, statIfPresent } from "../os/paths.ts";
import { DenyPatterns } from "./deny_patterns.ts";

/** What a `PermissionManager` allows. */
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

/** Real paths that stay closed even inside an allowed folder. */
export interface Guard {
  hidden: readonly string[];
  readOnly: readonly string[];
  /** Why the guard or `deny_read` keeps a real path from this use, if it does. */
  refuses?(real: string, use: PathUse): string | undefined;
}

/** Decides which paths may be touched, by real path and whole segments. */
export class PermissionManager {
  readonly base: string;
  #allowed: string[] = [];
  readonly #readable: readonly string[];
  /** An object of its own, so that a guarded view follows changes. */
  #deny: DenyPatterns;
  #guard: Guard = { hidden: [], readOnly: [] };

  constructor(options: PermissionOptions = {}) {
    this.base = realPath(options.base ?? ".", Deno.cwd());
    this.#deny = new DenyPatterns(options.denyPatterns ?? DEFAULT_DENY_PATTERNS);
    this.#readable = options.readablePaths ?? [];
    for (const path of options.allowedPaths ?? [this.base]) this.addAllowedPath(path);
  }

  /** Real paths. */
  get allowedPaths(): readonly string[] {
    return this.#allowed;
  }

  get denyPatterns(): readonly string[] {
    return this.#deny.patterns;
  }

  addAllowedPath(path: string): void {
    this.#allowed.push(realPath(path, this.base));
  }

  addDenyPattern(pattern: string): void {
    this.#deny.add(pattern);
  }

  /** A view of these permissions that also keeps to the guard. */
  guarding(guard: Guard): PermissionManager {
    const view = new PermissionManager({ base: this.base, allowedPaths: [], readablePaths: this.#readable });
    view.#allowed = this.#allowed;
    view.#deny = this.#deny;
    view.#guard = { ...this.#guard, ...guard };
    return view;
  }

  /** A view that keeps to the allowed paths and the guard, and has no deny patterns. */
  withoutDenials(): PermissionManager {
    const view = this.guarding(this.#guard);
    view.#deny = new DenyPatterns([]);
    return view;
  }

  /** Whether the guard or `deny_read` keeps commands from reading or changing a real path. */
  isProtected(real: string): boolean {
    return (this.#guard.refuses?.(real, "read") ?? this.#guard.refuses?.(real, "write")) !== undefined;
  }

  /** A view of these permissions that refuses more. */
  refusing(refuses: Guard["refuses"]): PermissionManager {
    return this.guarding({ ...this.#guard, refuses });
  }

  /** Throws if moving, removing or replacing this real path as a whole would take a guarded one with it. */
  checkWhole(real: string): void {
    const inside = this.#guard.readOnly.find((path) => isWithin(real, path));
    if (inside) throw guarded(inside);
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
    // A path that is its own real path leads through no link.
    const entry = real === absolutePath(path, this.base) ? real : realEntryPath(path, this.base);
    if (entry !== real && this.isDenied(entry)) throw denied(path);
    if (use === "write" && this.#isGuarded(this.#guard.readOnly, entry)) throw guarded(path);
    return real;
  }

  /** Like `resolve`, but a final symlink stands for itself, as it does when it is moved or removed. */
  resolveEntry(path: string, use: PathUse = "read"): string {
    const entry = realEntryPath(path, this.base);
    this.#check(path, entry, use);
    return entry;
  }

  /** Throws unless a path that is already real may be used so. It need not exist. */
  checkReal(real: string, use: PathUse): void {
    this.#check(real, real, use);
  }

  /** Whether a deny pattern covers a real path. Saying whether it is a folder saves a look at the disk. */
  isDenied(real: string, isDirectory?: boolean): boolean {
    if (this.#isGuarded(this.#guard.hidden, real) || this.#guard.refuses?.(real, "read")) return true;
    // A pattern is read from each enclosing root, so allowing a folder inside `.git` does not open it.
    return this.#allowed.some((root) => {
      if (root === real || !isWithin(root, real)) return false;
      const name = relativeWithin(root, real);
      return this.#deny.covers(name) ||
        (isDirectory !== false && this.#deny.covers(`${name}/`) && (isDirectory ?? isFolder(real)));
    });
  }

  #check(given: string, real: string, use: PathUse): void {
    const allowed = this.#allowed.some((root) => isWithin(root, real));
    if (allowed && use === "write" && this.#isGuarded(this.#guard.readOnly, real)) throw guarded(given);
    const refusal = allowed && this.#guard.refuses?.(real, use);
    if (refusal) throw new ToolError("permission_denied", `${given} ${refusal}`);
    if (allowed && !this.isDenied(real)) return;
    if (use === "read" && this.#readable.some((root) => isWithin(realPath(root, this.base), real))) return;
    if (!allowed) throw outside(given, real, this.#allowed);
    throw this.#isGuarded(this.#guard.hidden, real) ? guarded(given) : denied(given);
  }

  /** A folder that the user allowed inside a guarded one stays open. */
  #isGuarded(paths: readonly string[], real: string): boolean {
    return paths.some((path) =>
      isWithin(fold(path), fold(real)) &&
      !this.#allowed.some((root) => root !== path && isWithin(path, root) && isWithin(root, real))
    );
  }
}

/** macOS would open `.hanzo` for the name `.HANZO`. */
const fold = Deno.build.os === "darwin" ? (path: string) => path.toLowerCase() : (path: string) => path;

function isFolder(real: string): boolean {
  return statIfPresent(real)?.isDirectory ?? false;
}

function denied(path: string): ToolError {
  return new ToolError("permission_denied", `${path} is denied by a pattern. The user can change deny_patterns.`);
}

function guarded(path: string): ToolError {
  const message = `${path} is part of hanzo's own config or state, which a model cannot touch. Ask the user to do it.`;
  return new ToolError("permission_denied", message);
}

function outside(given: string, real: string, roots: readonly string[]): ToolError {
  const message = roots.length === 0
    ? "There is no workspace, since hanzo started in /. Start it with --workspace DIR."
    : `${given === real ? given : `${given} (really ${real})`} is outside the allowed folders: ${roots.join(", ")}. ` +
      "The user can add it with --allow PATH or allowed_paths.";
  return new ToolError(roots.length ? "path_outside_workspace" : "permission_denied", message);
}
