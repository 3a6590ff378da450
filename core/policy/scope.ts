import { type Config, needsSandbox, resolveSettings, type Settings } from "../config/settings.ts";
import { hanzoHome } from "../os/environment.ts";
import { resolveWorkspace } from "../os/paths.ts";
import { outputFolder, sharedTemporaryFolder } from "../os/state.ts";
import type { Driver, ReplyLimits } from "../protocol/caller.ts";
import { guardedPaths } from "./guarded_paths.ts";
import { PermissionManager } from "./permission_manager.ts";

/** Where a call runs and what it may do. */
export interface Scope {
  /** A real path. */
  readonly workspace: string;
  /** False when hanzo merely started in `/`, which is never a workspace unless named. */
  readonly hasWorkspace: boolean;
  /** Set in an agent's worktree, below hanzo's home. `of` is the user's workspace, whose package cache it shares. */
  readonly worktree?: { root: string; of: string };
  /** hanzo's own folder. */
  readonly home: string;
  readonly driver: Driver;
  /** As it was given, before the driver's defaults. */
  readonly config: Config;
  readonly configFile?: string;
  readonly settings: Settings;
  readonly permissions: PermissionManager;
  /** When set, the only tools that may be called. */
  readonly tools?: ReadonlySet<string>;
  /** Set when the reply goes to an MCP client. */
  readonly replyLimits?: ReplyLimits;
  /** A person let this one call's programs run outside the sandbox. */
  readonly unconfined?: boolean;
  /** The calls that a person approved along with this one. */
  readonly approved?: ReadonlySet<string>;
}

export interface ScopeOptions {
  /** The current folder by default. */
  workspace?: string;
  /** A person by default. */
  driver?: Driver;
  /** Values as in a config file. No file is read here: see `loadConfig`. */
  config?: Config;
  /** The file that `config` came from, if it is not one of the usual two. A model cannot change it. */
  configFile?: string;
  /** Replaces the one that the workspace and the config would give. */
  permissions?: PermissionManager;
  home?: string;
}

export function createScope(options: ScopeOptions): Scope {
  const { driver = "person", config = {}, configFile, home = hanzoHome() } = options;
  const workspace = resolveWorkspace(options.workspace);
  const hasWorkspace = workspace !== "/" || options.workspace !== undefined;
  const settings = resolveSettings(config, driver);
  const everywhere = config.sandbox_policy?.mode === "danger-full-access" && !needsSandbox(config);
  const permissions = options.permissions ?? new PermissionManager({
    base: workspace,
    allowedPaths: [...hasWorkspace ? [workspace] : [], ...settings.allowed_paths, ...everywhere ? ["/"] : []],
    denyPatterns: settings.deny_patterns,
    readablePaths: [outputFolder(home, workspace).path],
  });
  const scope = { workspace, hasWorkspace, home, driver, config, configFile, settings, permissions };
  return driver === "model" ? drivenByModel(scope) : scope;
}

/** The same place and config with a model's defaults, and with hanzo's own files out of the file tools' reach. */
export function drivenByModel(scope: Scope): Scope {
  const settings = resolveSettings(scope.config, "model");
  const { state, settings: files, names } = guardedPaths(scope);
  const guard = { hidden: state.slice(0, 1), readOnly: [...state, ...files, ...names, sharedTemporaryFolder()] };
  return { ...scope, driver: "model", settings, permissions: scope.permissions.guarding(guard) };
}

/** Whether programs that a call starts must run in the sandbox. */
export function isConfined({ settings, unconfined }: Scope): boolean {
  return settings.sandbox_policy.mode !== "danger-full-access" && !unconfined;
}

/** How many of these lines a page may have, with its notes, before the client would cut it. */
export function linesThatFit({ replyLimits }: Scope, wanted: number = Infinity): number {
  return Math.min(wanted, (replyLimits?.lines ?? Infinity) - 60);
}

/** Whether what commands change in the workspace is recorded for `undo`. */
export function takesCheckpoints({ settings, driver, hasWorkspace }: Scope): boolean {
  return (settings.checkpoints ?? driver === "model") && hasWorkspace && settings.sandbox_policy.mode !== "read-only";
}
