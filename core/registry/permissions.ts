import { allowsNetwork, needsSandbox } from "../config/settings.ts";
import { PERMISSION_KINDS, type PermissionKind } from "../os/deno_permissions.ts";
import type { Scope } from "../policy/scope.ts";
import { type PermissionNeed, USUAL_PERMISSIONS } from "../tool/package.ts";
import type { ToolSet } from "../tool/tool_set.ts";

/** The kinds of Deno permission that the tools which this scope may call could use under its policy. */
export function neededPermissions(tools: ToolSet, scope: Scope): Set<PermissionKind> {
  const { settings } = scope;
  const needs = new Set<PermissionNeed>();
  for (const toolPackage of tools.packages) {
    if (PERMISSION_KINDS.every((kind) => needs.has(kind))) break;
    // Saved states are left out, since they can change while a server runs.
    for (const name of Object.keys(toolPackage.tools).filter((it) => !tools.whyDisabled(it, scope, {}))) {
      const { toolPermissions, permissions = USUAL_PERMISSIONS } = toolPackage;
      for (const need of toolPermissions?.[name] ?? permissions) needs.add(need);
    }
  }
  // The guard reads /proc and watches folders, and network_hosts runs a proxy. Deno opens /proc only to full access.
  if (needs.has("run") && needsSandbox(settings)) return new Set(PERMISSION_KINDS);
  if (needs.has("write?") && settings.sandbox_policy.mode !== "read-only") needs.add("write");
  if (needs.has("net?") && allowsNetwork(settings)) needs.add("net");
  return new Set(PERMISSION_KINDS.filter((kind) => needs.has(kind)));
}
