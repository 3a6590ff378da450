import { ifPresent, realPath, statIfPresent } from "../os/paths.ts";
import type { PluginPlace } from "../tool/tool_set.ts";

export interface PluginFolder {
  name: string;
  path: string;
}

/** The entries of FOLDER/plugins that are meant as plugins, by name. Nothing is run. */
export function pluginsIn(folder: string): PluginFolder[] {
  const names = ifPresent(() => [...Deno.readDirSync(`${folder}/plugins`)].map(({ name }) => name)) ?? [];
  return names.sort().map((name) => ({ name, path: `${folder}/plugins/${name}` }))
    .filter(({ name, path }) => !name.startsWith(".") && (/\.[jt]s$/.test(name) || !statIfPresent(path)?.isFile));
}

export function findPlugins({ home, workspace }: PluginPlace): { user: PluginFolder[]; workspace: PluginFolder[] } {
  const own = `${workspace}/.hanzo`;
  return { user: pluginsIn(home), workspace: realPath(own, "/") === realPath(home, "/") ? [] : pluginsIn(own) };
}
