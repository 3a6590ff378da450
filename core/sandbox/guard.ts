// What `guard` and `deny_read` come to on this disk, at this moment.
import { ToolError } from "../base/error.ts";
import { SECRET_NAME } from "../base/redact.ts";
import { installedPaths } from "../os/assets.ts";
import { variable } from "../os/environment.ts";
import {
  absolutePath,
  childOf,
  ifPresent,
  isWithin,
  linksOnTheWay,
  lstatIfPresent,
  nameOf,
  parentOf,
  realEntryPath,
  realPath,
  statIfPresent,
} from "../os/paths.ts";
import { outputFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import {
  bareRepositoryAt,
  isInWorkTree,
  type Repository,
  repositoryAt,
  smallFile,
  submoduleFolders,
  workTreeOf,
} from "./git_files.ts";
import { perhapsTracked } from "./git_index.ts";
import { credentialStores, PUBLIC_SSH_FILES, reservedNames } from "./guarded_names.ts";
import { writableRoots } from "./roots.ts";
import { deniedAbove, type Finding, hardLinksTo, scanTree } from "./tree_scan.ts";

/** Real paths. Where they nest, the deeper one decides. */
export interface Hidden {
  unreadable: string[];
  readable: string[];
  /** Files that commands see with another text, where the back end can do that. */
  edited: Map<string, string>;
}

export interface Guarded extends Hidden {
  /** What later runs unconfined. A link is here along with its target. */
  protect: string[];
  /** Those that cannot be created either, each with what stands in for it: a file's text, or else a folder. */
  reserved: Map<string, string | undefined>;
  /** Those in the project, and the one around it. */
  repositories: Repository[];
}

/** bubblewrap takes 9,000 arguments, and a path needs three, as does each folder above it. */
const MAX_PATHS = 1000;
const MAX_STORE_ENTRIES = 200;
const HOLDS_SECRET = /passw|passphrase|secret|token|_auth|authIdent|api[-_]?key|\/\/[^\s/]*@/i;

export function guardOf(scope: Scope, findings: readonly Finding[] = findingsIn(scope)): Guarded {
  const hidden = hiddenPaths(scope, findings);
  const roots = findings.filter(({ kind }) => kind === "git").map(({ path }) => parentOf(path));
  if (!roots.includes(scope.workspace)) roots.push(...workTreeOf(scope.workspace));
  const repositories = roots.flatMap((root) => ifOpen(() => repositoryAt(root, isWithin(root, scope.workspace))) ?? []);
  if (!scope.settings.guard) return { ...hidden, protect: [], reserved: new Map(), repositories };
  const names = scope.hasWorkspace ? [...reservedNames()] : [];
  const reserved = new Map(names.map(([name, text]) => [childOf(scope.workspace, name), text]));
  const protect = findings.filter(({ kind }) => kind === "protected").map(({ path }) => path);
  for (const repository of [...repositories, ...bareRepositories(findings, repositories)]) {
    protect.push(...repository.protect);
    for (const [path, text] of repository.reserved) reserved.set(path, text);
  }
  const all = [...protect, ...reserved.keys()];
  const targets = all.filter((path) => ifOpen(() => lstatIfPresent(path))?.isSymlink).flatMap(resolved);
  const guarded = { ...hidden, protect: [...new Set([...all, ...targets])], reserved, repositories };
  if (guarded.protect.length + hidden.unreadable.length <= MAX_PATHS) return guarded;
  const examples = [...hidden.unreadable.slice(-1), ...protect.slice(-1)].join(" and ");
  const message = `The guard covers at most ${MAX_PATHS} files and folders, and ${scope.workspace} has more, such as ` +
    `${examples}. Name whole folders in deny_patterns, or use a smaller workspace.`;
  throw new ToolError("permission_denied", message);
}

/** Those that git tracks are fixtures of tests, and may be hundreds. */
function bareRepositories(findings: readonly Finding[], others: readonly Repository[]): Repository[] {
  const heads = findings.filter(({ kind, path }) =>
    kind === "head" && !others.some(({ own }) => own === parentOf(path))
  )
    .map(({ path }) => path);
  const tracked = new Set(others.flatMap((it) => perhapsTracked(it, heads.filter((path) => isInWorkTree(it, path)))));
  return heads.filter((path) => !tracked.has(path)).flatMap((path) =>
    ifOpen(() => bareRepositoryAt(parentOf(path))) ?? []
  );
}

/** The entries in the project that the guard covers. */
export function findingsIn(scope: Scope): Finding[] {
  const { settings, permissions, workspace } = scope;
  if (!settings.guard) return [];
  const more = settings.sandbox_policy.writable_roots.length ? writableRoots(scope).project : [];
  const { allowedPaths, denyPatterns } = permissions;
  const findings = [...new Set([...allowedPaths, ...more])].flatMap((root) => scanTree(root, denyPatterns));
  const tops = scope.hasWorkspace ? workTreeOf(workspace).filter((top) => top !== workspace) : [];
  const heads = findings.filter(({ kind }) => kind === "git").flatMap(({ path }) =>
    ifOpen(() => submoduleFolders(path)) ?? []
  )
    .map((folder): Finding => ({ path: `${folder}/HEAD`, kind: "head" }));
  return [...findings, ...heads, ...tops.flatMap((top) => deniedAround(scope, top))];
}

/** Work often starts in one package of a monorepo, whose top and other packages have secrets too. */
function deniedAround({ workspace, permissions: { denyPatterns } }: Scope, top: string): Finding[] {
  // A repository of dotfiles holds the whole home, which is too much to search.
  if (isWithin(top, realPath(variable("HOME") ?? "/", "/"))) return deniedAbove(workspace, top, denyPatterns);
  return scanTree(top, denyPatterns).filter(({ kind, path }) => kind === "denied" && !isWithin(workspace, path));
}

/** What cannot be read. */
export function hiddenPaths(scope: Scope, findings: readonly Finding[]): Hidden {
  const { settings: { guard, sandbox_policy: { deny_read = [], allow_read = [] } }, workspace } = scope;
  const real = (paths: readonly string[]): string[] =>
    paths.flatMap((path) => ifOpen(() => realPath(path, workspace)) ?? []);
  // A command could have made a link in the project, so such a one opens nothing beyond itself.
  const allowed = allow_read.flatMap((path) =>
    linksOnTheWay(path, workspace).some((link) => isWithin(workspace, link))
      ? [absolutePath(path, workspace)]
      : [realEntryPath(path, workspace), realPath(path, workspace)]
  );
  const isAllowed = (path: string): boolean => allowed.some((it) => isWithin(it, path));
  const stores = guard ? storesInHome(scope) : { unreadable: [], readable: [], edited: new Map() };
  const denied = findings.filter(({ kind, path }) => kind === "denied" && !isAllowed(path))
    .flatMap(({ path }) => deniedTarget(path, workspace));
  const asked = real(deny_read);
  const unreadable = [...[...stores.unreadable, ...denied].filter((path) => !isAllowed(path)), ...asked];
  const linked = unreadable.flatMap((path) => ifOpen(() => lstatIfPresent(path)) ?? [])
    .filter(({ isFile, nlink }) => isFile && nlink! > 1);
  return {
    unreadable: [...new Set([...unreadable, ...scope.hasWorkspace ? hardLinksTo(linked, workspace) : []])],
    readable: [...stores.readable.filter((path) => !asked.some((it) => isWithin(it, path))), ...allowed],
    edited: new Map([...stores.edited].filter(([path]) => !isAllowed(path) && !asked.some((it) => isWithin(it, path)))),
  };
}

/** What to hide for a denied name: its target, or a folder above that cannot be entered. */
function deniedTarget(path: string, workspace: string): string[] {
  const info = ifOpen(() => lstatIfPresent(path) ?? null);
  if (info === undefined) return deniedTarget(parentOf(path), workspace);
  if (!info?.isSymlink) return info ? [path] : [];
  // Projects link `.env` to its template, which stays what it is. And a link must not take the system away.
  return resolved(path).filter((target) =>
    !/\.(example|sample|template)$/.test(target) && !isWithin(target, workspace) && !/^\/(dev|proc)\//.test(target)
  );
}

/** The credential stores that exist, and hanzo's own home. */
function storesInHome(scope: Scope): Hidden {
  const own = realPath(scope.home, "/");
  const installed = installedPaths().map((path) => realPath(path, "/"));
  const hidden: Hidden = {
    unreadable: [own, ...resolved(`${own}/config.json`)],
    readable: [outputFolder(own, scope.workspace).path, ...installed, ...scope.worktree ? [scope.worktree.root] : []],
    edited: new Map(),
  };
  const home = variable("HOME");
  if (!home?.startsWith("/")) return hidden;
  const { always, mixed, npmrcs } = credentialStores(home);
  const present = existing([...always, ...mixed]);
  for (const store of present) {
    const [path] = resolved(store);
    if (!path || isWithin(path, scope.workspace)) continue;
    const text = always.includes(store) ? undefined : smallFile(path) ?? "";
    if (text !== undefined && !HOLDS_SECRET.test(text)) continue;
    hidden.unreadable.push(path);
    if (text !== undefined && npmrcs.includes(store)) hidden.edited.set(path, withoutLogins(text));
    // Managers of dotfiles fill a store with links.
    const entries = statIfPresent(path)?.isDirectory && ifOpen(() => [...Deno.readDirSync(path)]) || [];
    for (const { name, isSymlink } of entries.slice(0, MAX_STORE_ENTRIES)) {
      if (store === `${home}/.ssh` && PUBLIC_SSH_FILES.test(name)) hidden.readable.push(`${path}/${name}`);
      else if (isSymlink) {
        hidden.unreadable.push(...resolved(`${path}/${name}`).filter((it) => statIfPresent(it)?.isFile));
      }
    }
  }
  return hidden;
}

/** Those that exist. A look-up that fails is slow, and most would, so their folders are listed instead. */
function existing(paths: readonly string[]): string[] {
  const listings = new Map<string, Set<string> | undefined>();
  const home = variable("HOME")!;
  const exists = (path: string): boolean => {
    const folder = parentOf(path);
    if (path === home || !isWithin(home, path)) return !!ifOpen(() => lstatIfPresent(path));
    if (!listings.has(folder)) {
      const entries = exists(folder) ? ifOpen(() => ifPresent(() => [...Deno.readDirSync(folder)]) ?? []) : [];
      listings.set(folder, entries && new Set(entries.map(({ name }) => name)));
    }
    return listings.get(folder)?.has(nameOf(path)) ?? !!ifOpen(() => lstatIfPresent(path));
  };
  return paths.filter(exists);
}

/** An `.npmrc` also says which registry to use. */
function withoutLogins(npmrc: string): string {
  const isHarmless = (line: string): boolean =>
    /^[\w@:.-]+\s*=/.test(line) && !HOLDS_SECRET.test(line) && !SECRET_NAME.test(line) && !/^key\b/.test(line);
  return npmrc.split("\n").filter(isHarmless).map((line) => `${line}\n`).join("");
}

/** Its real path, if it leads to anything. */
function resolved(path: string): string[] {
  const real = ifOpen(() => ifPresent(() => Deno.realPathSync(path)));
  return real ? [real] : [];
}

/** `undefined` for a path that this user cannot reach, and so no command can either. */
function ifOpen<T>(lookUp: () => T): T | undefined {
  try {
    return lookUp();
  } catch (error) {
    const { PermissionDenied, FilesystemLoop } = Deno.errors;
    if (!(error instanceof PermissionDenied || error instanceof FilesystemLoop || error instanceof ToolError)) {
      throw error;
    }
  }
}
