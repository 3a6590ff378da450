import { installedPaths } from "../os/assets.ts";
import { childOf, realEntryPath, realPath } from "../os/paths.ts";
import { executablePath } from "../os/self.ts";
import type { Scope } from "./scope.ts";

/** Real paths that a model must not change, since they decide what it may do. */
export interface GuardedPaths {
  /** hanzo's home first, and then hanzo itself. */
  state: string[];
  /** Config and plugins, which may be links that lead elsewhere. */
  settings: string[];
  /** The names that lead to them. Replacing such a link would be as good as a change. */
  names: string[];
}

export function guardedPaths(scope: Pick<Scope, "home" | "workspace" | "configFile">): GuardedPaths {
  const { home, workspace, configFile } = scope;
  const folders = [home, childOf(workspace, ".hanzo")];
  const settings = [folders[1], ...folders.flatMap((it) => [`${it}/config.json`, `${it}/plugins`]), configFile ?? []];
  const executable = executablePath();
  const real = (paths: string[]): string[] => [...new Set(paths.map((path) => realPath(path, Deno.cwd())))];
  return {
    state: real([home, ...installedPaths(), ...executable ? [executable] : []]),
    settings: real(settings.flat()),
    names: [...folders, ...configFile ? [configFile] : []].map((path) => realEntryPath(path, Deno.cwd())),
  };
}
