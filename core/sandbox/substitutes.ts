// Files that a command sees in the place of others.
import { realPath } from "../os/paths.ts";
import { fingerprint, StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";

/** The real path of a file of hanzo's own that has this text. */
export function storedText({ home, workspace }: Scope, text: string): string {
  const folder = new StateFolder(home).folder("sandbox").forWorkspace(workspace);
  const name = fingerprint(text);
  if (!folder.stat(name)) folder.write(name, text);
  return realPath(folder.pathOf(name), "/");
}
