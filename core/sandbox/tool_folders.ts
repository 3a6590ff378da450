// Tools keep caches in the home, which a confined command cannot write. So each workspace has its own, and a command
// can spoil neither the user's caches nor another project's.
import { listed } from "../base/words.ts";
import type { Launch } from "../os/child.ts";
import { holds } from "../os/deno_permissions.ts";
import type { Environment } from "../os/environment.ts";
import { isWithin, lstatIfPresent, parentOf, realPath, statIfPresent } from "../os/paths.ts";
import { Scratch } from "../os/scratch.ts";
import { runningProgram } from "../os/self.ts";
import { StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import type { Backend } from "./backend.ts";
import type { Plan } from "./plan.ts";

/** Most tools follow XDG_CACHE_HOME. These have a variable of their own for what they cannot run without. */
const COMPUTED = {
  CCACHE_DIR: "ccache",
  CLANG_MODULE_CACHE_PATH: "clang",
  GOCACHE: "go-build",
  GRADLE_USER_HOME: "gradle",
  PDM_LOG_DIR: "pdm-log",
  PIPX_BIN_DIR: "bin",
  PIPX_HOME: "pipx",
  PIPX_MAN_DIR: "man",
  UV_CACHE_DIR: "uv",
  UV_TOOL_BIN_DIR: "bin",
  UV_TOOL_DIR: "uv-tools",
  npm_config_cache: "npm",
};
/** And for what they download. With the network off, the user's own caches serve better, though read-only. */
const DOWNLOADED = {
  BUN_INSTALL_CACHE_DIR: "bun",
  CARGO_HOME: "cargo",
  COMPOSER_CACHE_DIR: "composer",
  CONDA_PKGS_DIRS: "conda",
  DENO_DIR: "deno",
  GOMODCACHE: "go/pkg/mod",
  GOPATH: "go",
  HATCH_DATA_DIR: "hatch",
  MAVEN_USER_HOME: "maven-wrapper",
  PIP_CACHE_DIR: "pip",
  YARN_CACHE_FOLDER: "yarn",
  YARN_GLOBAL_FOLDER: "yarn-berry",
};
/** Under `read-only`. The linters would write their caches into the project, and so would pytest outside of tox. */
const TEMPORARY = { TMPDIR: ".", TMPPREFIX: "zsh", MYPY_CACHE_DIR: "mypy", RUFF_CACHE_DIR: "ruff", TOX_ENV_DIR: "tox" };
/** Entries of the user's cache that were installed on purpose, and that no tool fetches again by itself. */
const INSTALLED = "Cypress hanzo ms-playwright torch whisper".split(" ");
/** Folders of such entries, to which a command may add its own. */
const COLLECTIONS = ["huggingface/hub", "huggingface", "pypoetry/virtualenvs"];
/** Where Go, Cargo, pipx and uv put the programs that they install. */
const PROGRAMS = ["go/bin", "cargo/bin", "bin"];
/** Those that a tool would fetch again, if it had the network. */
const FETCHED = "bazelisk composer deno node node-gyp pip pre-commit prisma selenium yarn".split(" ");

export function packageCache({ home, workspace, worktree, settings }: Scope): string | undefined {
  if (settings.sandbox_policy.mode === "read-only" || !holds("write")) return undefined;
  const all = new StateFolder(home).folder("package-cache").orSpare();
  return all && realPath(all.forWorkspace(worktree?.of ?? workspace).path, "/");
}

/** The same launch and plan, with a place for what tools write beside their work. */
export async function withToolFolders(
  launch: Launch,
  plan: Plan,
  scope: Scope,
  backend: Backend,
): Promise<[Launch, Plan]> {
  if (scope.settings.sandbox_policy.mode === "read-only") {
    return withScratch(...withEarlierDownloads(launch, plan, scope), scope, backend);
  }
  const cache = plan.packageCache;
  if (!cache) return [launch, plan];
  const isOnline = plan.network || !!plan.proxy;
  const usual = usualFolders(launch.env);
  const { CARGO_HOME, GRADLE_USER_HOME } = usual;
  const xdg = isOnline ? "xdg" : "xdg-offline";
  linkOnce(cache, [
    ...[...INSTALLED, ...isOnline ? [] : FETCHED].map((
      name,
    ): Link => [`${usual.XDG_CACHE_HOME}/${name}`, `${xdg}/${name}`]),
    ...COLLECTIONS.map((name): Link => [`${usual.XDG_CACHE_HOME}/${name}/`, `${xdg}/${name}`]),
    [`${usual.PIPX_HOME}/venvs/`, "pipx/venvs"],
    // These keep their settings, such as a mirror, in the same folder as their downloads.
    [`${CARGO_HOME}/config.toml`, "cargo/config.toml"],
    ...["gradle.properties", "init.d", "init.gradle"].map((
      name,
    ): Link => [`${GRADLE_USER_HOME}/${name}`, `gradle/${name}`]),
  ]);
  const folders = { XDG_CACHE_HOME: xdg, ...COMPUTED, ...isOnline ? DOWNLOADED : neverFilled(launch.env) };
  const env = {
    ...pointedAt(cache, folders, usual, plan),
    // zsh keeps its here-documents in /tmp whatever TMPDIR says.
    ...canWrite(plan, "/tmp") ? {} : { TMPPREFIX: `${cache}/zsh` },
    ...!isOnline && hasEntry(GRADLE_USER_HOME, "caches/modules-2") &&
      { GRADLE_RO_DEP_CACHE: `${GRADLE_USER_HOME}/caches` },
    // Its daemon would run later builds in this command's sandbox, or be out of their reach and pile up.
    ...(scope.settings.guard || !plan.network) &&
      { GRADLE_OPTS: `${launch.env.GRADLE_OPTS ?? ""} -Dorg.gradle.daemon=false`.trim() },
  };
  // hanzo's own children keep the folder in which they were unpacked and compiled.
  if (launch.program === runningProgram()) return [launch, plan];
  const redirected: [Launch, Plan] = [notingInstalls({ ...launch, env: { ...launch.env, ...env } }, cache), plan];
  const concerns = (word: RegExp, ...files: string[]): boolean =>
    [launch.program, ...launch.args].some((it) => word.test(it)) ||
    files.some((name) => [...new Set([launch.cwd, scope.workspace])].some((it) => hasEntry(it, name)));
  const [isMaven, isPnpm] = [concerns(/\bmvn[wd]?\b/, "pom.xml"), concerns(/\bpnp[mx]\b/, "pnpm-lock.yaml")];
  if (!isMaven && !isPnpm) return redirected;
  const { withMavenRepository, withPnpmStore } = await import("./package_stores.ts");
  const next = isMaven ? withMavenRepository(redirected[0], plan) : redirected[0];
  return isPnpm ? withPnpmStore(next, plan, scope, backend) : [next, plan];
}

/** Where tools keep their files outside the sandbox. */
function usualFolders(env: Environment): Environment {
  const { HOME = "/", XDG_CACHE_HOME, XDG_DATA_HOME = `${HOME}/.local/share`, GOPATH = `${HOME}/go` } = env;
  const defaults = {
    CARGO_HOME: `${HOME}/.cargo`,
    GOMODCACHE: `${GOPATH.split(":")[0]}/pkg/mod`,
    GOPATH,
    GRADLE_USER_HOME: `${HOME}/.gradle`,
    HATCH_DATA_DIR: `${XDG_DATA_HOME}/hatch`,
    MAVEN_USER_HOME: `${HOME}/.m2`,
    PIPX_BIN_DIR: `${HOME}/.local/bin`,
    PIPX_HOME: `${XDG_DATA_HOME}/pipx`,
    UV_TOOL_BIN_DIR: `${HOME}/.local/bin`,
    UV_TOOL_DIR: `${XDG_DATA_HOME}/uv/tools`,
    npm_config_cache: `${HOME}/.npm`,
  };
  return { ...defaults, ...env, XDG_CACHE_HOME: XDG_CACHE_HOME || `${HOME}/.cache` };
}

/** `go install` says nothing of where a program went, and the user would look for it in their home. */
function notingInstalls(launch: Launch, cache: string): Launch {
  if (!launch.args.some((it) => /\binstall\b/.test(it))) return launch;
  const programs = (): [path: string, madeAt: number | undefined][] =>
    PROGRAMS.map((it) => `${cache}/${it}`).flatMap((folder) =>
      unlessClosed(() => new StateFolder(folder).list().map((name) => `${folder}/${name}`)) ?? []
    ).map((path) => [path, lstatIfPresent(path)?.mtime?.getTime()]);
  const before = new Map(programs());
  const ended = async (): Promise<string> => {
    const fresh = programs().filter(([path, madeAt]) => before.get(path) !== madeAt).map(([path]) => path);
    const note =
      `hanzo: the sandbox keeps the home read-only, so this was installed for the workspace alone: ${listed(fresh)}. ` +
      "Run it by that path. To install it for the user, `escalate` asks them.\n";
    return (fresh.length ? note : "") + (await launch.ended?.() ?? "");
  };
  return { ...launch, ended };
}

/** Where the user has no cache of their own, the workspace's may hold what an earlier command downloaded. */
function neverFilled(
  { HOME, CARGO_HOME = `${HOME}/.cargo`, GOPATH = `${HOME}/go`, GOMODCACHE }: Environment,
): Environment {
  return {
    ...hasEntry(CARGO_HOME, "registry") ? {} : { CARGO_HOME: DOWNLOADED.CARGO_HOME },
    ...GOMODCACHE || hasEntry(GOPATH.split(":")[0], "pkg") ? {} : { GOMODCACHE: DOWNLOADED.GOMODCACHE },
  };
}

/** Under `read-only`, Go and Cargo can still read what a command downloaded in another mode. */
function withEarlierDownloads(launch: Launch, plan: Plan, { home, workspace, worktree }: Scope): [Launch, Plan] {
  const cache = realPath(
    new StateFolder(home).folder("package-cache").forWorkspace(worktree?.of ?? workspace).path,
    "/",
  );
  const filled = Object.entries(neverFilled(launch.env)).filter(([, folder]) => hasEntry(cache, folder));
  if (!filled.length) return [launch, plan];
  const env = { ...launch.env, ...Object.fromEntries(filled.map(([name, folder]) => [name, `${cache}/${folder}`])) };
  return [{ ...launch, env }, { ...plan, readable: [...plan.readable, cache] }];
}

/** Under `read-only`, shells and compilers still need temporary files. These go when the command ends. */
function withScratch(launch: Launch, plan: Plan, { home }: Scope, backend: Backend): [Launch, Plan] {
  const into = (folder: string): Environment => ({
    ...launch.env,
    ...pointedAt(folder, { ...COMPUTED, ...TEMPORARY }, launch.env, plan),
  });
  // bubblewrap gives each command a /dev of its own, in memory.
  if (backend.mounts) return [{ ...launch, env: into("/dev/shm") }, plan];
  const parent = holds("write") && new StateFolder(home).folder("scratch").orSpare();
  if (!parent) return [launch, plan];
  const scratch = new Scratch(parent);
  const folder = realPath(scratch.folder.path, "/");
  const ended: Launch["ended"] = () => {
    try {
      scratch.remove();
    } catch (error) {
      if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
    }
    return launch.ended?.();
  };
  return [{ ...launch, env: into(folder), ended }, { ...plan, writable: [...plan.writable, folder] }];
}

/** Points each variable into the folder, unless it already names one that can be written. */
function pointedAt(folder: string, names: Record<string, string>, env: Environment, plan: Plan): Environment {
  const moved = Object.entries(names).filter(([name]) => !env[name] || !canWrite(plan, env[name]));
  return Object.fromEntries(moved.map(([name, it]) => [name, it === "." ? folder : `${folder}/${it}`]));
}

export function canWrite({ writable }: Plan, path: string): boolean {
  return !path.startsWith("/") || writable.some((root) => isWithin(root, path));
}

function hasEntry(folder: string, name: string): boolean {
  return !!unlessClosed(() => lstatIfPresent(`${folder}/${name}`));
}

/** A target that ends in a slash stands for each of its entries. */
type Link = [target: string, name: string];
const linked = new Set<string>();

/** Makes the cache, with links to those of the user's files that exist. */
function linkOnce(cache: string, links: Link[]): void {
  const key = JSON.stringify([cache, links]);
  if (linked.has(key) && lstatIfPresent(cache)) return;
  linked.add(key);
  new StateFolder(cache).create();
  for (const [target, name] of links) {
    unlessClosed(() =>
      statIfPresent(target) && (target.endsWith("/") ? linkEntries : link)(target, `${cache}/${name}`)
    );
  }
}

function link(target: string, path: string): void {
  // A command may have put a link on the way, to lead hanzo elsewhere.
  if (lstatIfPresent(path) || realPath(path, "/") !== path) return;
  new StateFolder(parentOf(path)).create();
  Deno.symlinkSync(target, path);
}

function linkEntries(folder: string, path: string): void {
  if (realPath(path, "/") !== path) return;
  // Names with a dot in front are the tools' locks.
  const names = new StateFolder(folder).list().filter((name) => !name.startsWith("."));
  const own = new StateFolder(path).create();
  for (const name of own.list()) if (!statIfPresent(own.pathOf(name))) Deno.removeSync(own.pathOf(name));
  for (const name of names) link(folder + name, `${path}/${name}`);
}

/** What a command or the user has closed off is done without. */
export function unlessClosed<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) throw error;
  }
}
