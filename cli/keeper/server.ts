import type { Caller } from "../../core/call/caller.ts";
import type { Runtime } from "../../core/call/runtime.ts";
import { ifPresent, statIfPresent } from "../../core/host/paths.ts";
import { ToolError } from "../../core/tool/error.ts";
import { Channel, type Reply, type Request } from "./channel.ts";

const DEFAULT_IDLE_SECONDS = 600;
const CHECK_MS = 500;
/** A `Caller`'s functions that return nothing. The others wait for the command line's answer. */
const NOTIFICATIONS = ["log", "progress", "output", "event"];

/** Serves calls on the socket until it has been idle for long enough, or is told to stop. */
export async function serveKeeper(runtime: Runtime, socket: string): Promise<void> {
  ifPresent(() => Deno.removeSync(socket));
  const listener = Deno.listen({ transport: "unix", path: socket });
  const connections = new Set<Promise<void>>();
  let lastUsed = Date.now();
  let stopping = false;
  const stop = (): void => {
    if (!stopping) listener.close();
    stopping = true;
  };
  const timer = setInterval(() => {
    if (runtime.busy || connections.size) lastUsed = Date.now();
    const idleSeconds = Number(Deno.env.get("HANZO_KEEPER_IDLE")) || DEFAULT_IDLE_SECONDS;
    const unreachable = !statIfPresent(socket) || !statIfPresent(runtime.scope.workspace);
    if (unreachable || Date.now() - lastUsed > idleSeconds * 1000) stop();
  }, CHECK_MS);
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"] as const) Deno.addSignalListener(signal, stop);

  for await (const connection of listener) {
    const served = serveConnection(runtime, new Channel(connection), stop).finally(() => {
      connections.delete(served);
      lastUsed = Date.now();
    });
    connections.add(served);
  }
  clearInterval(timer);
  await runtime.close();
}

async function serveConnection(runtime: Runtime, channel: Channel<Request, Reply>, stop: () => void): Promise<void> {
  const cancel = new AbortController();
  const questions = new Map<number, PromiseWithResolvers<unknown>>();
  let lastId = 0;
  const forward = (method: string) => (...args: unknown[]) => {
    const id = ++lastId;
    const signal = args.find((arg) => arg instanceof AbortSignal);
    channel.send({ type: "method", id, method, args, signalAt: signal ? args.indexOf(signal) : -1 });
    if (NOTIFICATIONS.includes(method)) return;
    if (cancel.signal.aborted) return Promise.reject(cancel.signal.reason);
    questions.set(id, Promise.withResolvers());
    const withdraw = (): void => void channel.send({ type: "withdraw", id });
    if (signal?.aborted) withdraw();
    signal?.addEventListener("abort", withdraw);
    return questions.get(id)!.promise.finally(() => signal?.removeEventListener("abort", withdraw));
  };

  for await (const request of channel.messages()) {
    if (request.type === "cancel") cancel.abort();
    else if (request.type === "answer") {
      const question = questions.get(request.id);
      if (request.error) question?.reject(new ToolError(request.error.code, request.error.message));
      else question?.resolve(request.value);
    } else {
      await channel.send({ type: "accepted", pid: Deno.pid });
      // The connection stays open until this process exits, which tells the other side that all is cleaned up.
      if (request.type === "stop") return stop();
      adoptEnvironment(request.env);
      const methods = Object.fromEntries(request.methods.map((method) => [method, forward(method)]));
      const caller: Caller = { ...methods, flags: request.flags, signal: cancel.signal };
      runtime.invoke(request.tool, request.input, caller).then((outcome) => channel.send({ type: "outcome", outcome }));
    }
  }
  cancel.abort(new ToolError("cancelled", "The command that made this call has ended."));
  for (const question of questions.values()) question.reject(cancel.signal.reason);
  channel[Symbol.dispose]();
}

/** Each call sees its own command's keys, PATH and timeouts, and not those of the command that came first. */
function adoptEnvironment(wanted: Record<string, string>): void {
  const current = Deno.env.toObject();
  for (const name of Object.keys(current)) if (!Object.hasOwn(wanted, name)) Deno.env.delete(name);
  for (const [name, value] of Object.entries(wanted)) if (current[name] !== value) Deno.env.set(name, value);
}
