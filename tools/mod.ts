/** The whole library: core's API, and every package at once. */
import { hanzoHome } from "../core/host/environment.ts";
import { type Enabled, hostedOn, type HostServer, registrar } from "../core/mcp/register.ts";
import type { PermissionManager } from "../core/policy/permission_manager.ts";
import { resolveWorkspace } from "../core/policy/scope.ts";
import { loadPlugins, skippedNote } from "../core/registry/plugins.ts";
import type { ToolPackage } from "../core/tool/package.ts";
import type { Tool } from "../core/tool/tool.ts";
import { createToolSet } from "./catalog.ts";

export * from "../core/mod.ts";
export type { PluginApi } from "../core/registry/plugin_api.ts";

/** Every built-in package and every plugin. A plugin that cannot be used is reported on stderr and left out. */
export async function discoverTools(options: { workspace?: string; home?: string } = {}): Promise<ToolPackage[]> {
  const tools = createToolSet();
  const place = { home: options.home ?? hanzoHome(), workspace: resolveWorkspace(options.workspace) };
  for (const report of await loadPlugins(tools, place)) if (report.problem) console.error(skippedNote(report));
  return [...tools.packages];
}

/** Adds all that `discoverTools` finds to your server, and returns the listed tools by package. */
export async function registerAll(
  server: HostServer,
  permissionManager?: PermissionManager,
  enabled?: Enabled,
): Promise<Record<string, Tool[]>> {
  const host = hostedOn(server, permissionManager);
  const { scope } = await host.runtime();
  const registered: Record<string, Tool[]> = {};
  for (const toolPackage of await discoverTools(scope)) {
    const tools = (await registrar(toolPackage))(server, permissionManager, enabled);
    const kept = tools.filter(({ name }) => !host.tools.whyDisabled(name, scope));
    if (kept.length) registered[toolPackage.name] = kept;
  }
  await host.unlistDisabled();
  return registered;
}
