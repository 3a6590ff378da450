// One call to a fresh server, with what it cost and how long it kept a ping waiting.
import { readFileSync } from "node:fs";
import { sleep } from "../../../core/base/sleep.ts";
import { readLines } from "../../../core/os/stdio.ts";
import { serveModels } from "../../support/models.ts";
import { HANZO, Project } from "../../support/project.ts";
import { LOOPBACK_ONLY } from "../../tools/browser/support.ts";
import { memoryOf } from "../measure.ts";

export type Call = [tool: string, input: object];

/** What a case sets its files and pages up in. */
export interface Stage {
  project: Project;
  /** Puts a page on a loopback server, and returns its address. */
  publish(path: string, body: string | Uint8Array, type?: string): string;
  /** A call that prepares for the measured one. */
  call(...call: Call): Promise<string>;
}

export type Prepare = (size: number, stage: Stage) => Call | Promise<Call>;

/** For each process. It counts what was mapped for writing, which is more than what is resident. */
export const MEMORY_CAP_MB = 4096;
const PING_EVERY_MS = 10;
const TICK_MS = 10;
const MAX_TRIAL_SECONDS = 120;

/** With `warmUp`, a call of that size loads the tool's code first. */
export async function trial(prepare: Prepare, size: number, warmUp?: number) {
  using project = new Project();
  const pages = new Map<string, () => Response>();
  await using site = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    for await (const _ of request.body ?? []);
    return pages.get(new URL(request.url).pathname)?.() ?? new Response(null, { status: 404 });
  });
  // It answers with as many words as the prompt starts with.
  await using models = serveModels(({ prompt }) => ({ text: Array(parseInt(prompt) || 1).fill("word ") }));
  project.configure({ llm: models.llm, browser: { executable_path: "chromium", args: [LOOPBACK_ONLY] } });
  await using server = await startServer(project);
  const stage: Stage = {
    project,
    publish(path, body, type = "text/html") {
      pages.set(path, () => new Response(body, { headers: { "content-type": type } }));
      return `http://127.0.0.1:${site.addr.port}${path}`;
    },
    async call(...call) {
      const { text, isError } = await server.call(encodeCall(call));
      if (isError) throw new Error(`${call[0]}: ${text.slice(0, 300)}`);
      return text;
    },
  };
  if (warmUp) await stage.call(...await prepare(warmUp, stage));
  const call = encodeCall(await prepare(size, stage));
  // This resets the peak, so that the preparing does not count.
  Deno.writeTextFileSync(`/proc/${server.pid}/clear_refs`, "5");
  const before = { time: performance.now(), cpu: cpuOfTree(server.pid), memory: memoryOfTree(server.pid) };
  const worst = { ping: 0, busy: 0, memory: before.memory };
  let ended: number | undefined;
  const reply = server.call(call).finally(() => ended = performance.now());
  await Promise.race([server.sent(), reply]);
  const pinging = (async () => {
    while (!ended) {
      const [asked, busy] = [performance.now(), threadTime(server.pid)];
      await server.request('"method":"ping"');
      worst.ping = Math.max(worst.ping, performance.now() - asked);
      worst.busy = Math.max(worst.busy, threadTime(server.pid) - busy);
      await sleep(PING_EVERY_MS);
    }
  })();
  const sampling = setInterval(() => worst.memory = Math.max(worst.memory, memoryOfTree(server.pid)), 25);
  const [answer] = await Promise.all([reply, pinging]).finally(() => clearInterval(sampling));
  const memory = Math.max(worst.memory, memoryOf(server.pid, "VmHWM"));
  return { ...answer, ...worst, memory, time: ended! - before.time, cpu: cpuOfTree(server.pid) - before.cpu };
}

function encodeCall([name, input]: Call) {
  return `"method":"tools/call","params":${JSON.stringify({ name, arguments: input })}`;
}

async function startServer(project: Project) {
  const script = `ulimit -d ${MEMORY_CAP_MB * 1024} && exec "$0" mcp --tools all 2>/dev/null`;
  const child = project.spawn(["-c", script, HANZO], {}, "/bin/sh");
  let cause = "The server died.";
  const limit = setTimeout(() => {
    cause = `It took over ${MAX_TRIAL_SECONDS} s.`;
    child.kill("SIGKILL");
  }, MAX_TRIAL_SECONDS * 1000);
  const writer = child.stdin.getWriter();
  const waiting = new Map<number, PromiseWithResolvers<Record<string, never>>>();
  let [lastId, sending] = [0, Promise.resolve()];
  const reading = (async () => {
    for await (const line of readLines(child.stdout, Infinity)) {
      const message = JSON.parse(line!);
      // A line that is too long is refused without its id.
      const id = message.id ?? waiting.keys().next().value;
      if (message.method) continue;
      waiting.get(id)?.resolve(message);
      waiting.delete(id);
    }
    for (const { reject } of waiting.values()) reject(new Error(cause));
  })();
  const request = async (fields: string) => {
    const answer = Promise.withResolvers<Record<string, never>>();
    waiting.set(++lastId, answer);
    sending = writer.write(new TextEncoder().encode(`{"jsonrpc":"2.0","id":${lastId},${fields}}\n`));
    return (await Promise.all([answer.promise, sending]))[0];
  };
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
  await request(`"method":"initialize","params":${JSON.stringify(params)}`);
  return {
    pid: child.pid,
    request,
    sent: () => sending,
    async call(fields: string) {
      const { result, error } = await request(fields);
      return { text: String(error?.message ?? result.content[0].text), isError: Boolean(error ?? result.isError) };
    },
    async [Symbol.asyncDispose]() {
      await Promise.allSettled([writer.close(), child.stderr.cancel()]);
      await Promise.all([reading, child.status]);
      clearTimeout(limit);
    },
  };
}

/** Empty once the process has gone. */
function procFile(pid: number, name: string) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes(error.code) || /No such process/.test(error.message)) return "";
    throw error;
  }
}

function tree(pid: number): number[] {
  const children = procFile(pid, `task/${pid}/children`).match(/\d+/g) ?? [];
  return [pid, ...children.flatMap((child) => tree(Number(child)))];
}

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

/** Resident MB of a process and its descendants. */
function memoryOfTree(pid: number) {
  return sum(tree(pid).map((it) => Number(/VmRSS:\s*(\d+)/.exec(procFile(it, "status"))?.[1] ?? 0))) / 1024;
}

/** Processor milliseconds of a process and its descendants, living or dead. */
function cpuOfTree(pid: number) {
  const ticks = tree(pid).flatMap((it) => procFile(it, "stat").replace(/^.*\) /, "").split(" ").slice(11, 15));
  return sum(ticks.map(Number)) * TICK_MS;
}

/** Milliseconds that the thread which runs JavaScript has computed. Unlike a wait, other programs add nothing to it. */
function threadTime(pid: number) {
  return Number(procFile(pid, "schedstat").split(" ")[0]) / 1e6;
}
