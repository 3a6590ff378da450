import { ToolError, toToolError } from "../../core/base/error.ts";
import type { Outcome } from "../../core/base/result.ts";
import { sleep } from "../../core/base/sleep.ts";
import { callOver, type Channel, type RemoteCall, type Reply, type Request } from "../../core/call/channel.ts";
import type { Config } from "../../core/config/settings.ts";
import { Child, spawn } from "../../core/os/child.ts";
import { holds } from "../../core/os/deno_permissions.ts";
import { realPath, statIfPresent } from "../../core/os/paths.ts";
import { entryCommand } from "../../core/os/self.ts";
import { fingerprint, keeperFolder, keeperPath } from "../../core/os/state.ts";
import type { Scope } from "../../core/policy/scope.ts";
import type { Caller } from "../../core/protocol/caller.ts";
import { channelOn, workspacePrefix } from "./socket.ts";

export interface KeeperSetup {
  socket: string;
  /** The keeper starts in another folder, where a relative HANZO_HOME would name another home. */
  home: string;
  /** Left out when hanzo merely started in `/`. */
  workspace?: string;
  config: Config;
  configFile?: string;
}

const START_SECONDS = 30;

/** Runs one call in the keeper of this workspace and policy, starting it if need be. */
export async function callKeeper(call: RemoteCall, caller: Caller): Promise<Outcome> {
  const { scope } = call;
  const socket = socketOf(scope);
  const configFile = scope.configFile && realPath(scope.configFile, Deno.cwd());
  const setup: KeeperSetup = {
    socket,
    home: scope.home,
    workspace: scope.hasWorkspace ? scope.workspace : undefined,
    config: scope.config,
    configFile,
  };
  caller.waiting?.();
  let starting: Promise<void> | undefined;
  let problem: unknown;
  for (const end = Date.now() + START_SECONDS * 1000; Date.now() < end; await sleep(10, caller.signal)) {
    using channel = await connect(socket);
    const outcome = channel && await exchange(channel, call, caller);
    if (outcome) return outcome;
    if (problem) throw problem;
    // One that finds another keeper there exits, and that other may be on its way out. So start again as needed.
    starting ??= start(setup, scope).then(() => void (starting = undefined), (error) => void (problem = error));
  }
  throw new ToolError("unavailable", `The keeper process did not start in ${START_SECONDS}s. Try again.`);
}

/** Like `callKeeper`, but gives `undefined` when there is none. */
export async function callRunningKeeper(call: RemoteCall, caller: Caller): Promise<Outcome | undefined> {
  const { scope } = call;
  if (!holds("net") || !statIfPresent(keeperPath(scope.home))) return undefined;
  using channel = await connect(socketOf(scope));
  if (channel) caller.waiting?.();
  return channel && await exchange(channel, call, caller);
}

/** Ends the keepers of a workspace, and returns their process ids once they have cleaned up. */
export async function stopKeepers({ home, workspace }: Scope): Promise<number[]> {
  const folder = keeperFolder(home);
  const pids: number[] = [];
  for (const name of folder.list().filter((it) => it.startsWith(workspacePrefix(workspace)) && !it.includes("."))) {
    using channel = await connect(folder.pathOf(name));
    await channel?.send({ type: "stop" });
    for await (const reply of channel?.messages() ?? []) if (reply.type === "accepted") pids.push(reply.pid);
  }
  return pids;
}

function socketOf({ home, workspace, config }: Scope): string {
  const command = entryCommand("cli/keeper/keeper.entry.ts");
  // The command names the build, so a new hanzo never talks to an old keeper.
  const identity = JSON.stringify([config, command.program, command.args, Deno.statSync(command.program).mtime]);
  return keeperFolder(home).pathOf(workspacePrefix(workspace) + fingerprint(identity));
}

async function connect(path: string): Promise<Channel<Reply, Request> & Disposable | undefined> {
  try {
    return channelOn(await Deno.connect({ transport: "unix", path }));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.ConnectionRefused) return undefined;
    throw error;
  }
}

/** Resolves when the new process exits, which a keeper that is in use does not. */
async function start(setup: KeeperSetup, { workspace }: Scope): Promise<void> {
  const { program, args, env } = entryCommand("cli/keeper/keeper.entry.ts");
  const child = new Child(
    spawn({ program, args, env, cwd: workspace, stdin: "piped", stdout: "null", stderr: "null" }),
  );
  const writer = child.stdin.getWriter();
  await writer.write(new TextEncoder().encode(JSON.stringify(setup)));
  await writer.close();
  const exitCode = await child.exitCode;
  if (exitCode) throw new ToolError("unavailable", `The keeper process exited with ${exitCode}. See hanzo's log.`);
}

async function exchange(
  channel: Channel<Reply, Request>,
  call: RemoteCall,
  caller: Caller,
): Promise<Outcome | undefined> {
  const outcome = await callOver(channel, call, { ...caller, stdin: undefined });
  if (!outcome || outcome.ok || !caller.signal?.aborted) return outcome;
  return { ...outcome, exitCode: toToolError(caller.signal.reason).exitCode };
}
