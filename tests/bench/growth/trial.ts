// One call to a fresh server, with what it cost and how long it kept a ping waiting.
import { sleep } from "../../../core/base/sleep.ts";
import type { Project } from "../../support/project.ts";
import { memoryOf } from "../measure.ts";
import { cpuOfTree, memoryOfTree, threadTime } from "./costs.ts";
import { encode, type Reply } from "./server.ts";
import { type Call, Stage } from "./stage.ts";

/** For what is not one tool call, such as a command line. Only its time is measured. */
type Act = () => Promise<Reply>;
export type Prepare = (size: number, stage: Stage) => Call | Act | Promise<Call | Act>;
export type Size = [what: string, usual: number, prepare: Prepare];

/** Megabytes, and milliseconds. */
export interface Trial extends Reply {
  time: number;
  cpu: number;
  server?: { memory: number; ping: number; busy: number };
}

const PING_EVERY_MS = 10;

/** With `warmUp`, a call of that size loads the tool's code first. */
export async function trial(project: Project, prepare: Prepare, size: number, warmUp?: number): Promise<Trial> {
  await using stage = new Stage(project);
  if (warmUp) await stage.call(...await prepare(warmUp, stage) as Call);
  const measured = await prepare(size, stage);
  if (Array.isArray(measured)) return await measure(stage, measured);
  const start = performance.now();
  const reply = await measured();
  const time = performance.now() - start;
  return { ...reply, time, cpu: time };
}

async function measure(stage: Stage, [name, input]: Call): Promise<Trial> {
  const server = await stage.server();
  const call = encode("tools/call", { name, arguments: input });
  // This resets the peak, so that the preparing does not count.
  Deno.writeTextFileSync(`/proc/${server.pid}/clear_refs`, "5");
  const before = { time: performance.now(), cpu: cpuOfTree(server.pid) };
  const worst = { ping: 0, busy: 0, memory: memoryOfTree(server.pid) };
  let ended: number | undefined;
  const reply = server.request(call).finally(() => ended = performance.now());
  await Promise.race([server.sent(), reply]);
  const pinging = (async () => {
    while (!ended) {
      const [asked, busy] = [performance.now(), threadTime(server.pid)];
      await server.request(encode("ping"));
      worst.ping = Math.max(worst.ping, performance.now() - asked);
      worst.busy = Math.max(worst.busy, threadTime(server.pid) - busy);
      await sleep(PING_EVERY_MS);
    }
  })();
  const sampling = setInterval(() => worst.memory = Math.max(worst.memory, memoryOfTree(server.pid)), 25);
  const [answer] = await Promise.all([reply, pinging]).finally(() => clearInterval(sampling));
  worst.memory = Math.max(worst.memory, memoryOf(server.pid, "VmHWM"));
  return { ...answer, time: ended! - before.time, cpu: cpuOfTree(server.pid) - before.cpu, server: worst };
}
