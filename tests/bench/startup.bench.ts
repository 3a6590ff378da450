import { HANZO, Project } from "../support/project.ts";
import { memoryOf, npmPeer, race, report, runOrThrow } from "./measure.ts";
import { openServer } from "./raw_client.ts";

using project = new Project({ "a.txt": "hello\n".repeat(700), "empty.js": "" });
const { HANZO_MCP_SHELL: _shell, ...env } = project.env;
const options = { cwd: project.dir, env, clearEnv: true };

const start = await race(60, {
  empty: () => runOrThrow(Deno.execPath(), ["run", "--no-config", "empty.js"], options),
  read: () => runOrThrow(HANZO, ["fs", "read", "a.txt"], options),
  help: () => runOrThrow(HANZO, ["--help"], options),
});
const against = (ms: number) => `${ms.toFixed(1)} ms against ${start.empty.toFixed(1)} ms`;
report("hanzo fs read / an empty Deno script", start.read / start.empty, "×", { atMost: 2 }, against(start.read));
report("hanzo --help / an empty Deno script", start.help / start.empty, "×", {}, against(start.help));

const reference = `${npmPeer("@modelcontextprotocol/server-filesystem", "2026.8.31")}/dist/index.js`;
const servers = { hanzo: [HANZO, "mcp"], peer: ["node", reference, project.dir] };
const open = ([program, ...args]: string[]) => openServer(program, args, project.dir, env);

async function timeToList(command: string[]) {
  const started = performance.now();
  await using server = await open(command);
  await server.request("tools/list");
  return performance.now() - started;
}

async function idleMemory(command: string[]) {
  await using server = await open(command);
  await server.request("tools/list");
  await new Promise((resolve) => setTimeout(resolve, 2000));
  return memoryOf(server.pid);
}

const list = await race(20, { hanzo: () => timeToList(servers.hanzo), peer: () => timeToList(servers.peer) });
const times = `${list.hanzo.toFixed(0)} ms against ${list.peer.toFixed(0)} ms`;
report("spawn to tools/list, faster than server-filesystem by", list.peer / list.hanzo, "×", { atLeast: 3 }, times);

const [own, peer] = [await idleMemory(servers.hanzo), await idleMemory(servers.peer)];
report(
  "idle memory / server-filesystem",
  own / peer,
  "×",
  { atMost: 0.8 },
  `${own.toFixed(0)} MB against ${peer.toFixed(0)} MB`,
);
