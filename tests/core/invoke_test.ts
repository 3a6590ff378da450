import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import * as z from "zod";
import { sleep } from "../../core/base/sleep.ts";
import { defineTool, MCPResourceDocument, Runtime, ToolError, unwrap } from "../../core/mod.ts";
import { Project } from "../support/project.ts";
import { isRunning } from "../support/wait.ts";

const tool = (name, call, more = {}) =>
  defineTool({ name, description: name, effect: "read", input: z.looseObject({}), call, ...more });
const runtimeOf = (project, tools, more = {}) =>
  new Runtime({ workspace: project.dir, home: project.home, tools, ...more });

Deno.test("input is coerced only where the schema leaves one reading", async () => {
  using project = new Project();
  const input = z.strictObject({
    path: z.string(),
    commands: z.array(z.string()).optional(),
    limit: z.int().optional(),
    seconds: z.number().optional(),
    content: z.string().optional(),
    all: z.boolean().optional(),
    sha: z.string().nullable().optional(),
    edits: z.array(z.strictObject({ count: z.int() })).optional(),
  });
  await using runtime = runtimeOf(project, [tool("echo", (_, data) => ({ text: "", data }), { input })]);
  const given = {
    file_path: "a",
    commands: '["ls"]',
    limit: "5",
    seconds: ".3",
    content: "[1]",
    all: null,
    sha: null,
    edits: '[{"count":"2"}]',
  };
  assert.deepEqual((await runtime.invoke("echo", given)).data, {
    path: "a",
    commands: ["ls"],
    limit: 5,
    seconds: 0.3,
    content: "[1]",
    sha: null,
    edits: [{ count: 2 }],
  });
  const bad = await runtime.invoke("echo", { limt: 1, commands: '["ls"', edits: [{ cuont: 1 }] });
  assert.equal(bad.exitCode, 2);
  for (const part of ['"path" is required', '"limt" (did you mean "limit"?)', '"commands"', 'did you mean "count"']) {
    assert.ok(bad.error.message.includes(part), `${part} in ${bad.error.message}`);
  }
});

Deno.test("whatever a tool throws or returns becomes an outcome", async () => {
  using project = new Project();
  await using runtime = runtimeOf(project, [
    tool("crash", () => null.field),
    tool("coded", () => Promise.reject(new ToolError("no_luck", "No.", { data: { done: 1 } }))),
    tool("nothing", () => undefined),
    tool("document", () => new MCPResourceDocument({ a: 1 })),
    tool("endless", async (context) => unwrap(await context.invoke("endless", {}))),
  ]);
  const codes = await Promise.all(
    ["crash", "coded", "nothing", "endless", "crsh"].map((name) => runtime.invoke(name, {})),
  );
  assert.deepEqual(codes.map(({ error }) => error.code), [
    "internal_error",
    "no_luck",
    "internal_error",
    "invalid_input",
    "unknown_tool",
  ]);
  assert.deepEqual(codes[1].data, { done: 1 });
  assert.match(codes[4].error.message, /did you mean "crash"/);
  assert.equal((await runtime.invoke("document", {})).text, "a: 1");
});

Deno.test("a deadline ends nested calls and their processes, and a late result is no success", async () => {
  using project = new Project();
  const started = Promise.withResolvers();
  await using runtime = runtimeOf(project, [
    tool("inner", async ({ processes }) => {
      const child = await processes.start({ program: "sleep", args: ["600"], stdout: "null", stderr: "null" });
      started.resolve(child.pid);
      return `exited with ${await child.exitCode}`;
    }, { effect: "execute", timeout: null }),
    tool("outer", async (context) => {
      const inner = context.invoke("inner", {});
      await context.call.deadline.paused(() => started.promise);
      return (await inner).text;
    }, { timeout: 0.5 }),
  ]);
  const outcome = await runtime.invoke("outer", {});
  assert.deepEqual([outcome.error.code, outcome.exitCode], ["timeout", 124]);
  assert.equal(isRunning(await started.promise), false);
});

Deno.test("a call that was cancelled beforehand never runs, and closing cancels the rest", async () => {
  using project = new Project();
  const started = Promise.withResolvers();
  let runs = 0;
  const runtime = runtimeOf(project, [tool("wait", ({ signal }) => (started.resolve(runs++), sleep(600_000, signal)))]);
  assert.equal((await runtime.invoke("wait", {}, { signal: AbortSignal.abort() })).error.code, "cancelled");
  assert.equal(runs, 0);
  const waiting = runtime.invoke("wait", {});
  await started.promise;
  await runtime.close();
  assert.equal((await waiting).error.code, "cancelled");
});

Deno.test("a state that is saved after many calls without one still stops the next call", async () => {
  using project = new Project();
  await using runtime = runtimeOf(project, [tool("echo", () => "ran")]);
  const states = `${project.home}/mcp/tool_states.json`;
  // Long enough for a missing file to be remembered, and then too short.
  for (const quiet of [300, 0, 0, 0]) {
    assert.equal((await runtime.invoke("echo", {})).text, "ran");
    await sleep(quiet);
    assert.equal((await runtime.invoke("echo", {})).text, "ran");
    project.write(states, '{"echo": false}');
    assert.equal((await runtime.invoke("echo", {})).error.code, "tool_disabled");
    Deno.removeSync(states);
  }
});

Deno.test("a model gets a bounded reply that says where the whole is, and a person gets it all", async () => {
  using project = new Project();
  const text = `first${"é😀".repeat(50_000)}last`;
  const tools = [tool("big", () => text), tool("peek", ({ files }, { path }) => String(files.readBytes(path).length))];
  await using person = runtimeOf(project, tools);
  assert.equal((await person.invoke("big", {})).text, text);
  await using model = runtimeOf(project, tools, { driver: "model" });
  const cut = (await model.invoke("big", {})).text;
  assert.ok(new TextEncoder().encode(cut).length <= 50_000);
  assert.match(cut, /^first[^\ufffd]*bytes cut[^\ufffd]*last$/);
  assert.equal((await model.invoke("peek", { path: cut.match(/(\/\S+\.txt)\]/)[1] })).text, "300009");
});

Deno.test("each call is logged once without its secrets, and the log rotates", async () => {
  using project = new Project();
  await using runtime = runtimeOf(project, [tool("noop", () => "")]);
  const log = `${project.home}/mcp/logs/calls.log`;
  await runtime.invoke("noop", {
    url: "postgres://me:hunter1@db/x",
    headers: { Authorization: "hunter2" },
    command: "API_KEY=hunter3 run --password hunter4 -H 'Bearer hunter5'",
    content: "hunter6",
  });
  const lines = project.read(log).trim().split("\n");
  assert.deepEqual(lines.map((line) => JSON.parse(line).tool), ["noop"]);
  assert.doesNotMatch(lines[0], /hunter/);
  for (let round = 0; round < 5; round++) {
    project.write(log, "x".repeat(2_000_000));
    await runtime.invoke("noop", {});
    assert.equal(existsSync(log), false);
  }
  assert.deepEqual(readdirSync(`${project.home}/mcp/logs`).sort(), ["calls.log.1", "calls.log.2", "calls.log.3"]);
});
