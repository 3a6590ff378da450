import { ToolError } from "../../core/base/error.ts";
import { Channel } from "../../core/call/channel.ts";
import { lstatIfPresent, parentOf } from "../../core/os/paths.ts";
import { fingerprint, keeperPath, StateFolder } from "../../core/os/state.ts";
import { readChunks } from "../../core/os/stdio.ts";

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

export function channelOn<In, Out>(connection: Deno.Conn): Channel<In, Out> & Disposable {
  const writer = connection.writable.getWriter();
  const channel = new Channel<In, Out>(readChunks(connection), (bytes) => writer.write(bytes));
  return Object.assign(channel, { [Symbol.dispose]: () => connection[Symbol.dispose]() });
}
