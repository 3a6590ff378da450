// Mixed MCP calls, 32 at a time, with cancellations and killed children. SOAK_CALLS changes the count.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { sleep } from "../../core/base/sleep.ts";
import { readLines } from "../../core/os/stdio.ts";
import { median, memoryOf } from "../bench/measure.ts";
import { Project } from "../support/project.ts";
import { until } from "../support/wait.ts";

const CALLS = Number(Deno.env.get("SOAK_CALLS") ?? 50_000);
const AT_ONCE = 32;
const MAX_MINUTES = 30;
const PING_EVERY_MS = 50;
/** Marks this run's own commands among the machine's processes. */
const LONG_SLEEP = `sleep 600.${Deno.pid}`;

let seed = 1;
const random = () => (seed = seed * 48271 % 2147483647) / 2147483647;

/** Each with its weight and whether it should succeed. */
const MIX = [
  [40, true, () => ["read", { path: "a.txt", limit: 50 }]],
  [10, true, () => ["stat", { path: "a.txt" }]],
  [8, true, () => ["ls", {}]],
  [8, false, () => ["read", { path: ".env" }]],
  [5, false, () => ["read", { paht: 1 }]],
  [6, true, (id) => ["write", { path: `out/${id % 50}.txt`, content: `${id}\n` }]],
  [5, true, () => ["search", { pattern: "line 7", path: "a.txt" }]],
  [4, true, () => ["tool_call", { name: "todo_list" }]],
  [3, true, () => ["tool_search", { query: "memory" }]],
  [6, true, (id) => ["shell", { command: `echo ${id}` }]],
  [1, true, () => ["shell", { command: "seq 30000" }]],
  [2, true, () => ["dag", { commands: ["true", { parallel: ["true", { tool: "stat", input: { path: "." } }] }] }]],
  [1, false, () => ["shell", { command: "kill -KILL $$" }]],
  [1, undefined, () => ["shell", { command: `${LONG_SLEEP} & wait` }]],
].flatMap((entry) => Array(entry[0]).fill(entry));

using project = new Project({ "a.txt": Array.from({ length: 500 }, (_, at) => `line ${at}\n`).join(""), ".env": "" });
const server = project.spawn(["mcp"]);
const errors = new Response(server.stderr).text();
const writer = server.stdin.getWriter();
const send = (message) => writer.write(new TextEncoder().encode(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`));
const waiting = new Map();
const answers = new Map();
const reading = (async () => {
  for await (const line of readLines(server.stdout, Infinity)) {
    const reply = JSON.parse(line);
    if (reply.method) continue;
    answers.set(reply.id, (answers.get(reply.id) ?? 0) + 1);
    waiting.get(reply.id)?.(reply);
    waiting.delete(reply.id);
  }
})();
const request = (
  id,
  method,
  params,
) => (send({ id, method, params }), new Promise((resolve) => waiting.set(id, resolve)));
const limit = setTimeout(() => {
  server.kill();
  throw new Error(`Not finished in ${MAX_MINUTES} minutes. Unanswered: ${[...waiting.keys()].slice(-10)}`);
}, MAX_MINUTES * 60_000);

await request(0, "initialize", {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "soak", version: "1" },
});
const started = performance.now();
const cancelled = new Set();
const samples = [];
const wrong = [];
let last = 0;

async function callOnce(id) {
  const [, succeeds, make] = MIX[Math.floor(random() * MIX.length)];
  const [name, input] = make(id);
  const reply = request(id, "tools/call", { name, arguments: input });
  if (succeeds === undefined || random() < 0.03) {
    await new Promise((resolve) => setTimeout(resolve, random() * 100));
    cancelled.add(id);
    waiting.delete(id);
    return await send({ method: "notifications/cancelled", params: { requestId: id } });
  }
  const { result } = await reply;
  if (!result || (result.isError === true) === succeeds) {
    wrong.push(`${name}: ${JSON.stringify(result)?.slice(0, 200)}`);
  }
}

const pingWaits = [];
const pinging = (async () => {
  for (; last < CALLS; await sleep(PING_EVERY_MS)) {
    const asked = performance.now();
    await request(`ping-${pingWaits.length}`, "ping");
    pingWaits.push(performance.now() - asked);
  }
})();
await Promise.all(Array.from({ length: AT_ONCE }, async () => {
  while (last < CALLS) {
    const id = ++last;
    if (id % Math.ceil(CALLS / 100) === 0) {
      samples.push({ memory: memoryOf(server.pid), descriptors: readdirSync(`/proc/${server.pid}/fd`).length });
    }
    await callOnce(id);
  }
}));
await pinging;
const seconds = (performance.now() - started) / 1000;
const leftOver = () => new Deno.Command("pgrep", { args: ["-f", LONG_SLEEP] }).outputSync().success;
await until("cancelled commands to end", () => !leftOver(), 10);
await writer.close();
await reading;
clearTimeout(limit);

const quarters = (key) =>
  [0, 1, 2, 3].map((at) => Math.round(median(samples.slice(at * 25, at * 25 + 25).map((it) => it[key]))));
const [memory, descriptors] = [quarters("memory"), quarters("descriptors")];
console.log(`${CALLS} calls in ${seconds.toFixed(0)} s, ${cancelled.size} of them cancelled`);
console.log(`Median of each quarter: memory ${memory.join(", ")} MB; descriptors ${descriptors.join(", ")}`);
const [usualWait, longestWait] = [median(pingWaits), Math.max(...pingWaits)].map(Math.round);
console.log(`${pingWaits.length} pings: the median wait was ${usualWait} ms, and the longest ${longestWait} ms`);
const miscounted = Array.from({ length: CALLS }, (_, at) => at + 1)
  .filter((id) => cancelled.has(id) ? answers.get(id) > 1 : answers.get(id) !== 1);
assert.deepEqual(miscounted, [], "requests that were not answered exactly once");
assert.deepEqual(wrong.slice(0, 5), []);
assert.deepEqual([(await server.status).code, await errors, leftOver()], [0, "", false]);
assert.ok(memory[3] <= memory[1] * 1.25, "memory keeps growing");
assert.ok(descriptors[3] <= descriptors[1] + AT_ONCE, "descriptors keep growing");
console.log("Every request that was not cancelled was answered once, and no process is left.");
