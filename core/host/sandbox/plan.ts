import { allowsNetwork } from "../../config/settings.ts";
import { guardedPaths } from "../../policy/guarded_paths.ts";
import type { Scope } from "../../policy/scope.ts";
import type { Environment } from "../environment.ts";
import { childOf, realPath, statIfPresent } from "../paths.ts";
import { sharedTemporaryFolder } from "../state.ts";
import { linkedGitFolder } from "./git_folders.ts";
import { packageCache } from "./package_cache.ts";

/** What one program may do, as real paths. Where they nest, the deeper one decides. */
export interface Plan {
  writable: readonly string[];
  /** Kept read-only even below a writable folder. */
  readOnly: readonly string[];
  /** Folders of sockets that must not be reached. */
  hidden: readonly string[];
  /** Where sockets that were made outside the sandbox may be connected to. */
  sockets: readonly string[];
  network: boolean;
  unixSockets: boolean;
  sharedMemory: boolean;
}

/** What a tool may ask for beyond the policy, for a program's own plumbing. */
export interface SandboxOptions {
  /** Folders of the tool's own, or a terminal under /dev/pts, that the program may write in any mode. They must exist. */
  writable?: readonly string[];
  /** Keeps Unix sockets in those folders working when the network is off. */
  unixSockets?: boolean;
}

/** Name lookups and local databases, which count as the network. */
const SERVICE_SOCKETS = ["/run/nscd", "/run/systemd/resolve", "/run/postgresql", "/run/mysqld", "/run/redis"];

const resolved = new Map<string, string>();

/** A root is resolved once. Otherwise a command could swap it for a link, and the next one would follow that. */
function settled(path: string, base: string): string[] {
  const key = `${base}\0${path}`;
  if (!resolved.has(key)) resolved.set(key, realPath(path, base));
  const real = resolved.get(key)!;
  return statIfPresent(real) && realPath(real, "/") === real ? [real] : [];
}

/** The workspace and `writable_roots`. */
export function projectRoots({ workspace, hasWorkspace, settings }: Scope): string[] {
  return [...hasWorkspace ? [workspace] : [], ...settings.sandbox_policy.writable_roots]
    .flatMap((root) => settled(root, workspace));
}

export function temporaryRoots({ settings: { sandbox_policy: policy } }: Scope): string[] {
  const named = Deno.env.get("TMPDIR");
  return [
    ...policy.exclude_slash_tmp ? [] : ["/tmp"],
    ...policy.exclude_tmpdir_env_var || !named?.startsWith("/") ? [] : [named],
  ].flatMap((folder) => settled(folder, "/"));
}

export function planFor(scope: Scope, options: SandboxOptions = {}, env: Environment = {}): Plan {
  const { mode, allow_git_writes } = scope.settings.sandbox_policy;
  const writes = mode !== "read-only";
  const roots = writes ? projectRoots(scope) : [];
  const linked = roots.flatMap((root) => linkedGitFolder(root) ?? []);
  const shared = writes ? [...roots, ...temporaryRoots(scope), packageCache(scope), ...linked] : [];
  const own = (options.writable ?? []).map((path) => realPath(path, scope.workspace));
  const git = allow_git_writes ? [] : [...roots.map((root) => realPath(childOf(root, ".git"), "/")), ...linked];
  const network = allowsNetwork(scope.settings);
  const agent = Deno.env.get("SSH_AUTH_SOCK");
  const services = [...SERVICE_SOCKETS, ...agent && env.SSH_AUTH_SOCK === agent ? settled(agent, "/") : []];
  const { state, settings } = guardedPaths(scope);
  return {
    writable: [...new Set([...shared.filter((path) => !git.includes(path)), ...own])],
    readOnly: [...state, ...settings, ...git],
    hidden: [`${scope.home}/keeper`, sharedTemporaryFolder()].map((path) => realPath(path, "/")),
    sockets: network ? [...shared, ...own, ...services] : options.unixSockets ? own : [],
    network,
    unixSockets: options.unixSockets ?? false,
    sharedMemory: writes,
  };
}
