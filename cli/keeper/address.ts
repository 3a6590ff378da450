import { lstatIfPresent } from "../../core/host/paths.ts";
import { fingerprint, StateFolder } from "../../core/host/state.ts";
import { ToolError } from "../../core/tool/error.ts";

/** A socket's whole path may have about 100 bytes, and its name takes 38. */
const MAX_FOLDER_BYTES = 62;

/** The folder of this home's keeper sockets, which only their owner can enter. */
export function keeperFolder(home: string): StateFolder {
  const own = `${home}/keeper`;
  const fits = new TextEncoder().encode(own).length <= MAX_FOLDER_BYTES;
  if (fits) return privateFolder(own);
  return privateFolder(privateFolder(`/tmp/hanzo-${Deno.uid()}`).pathOf(`keeper-${fingerprint(home)}`));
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
