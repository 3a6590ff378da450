/** The whole library: core's API, and every package at once. */
import { type Enabled, hostedOn, type HostServer, registrar } from "../core/library/register.ts";
import { hanzoHome } from "../core/os/environment.ts";
import { resolveWorkspace } from "../core/os/paths.ts";
import { PLUGIN_API } from "../core/plugin_api.ts";
import type { PermissionManager } from "../core/policy/permission_manager.ts";
import { loadPlugins, skippedNote } from "../core/registry/plugins.ts";
import type { ToolPackage } from "../core/tool/package.ts";
import type { Tool } from "../core/tool/tool.ts";
import { createToolSet } from "./catalog.ts";

export * from "./core.ts";
export type { PluginApi } from "../core/plugin_api.ts";

/** Every built-in package and every plugin. A plugin that cannot be used is reported on stderr and left out. */
export async function discoverTools(options: { workspace?: string; home?: string } = {}): Promise<ToolPackage[]> {
  const tools = createToolSet();
  const place = { home: options.home ?? hanzoHome(), workspace: resolveWorkspace(options.workspace) };
  for (const report of await loadPlugins(tools, place, () => Promise.resolve(PLUGIN_API))) {
    if (report.problem) console.error(skippedNote(report));
  }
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
