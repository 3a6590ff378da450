import { narrowOnly } from "../../../core/kit/config.ts";
import { writableRoots } from "../../../core/kit/processes.ts";
import { childScope, PermissionManager, type ToolSet } from "../../../core/kit/runtime.ts";
import { childOf, isWithin, outputFolder, realPath } from "../../../core/kit/system.ts";
import { type Config, drivenByModel, mergeConfig, type Scope, ToolError } from "../../../core/kit/tool.ts";
import type { Assignment, Grant } from "./assignment.ts";

/** What a scope forbids, in a form that means the same on another machine. That leaves out its folders. */
export function portablePolicy({ settings, permissions }: Scope): Config {
  const { approval_policy, inherit_environment, tools, rules, guard, pass_env = [] } = settings;
  const { writable_roots: _folders, ...sandbox_policy } = settings.sandbox_policy;
  const deny_patterns = [...permissions.denyPatterns];
  const kept = { approval_policy, inherit_environment, tools, rules, pass_env, deny_patterns };
  return { ...kept, ...guard && { guard }, sandbox_policy: { ...guard && { allow_read: [] }, ...sandbox_policy } };
}

/** All that an agent with this scope may do, for the record. */
export function grantOf(scope: Scope, tools: ToolSet): Grant {
  const { workspace, settings: { sandbox_policy, rules } } = scope;
  const enabled = tools.enabled({ ...scope, tools: undefined });
  // A tool may be off by its saved state, which no config shows.
  const disabled = Object.fromEntries(tools.names.filter((it) => !enabled.includes(it)).map((it) => [it, false]));
  const real = (paths: readonly string[] = []): string[] => paths.map((path) => realPath(path, workspace));
  return {
    policy: mergeConfig(portablePolicy(scope), { tools: disabled }),
    callable: scope.tools && [...scope.tools],
    local: {
      allowedPaths: [...scope.permissions.allowedPaths],
      writableRoots: real(sandbox_policy.writable_roots),
      allowRead: real(sandbox_policy.allow_read),
      allowRules: rules?.allow ?? [],
      worktree: scope.worktree && workspace,
    },
  };
}

/**
 * The scope of a child that runs here: a model drives, and what this scope, its parent or an agent that it goes on
 * from forbids is out.
 */
export function restrict(here: Scope, { policy = {}, callable, resumes }: Assignment): Scope {
  const grants: Grant[] = [{ policy, callable }, ...resumes?.grants ?? []];
  return grants.reduce((scope, grant) => narrow(withinLocal(scope, grant), grant), here);
}

function narrow(here: Scope, { policy, callable }: Grant): Scope {
  const { settings } = childScope(here);
  const pass_env = policy.pass_env?.filter((it) => settings.pass_env?.includes(it));
  const { config: tighter } = narrowOnly({ ...policy, ...pass_env && { pass_env } }, settings);
  const config = mergeConfig(here.config, tighter);
  const { permissions, permissions: { allowedPaths, denyPatterns } } = here;
  const added = tighter.deny_patterns?.filter((it) => !denyPatterns.includes(it) && !it.startsWith("!")) ?? [];
  const losesFullAccess = here.config.sandbox_policy?.mode === "danger-full-access" && tighter.sandbox_policy?.mode;
  const allowed = losesFullAccess ? allowedPaths.filter((path) => path !== "/") : allowedPaths;
  const narrowed = added.length || losesFullAccess
    ? permissionsOf(here, allowed, [...denyPatterns, ...added])
    : permissions;
  return childScope(drivenByModel({ ...here, config, permissions: narrowed }), { tools: callable });
}

/** Takes away the folders, allow rules and exceptions that the earlier agent did not have. */
function withinLocal(here: Scope, { policy, local }: Grant): Scope {
  if (!local) return here;
  const { workspace, permissions, settings: { sandbox_policy, rules } } = here;
  if (local.worktree && local.worktree !== workspace) {
    const message = `That agent worked in ${local.worktree}, its parent's worktree. Resume its parent.`;
    throw new ToolError("agent_conflict", message);
  }
  const shared = (ours: readonly string[] = [], theirs: string[]): string[] => {
    const real = ours.map((path) => realPath(path, workspace));
    // A path keeps its spelling, since the sandbox refuses one that leads through a link that a command could make.
    const inside = ours.filter((_, index) => theirs.some((root) => isWithin(root, real[index])));
    return [
      ...new Set([...inside, ...theirs.filter((path) => real.some((root) => root !== path && isWithin(root, path)))]),
    ];
  };
  // A worker's workspace is its own, wherever the earlier agent's was.
  const allowed = shared(permissions.allowedPaths, [workspace, ...local.allowedPaths]);
  const denyPatterns = permissions.denyPatterns.filter((it) =>
    !it.startsWith("!") || (policy.deny_patterns?.includes(it) ?? true)
  );
  const earlierRules = local.allowRules.map((rule) => JSON.stringify(rule));
  const allow = rules?.allow?.filter((rule) => earlierRules.includes(JSON.stringify(rule)));
  const config = mergeConfig({ ...here.config, ...allow && { rules: { ...rules, allow } } }, {
    allowed_paths: shared(here.settings.allowed_paths, local.allowedPaths),
    deny_patterns: denyPatterns,
    sandbox_policy: {
      writable_roots: shared(sandbox_policy.writable_roots, local.writableRoots),
      allow_read: shared(sandbox_policy.allow_read, local.allowRead),
    },
  });
  return drivenByModel({ ...here, config, permissions: permissionsOf(here, allowed, denyPatterns) });
}

/** The same policy, with the worktree at `path` wherever it had the checkout at `root`. */
export function movedToWorktree(scope: Scope, root: string, path: string): Scope {
  const { settings: { guard, allowed_paths, sandbox_policy: policy }, permissions: { allowedPaths, denyPatterns } } =
    scope;
  const real = (given: string): string => realPath(given, scope.workspace);
  const inWorktree = (given: string): string[] =>
    isWithin(root, real(given)) ? [path + real(given).slice(root.length)] : [];
  // A folder that holds the whole checkout was allowed for more than that, and stays.
  const move = (given: string): string[] =>
    isWithin(root, real(given)) ? inWorktree(given) : [real(given), ...isWithin(real(given), root) ? [path] : []];
  const allowed = allowedPaths.flatMap(move);
  // Written as a real path, a root that the sandbox refuses for a planted link would pass.
  const { ignored } = writableRoots(scope);
  // The guard looks for secrets only in allowed folders, and the checkout no longer is one.
  const left = guard ? allowedPaths.filter((it) => !allowed.some((kept) => isWithin(kept, it))) : [];
  const config = mergeConfig(scope.config, {
    allowed_paths: allowed_paths.flatMap(move),
    sandbox_policy: {
      writable_roots: policy.writable_roots.filter((it) => !ignored.includes(it)).flatMap(move),
      deny_read: [...(policy.deny_read ?? []).flatMap((it) => [real(it), ...inWorktree(it)]), ...left],
      // These keep their spelling too: a link in the project opens nothing beyond itself.
      allow_read: policy.allow_read?.flatMap((it) => isWithin(root, real(it)) ? inWorktree(it) : [it]),
    },
  });
  const [workspace] = inWorktree(scope.workspace);
  // The checkout's own config stays guarded, in case a writable folder holds the checkout.
  const configFile = scope.configFile ?? childOf(scope.workspace, ".hanzo");
  const moved = {
    ...scope,
    workspace,
    config,
    configFile,
    worktree: { root: path, of: scope.worktree?.of ?? scope.workspace },
  };
  return childScope(drivenByModel({ ...moved, permissions: permissionsOf(moved, allowed, denyPatterns) }));
}

function permissionsOf(
  { home, workspace }: Scope,
  allowedPaths: readonly string[],
  denyPatterns: readonly string[],
): PermissionManager {
  const readablePaths = [outputFolder(home, workspace).path];
  return new PermissionManager({ base: workspace, allowedPaths, denyPatterns, readablePaths });
}
