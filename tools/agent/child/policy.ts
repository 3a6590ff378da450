import { narrowOnly } from "../../../core/kit/config.ts";
import { childScope, PermissionManager } from "../../../core/kit/runtime.ts";
import { outputFolder } from "../../../core/kit/system.ts";
import { type Config, drivenByModel, mergeConfig, type Scope } from "../../../core/kit/tool.ts";
import type { AgentRequest } from "../backend.ts";

/** What a scope forbids, in a form that means the same on another machine. That leaves out its folders. */
export function portablePolicy({ settings, permissions }: Scope): Config {
  const { approval_policy, inherit_environment, tools, rules, guard, pass_env = [] } = settings;
  const { writable_roots: _folders, ...sandbox_policy } = settings.sandbox_policy;
  const deny_patterns = [...permissions.denyPatterns];
  const kept = { approval_policy, inherit_environment, tools, rules, pass_env, deny_patterns };
  return { ...kept, ...guard && { guard }, sandbox_policy: { ...guard && { allow_read: [] }, ...sandbox_policy } };
}

/** The scope of a child that runs here: a model drives, and what either this scope or its parent forbids is out. */
export function restrict(here: Scope, { policy = {}, callable }: AgentRequest): Scope {
  const { config: tighter } = narrowOnly(policy, childScope(here).settings);
  const config = mergeConfig(here.config, tighter);
  const permissions = narrowPermissions(here, tighter);
  return childScope(drivenByModel({ ...here, config, permissions }), { tools: callable });
}

function narrowPermissions({ permissions, config, home, workspace }: Scope, tighter: Config): PermissionManager {
  const { base, allowedPaths, denyPatterns } = permissions;
  const added = tighter.deny_patterns?.filter((it) => !denyPatterns.includes(it) && !it.startsWith("!")) ?? [];
  const losesFullAccess = config.sandbox_policy?.mode === "danger-full-access" && tighter.sandbox_policy?.mode;
  if (!added.length && !losesFullAccess) return permissions;
  return new PermissionManager({
    base,
    allowedPaths: losesFullAccess ? allowedPaths.filter((path) => path !== "/") : allowedPaths,
    denyPatterns: [...denyPatterns, ...added],
    readablePaths: [outputFolder(home, workspace).path],
  });
}
