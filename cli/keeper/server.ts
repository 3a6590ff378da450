import { type Reply, type Request, serveCall } from "../../core/call/channel.ts";
import type { Runtime } from "../../core/call/runtime.ts";
import { variable } from "../../core/os/environment.ts";
import { ifPresent, statIfPresent } from "../../core/os/paths.ts";
import { channelOn } from "./socket.ts";

const DEFAULT_IDLE_SECONDS = 600;
const CHECK_MS = 500;

/** Serves calls on the socket until it has been idle for long enough, or is told to stop. */
export async function serveKeeper(runtime: Runtime, socket: string): Promise<void> {
  ifPresent(() => Deno.removeSync(socket));
  const listener = Deno.listen({ transport: "unix", path: socket });
  const connections = new Set<Promise<void>>();
  let lastUsed = Date.now();
  let idleSeconds = chosenIdleSeconds();
  let stopping = false;
  const stop = (): void => {
    if (!stopping) listener.close();
    stopping = true;
  };
  const timer = setInterval(() => {
    if (runtime.busy || connections.size) lastUsed = Date.now();
    const unreachable = !statIfPresent(socket) || !statIfPresent(runtime.scope.workspace);
    if (unreachable || Date.now() - lastUsed > idleSeconds * 1000) stop();
  }, CHECK_MS);
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"] as const) Deno.addSignalListener(signal, stop);

  async function serve(connection: Deno.Conn): Promise<void> {
    const channel = channelOn<Request, Reply>(connection);
    const ending = await serveCall(channel, ({ tool, input, scope }, caller) => {
      idleSeconds = chosenIdleSeconds();
      return runtime.invoke(tool, input, caller, { scope, depth: 0 });
    });
    // The connection then stays open until this process exits, which tells the other side that all is cleaned up.
    if (ending === "stop") stop();
    else channel[Symbol.dispose]();
  }

  for await (const connection of listener) {
    const served = serve(connection).finally(() => {
      connections.delete(served);
      lastUsed = Date.now();
    });
    connections.add(served);
  }
  clearInterval(timer);
  await runtime.close();
}

function chosenIdleSeconds(): number {
  return Number(variable("HANZO_KEEPER_IDLE")) || DEFAULT_IDLE_SECONDS;
}
