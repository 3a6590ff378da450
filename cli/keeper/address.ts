import { lstatIfPresent, parentOf } from "../../core/host/paths.ts";
import { fingerprint, keeperPath, StateFolder } from "../../core/host/state.ts";
import { ToolError } from "../../core/tool/error.ts";

/** The folder of this home's keeper sockets, which only their owner can enter. */
export function keeperFolder(home: string): StateFolder {
  const path = keeperPath(home);
  if (parentOf(path) !== home) privateFolder(parentOf(path));
  return privateFolder(path);
}

/** What the sockets of one workspace start with. */
export function workspacePrefix(workspace: string): string {
  return `${fingerprint(workspace)}-`;
}

function privateFolder(path: string): StateFolder {
  const folder = new StateFolder(path).create();
  const { uid, mode, isDirectory } = lstatIfPresent(path)!;
  if (isDirectory && uid === Deno.uid() && (mode! & 0o077) === 0) return folder;
  throw new ToolError("unavailable", `${path} must be a folder that only you can open. Delete it and try again.`);
}
