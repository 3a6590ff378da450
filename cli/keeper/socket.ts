import { Channel } from "../../core/call/channel.ts";
import { fingerprint } from "../../core/os/state.ts";
import { readChunks } from "../../core/os/stdio.ts";

/** What the sockets of one workspace start with. */
export function workspacePrefix(workspace: string): string {
  return `${fingerprint(workspace)}-`;
}

export function channelOn<In, Out>(connection: Deno.Conn): Channel<In, Out> & Disposable {
  const writer = connection.writable.getWriter();
  const channel = new Channel<In, Out>(readChunks(connection), (bytes) => writer.write(bytes));
  return Object.assign(channel, { [Symbol.dispose]: () => connection[Symbol.dispose]() });
}
