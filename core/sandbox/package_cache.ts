import { type Environment, variable } from "../os/environment.ts";
import { isWithin, lstatIfPresent, realPath, statIfPresent } from "../os/paths.ts";
import { StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import type { Plan } from "./plan.ts";

/** What tools compute, and cannot run without a place for. */
const SCRATCH = { GOCACHE: "go-build", UV_CACHE_DIR: "uv", UV_TOOL_DIR: "uv-tools", npm_config_cache: "npm" };
/** What they download. With the network off, the user's own caches serve better, though read-only. */
const DOWNLOADS = {
  BUN_INSTALL_CACHE_DIR: "bun",
  CARGO_HOME: "cargo",
  COMPOSER_CACHE_DIR: "composer",
  DENO_DIR: "deno",
  GOMODCACHE: "go/pkg/mod",
  GOPATH: "go",
  PIP_CACHE_DIR: "pip",
  YARN_CACHE_FOLDER: "yarn",
  YARN_GLOBAL_FOLDER: "yarn-berry",
};

/** One a workspace, so that a confined command can poison neither the user's caches nor another project's. */
export function packageCache({ home, workspace, worktree, settings }: Scope): string | undefined {
  if (settings.sandbox_policy.mode === "read-only") return undefined;
  const all = new StateFolder(home).folder("package-cache").orSpare();
  return all && realPath(all.forWorkspace(worktree?.of ?? workspace).path, "/");
}

/** Points package managers at the cache, except those that already have a folder that they can write. */
export function packageCacheVariables(plan: Plan, env: Environment): Environment {
  const cache = plan.packageCache;
  if (!cache) return {};
  if (!lstatIfPresent(cache)) create(cache, env);
  const usable = (path?: string): boolean =>
    !!path && (!path.startsWith("/") || plan.writable.some((root) => isWithin(root, path)));
  const wanted = Object.entries({ ...SCRATCH, ...plan.network || plan.proxy ? DOWNLOADS : {} });
  return Object.fromEntries(
    wanted.filter(([name]) => !usable(env[name])).map(([name, it]) => [name, `${cache}/${it}`]),
  );
}

function create(cache: string, env: Environment): void {
  const cargo = new StateFolder(`${cache}/cargo`).create();
  // Cargo keeps its settings, such as a mirror, in the same folder as its downloads.
  const settings = `${variable("CARGO_HOME") ?? `${env.HOME}/.cargo`}/config.toml`;
  try {
    if (statIfPresent(settings)) Deno.symlinkSync(settings, cargo.pathOf("config.toml"));
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists || error instanceof Deno.errors.PermissionDenied)) throw error;
  }
}
