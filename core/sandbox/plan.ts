import { allowsNetwork } from "../config/settings.ts";
import { type Environment, variable } from "../os/environment.ts";
import { childOf, realPath } from "../os/paths.ts";
import { sharedTemporaryFolder } from "../os/state.ts";
import { guardedPaths } from "../policy/guarded_paths.ts";
import type { Scope } from "../policy/scope.ts";
import { linkedGitFolder } from "./git_files.ts";
import { packageCache } from "./tool_folders.ts";
import { type Roots, writableRoots } from "./roots.ts";

/** What one program may do, as real paths. Where they nest, the deeper one decides. */
export interface Plan {
  writable: readonly string[];
  /** Kept read-only even below a writable folder. */
  readOnly: readonly string[];
  /** Folders of sockets that must not be reached. */
  hidden: readonly string[];
  /** Files and folders that cannot be read. */
  unreadable: readonly string[];
  /** What can be read all the same, below those. */
  readable: readonly string[];
  /** Files that are seen with another file's content, where the back end has mounts. */
  substitutes: ReadonlyMap<string, string>;
  /** Writable folders that are really other folders, where the back end has mounts. */
  standIns?: ReadonlyMap<string, string>;
  /** Where sockets that were made outside the sandbox may be connected to. */
  sockets: readonly string[];
  /** Whether it has the whole network. */
  network: boolean;
  /** Or else only a proxy at this port of the loopback, in the network namespace of the process `holder`. */
  proxy?: { port: number; holder?: number };
  unixSockets: boolean;
  sharedMemory: boolean;
  /** The one of the writable folders that is for package managers. */
  packageCache?: string;
  ignoresGit?: boolean;
  /** A folder to mount, by which the processes of this one sandbox can be found. */
  marker?: string;
}

/** What a tool may ask for beyond the policy, for a program's own plumbing. */
export interface SandboxOptions {
  /** Folders of the tool's own, or a terminal under /dev/pts, that the program may write in any mode. They must exist. */
  writable?: readonly string[];
  /** Keeps Unix sockets in those folders working when the network is off. */
  unixSockets?: boolean;
  /** It stays for hours and commits nothing, so git's index is not marked for it. */
  ignoresGit?: boolean;
}

/** Name lookups and local databases, which count as the network. */
const SERVICE_SOCKETS = ["/run/nscd", "/run/systemd/resolve", "/run/postgresql", "/run/mysqld", "/run/redis"];

interface FixedParts {
  guarded: string[];
  hidden: string[];
  cache?: string;
}

const fixedParts = new WeakMap<Scope["settings"], FixedParts>();

/** What no command can move is resolved once for a policy, since missing paths are slow to resolve. */
function fixedPartsOf(scope: Scope): FixedParts {
  if (!fixedParts.has(scope.settings)) {
    const { state, settings } = guardedPaths(scope);
    const hidden = [`${scope.home}/keeper`, sharedTemporaryFolder()].map((path) => realPath(path, "/"));
    fixedParts.set(scope.settings, { guarded: [...state, ...settings], hidden, cache: packageCache(scope) });
  }
  return fixedParts.get(scope.settings)!;
}

export function planFor(scope: Scope, options: SandboxOptions = {}, env: Environment = {}): Plan {
  const { mode, allow_git_writes } = scope.settings.sandbox_policy;
  const { guarded, hidden, cache } = fixedPartsOf(scope);
  const writes = mode !== "read-only";
  const { project: roots, temporary }: Omit<Roots, "ignored"> = writes
    ? writableRoots(scope)
    : { project: [], temporary: [] };
  const linked = roots.flatMap((root) => linkedGitFolder(root) ?? []);
  const shared = writes ? [...roots, ...temporary, ...cache ? [cache] : [], ...linked] : [];
  const own = (options.writable ?? []).map((path) => realPath(path, scope.workspace));
  const git = allow_git_writes ? [] : [...roots.map((root) => realPath(childOf(root, ".git"), "/")), ...linked];
  const online = allowsNetwork(scope.settings);
  const network = online && !scope.settings.sandbox_policy.network_hosts;
  const agent = variable("SSH_AUTH_SOCK");
  const agents = online && agent && env.SSH_AUTH_SOCK === agent ? [realPath(agent, "/")] : [];
  // An SSH agent, tmux and the desktop have their sockets in /tmp.
  const reachable = scope.settings.guard ? shared.filter((path) => !temporary.includes(path)) : shared;
  return {
    writable: [...new Set([...shared.filter((path) => !git.includes(path)), ...own])],
    readOnly: [...guarded, ...git],
    hidden,
    unreadable: [],
    readable: [],
    substitutes: new Map(),
    sockets: [...agents, ...network ? [...reachable, ...own, ...SERVICE_SOCKETS] : options.unixSockets ? own : []],
    network,
    unixSockets: options.unixSockets ?? false,
    sharedMemory: writes,
    ignoresGit: options.ignoresGit,
    packageCache: writes ? cache : undefined,
  };
}
