// One network namespace for all the commands of a run, so that each can reach the servers that another started.
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { ToolError } from "../base/error.ts";
import { spawn } from "../os/child.ts";
import { entryCommand } from "../os/self.ts";
import { keeperFolder, type StateFolder } from "../os/state.ts";
import type { Backend } from "./backend.ts";
import type { ProxyServer } from "./proxy_server.ts";

export class Namespace {
  ended = false;

  /** `pid` is that of the process which holds it. */
  private constructor(readonly pid: number, readonly folder: StateFolder, readonly bridge: Deno.ChildProcess) {
    bridge.status.then(() => this.ended = true);
    bridge.unref();
  }

  /** Inside it the proxy is at the same port as outside. */
  static async open(backend: Backend, home: string, proxy: ProxyServer, port: number): Promise<Namespace> {
    // Commands cannot reach the sockets in the keeper's folder.
    const folder = keeperFolder(home).folder(`net.${crypto.randomUUID().slice(-12)}`).create();
    await proxy.listen(folder.pathOf("out"));
    const command = entryCommand("core/sandbox/bridge.entry.ts", [folder.path, String(port)], {});
    const { program, args, env } = command;
    const streams = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    const bridge = spawn(backend.withoutNetwork!({ program, args, env, cwd: "/", ...streams }));
    const said = bridge.stdout.getReader();
    const pid = Number(new TextDecoder().decode((await said.read()).value));
    await said.cancel();
    if (pid) {
      await bridge.stderr.cancel();
      return new Namespace(pid, folder, bridge);
    }
    const why = (await new Response(bridge.stderr).text()).trim();
    await bridge.stdin.close();
    Deno.removeSync(folder.path, { recursive: true });
    throw new ToolError("unavailable", `The network namespace for network_hosts could not be made: ${why}`);
  }

  /** A connection to a port of its loopback, if something listens there. */
  async connect(port: number): Promise<Socket | undefined> {
    const socket = connect({ path: this.folder.pathOf("in"), allowHalfOpen: true }).on("error", () => {});
    socket.write(Uint8Array.of(port >> 8, port & 255));
    await Promise.any([once(socket, "readable"), new Promise((closed) => socket.once("close", closed))]);
    if (socket.read(1)) return socket;
    socket.destroy();
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.bridge.stdin.close()]);
  }
}
