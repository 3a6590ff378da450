// The keeper: hanzo itself, holding browsers, language servers and kernels from one command to the next.
import { toToolError } from "../../core/base/error.ts";
import { Runtime } from "../../core/call/runtime.ts";
import { hanzoHome } from "../../core/os/environment.ts";
import { logCall } from "../../core/os/log.ts";
import { createToolSet } from "../../tools/catalog.ts";
import { addPlugins } from "../plugins.ts";
import { cliInput } from "../typed_input.ts";
import type { KeeperSetup } from "./client.ts";
import { serveKeeper } from "./server.ts";

let home = hanzoHome();

function logProblem(thrown: unknown): void {
  logCall(home, { tool: "keeper", error: toToolError(thrown) });
}

async function main(): Promise<void> {
  const { socket, ...options }: KeeperSetup = JSON.parse(await cliInput.readText("-"));
  home = options.home;
  using lock = Deno.openSync(`${socket}.lock`, { write: true, create: true, mode: 0o600 });
  if (!lock.tryLockSync(true)) return;
  await serveKeeper(new Runtime({ tools: createToolSet(addPlugins), ...options }), socket);
}

// One tool's stray failure must not end the others' work.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  logProblem(event.reason);
});

main().then(() => Deno.exit(0), (error) => {
  logProblem(error);
  Deno.exit(1);
});
