import { allowsNetwork } from "../core/config/settings.ts";
import { PERMISSION_KINDS, type PermissionKind } from "../core/host/deno_permissions.ts";
import type { Scope } from "../core/policy/scope.ts";
import type { ToolSet } from "../core/registry/tool_set.ts";
import type { ToolPackage } from "../core/tool/package.ts";
import { PACKAGES } from "./catalog.ts";

/** A kind ending in `?` is needed only where the policy allows it: writing the user's files, or the open network. */
type Need = PermissionKind | "write?" | "net?";

/** Starting a program takes `write` too, to unpack it or to probe the sandbox. */
const PROGRAMS: Need[] = ["run", "write"];

const PLUGIN: Need[] = [...PROGRAMS, "ffi", "net?"];

/** By tool, or else by package. A built-in one that is not here keeps everything. */
const NEEDS: Record<string, Need[]> = {
  read: [],
  stat: [],
  ls: PROGRAMS,
  glob: PROGRAMS,
  search: PROGRAMS,
  fs: ["write?"],
  curl: ["net?", "write?"],
  wget: ["net?", "write?"],
  shell: [...PROGRAMS, "net?"],
  editor: [...PROGRAMS, "ffi"],
  // A long answer is saved for the `read` tool.
  llm: ["net", "write?"],
  config: ["write"],
  todo: ["write"],
  reasoning: ["write"],
  interaction: [],
  // It reaches plugins, which load on first use.
  discovery: PLUGIN,
};

/** The kinds of Deno permission that the tools which this scope may call could use under its policy. */
export function neededPermissions(tools: ToolSet, scope: Scope): Set<PermissionKind> {
  const { settings } = scope;
  const needs = new Set<Need>();
  for (const toolPackage of tools.packages) {
    if (PERMISSION_KINDS.every((kind) => needs.has(kind))) break;
    // Saved states are left out, since they can change while a server runs.
    for (const name of Object.keys(toolPackage.tools).filter((it) => !tools.whyDisabled(it, scope, {}))) {
      for (const need of needsOf(name, toolPackage)) needs.add(need);
    }
  }
  if (needs.has("write?") && settings.sandbox_policy.mode !== "read-only") needs.add("write");
  if (needs.has("net?") && allowsNetwork(settings)) needs.add("net");
  return new Set(PERMISSION_KINDS.filter((kind) => needs.has(kind)));
}

function needsOf(name: string, owner: ToolPackage): readonly Need[] {
  return PACKAGES.includes(owner) ? NEEDS[name] ?? NEEDS[owner.name] ?? PERMISSION_KINDS : PLUGIN;
}
