// No client, pattern or death leaves the server, or what it started, out of reach.
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { connect } from "../support/mcp.ts";
import { Project, ROOT } from "../support/project.ts";
import { RawServer } from "../support/raw_server.ts";
import { isRunning, until } from "../support/wait.ts";
import { pidIn } from "../tools/shell/processes.ts";

const BIG = { "big.txt": `${"x".repeat(99)}\n`.repeat(420) };
const SLEEPER = (name) => `sh -c 'echo $$ >${name}; exec sleep 600'`;

Deno.test("deadlines and SIGTERM act while the client reads nothing", async () => {
  using project = new Project(BIG);
  await using server = new RawServer(project);
  for (let count = 0; count < 20; count++) server.call("read", { path: "big.txt" });
  server.call("bash", { command: SLEEPER("timed"), deadline: 0.5 });
  server.call("bash", { command: SLEEPER("endless") });
  const [timed, endless] = [await pidIn(project, "timed"), await pidIn(project, "endless")];
  await until("the deadline to act", () => !isRunning(timed));
  server.process.kill("SIGTERM");
  assert.equal((await server.process.status).code, 143);
  assert.ok(!isRunning(endless));
});

Deno.test("a client that is far behind is served no further, and then gets every reply whole", async () => {
  using project = new Project(BIG);
  await using server = new RawServer(project);
  const reads = Array.from({ length: 400 }, () => server.call("read", { path: "big.txt" }));
  const last = server.call("write", { path: "last.txt", content: "a" });
  const log = `${project.home}/mcp/logs/calls.log`;
  await until("8 MB of replies", () => existsSync(log) && project.read(log).split("\n").length > 170);
  await new Promise((resolve) => setTimeout(resolve, 500));
  assert.ok(project.read(log).split("\n").length < 300 && !existsSync(project.path("last.txt")));
  const texts = new Set();
  for (const id of reads) texts.add((await server.reply(id)).content[0].text);
  assert.equal(texts.size, 1);
  assert.ok(!(await server.reply(last)).isError);
});

Deno.test("replies that are still unread when the input ends all arrive", async () => {
  using project = new Project(BIG);
  await using server = new RawServer(project);
  const reads = Array.from({ length: 20 }, () => server.call("read", { path: "big.txt" }));
  await server.endInput();
  await new Promise((resolve) => setTimeout(resolve, 1000));
  for (const id of reads) assert.ok(!(await server.reply(id)).isError);
  assert.equal((await server.process.status).code, 0);
});

Deno.test("a plugin that prints a lot does not stop a server whose stderr nobody reads", async () => {
  using project = new Project();
  project.write(
    `${project.home}/plugins/noisy/mod.js`,
    `export default ({ defineTool, z }) => [defineTool({
       name: "noisy", description: "Prints.", effect: "read", input: z.object({}),
       call() { for (let i = 0; i < 3000; i++) console.log("x".repeat(1000), i); return "printed"; },
     })];`,
  );
  await using server = new RawServer(project);
  assert.equal((await server.reply(server.call("tool_call", { name: "noisy" }))).content[0].text, "printed");
});

Deno.test("commands end with a server that is killed outright, unless they were detached", async () => {
  using project = new Project();
  await using server = new RawServer(project);
  server.call("bash", { command: `trap "" TERM; ${SLEEPER("deaf")}` });
  server.call("bash", { command: `set -m; ${SLEEPER("own-group")} & wait` });
  server.call("dag", { commands: [SLEEPER("step")] });
  await server.reply(server.call("bash", { command: `${SLEEPER("left")} &` }));
  await server.reply(server.call("bash", { command: SLEEPER("job"), background: true }));
  await server.reply(server.call("bash", { command: SLEEPER("detached"), background: true, detach: true }));
  const names = ["detached", "deaf", "own-group", "step", "left", "job"];
  const [detached, ...others] = await Promise.all(names.map((name) => pidIn(project, name)));
  if (Deno.build.os !== "linux") await server.reply(server.call("bash", { command: "true" }));
  server.process.kill("SIGKILL");
  await until("the commands to end", () => !others.some(isRunning));
  assert.ok(isRunning(detached));
  Deno.kill(detached, "SIGKILL");
});

Deno.test("a glob or a gitignore line that backtracks is refused by name", async () => {
  const deep = `${"a/".repeat(45)}c`;
  using project = new Project({ ["a".repeat(80)]: "hit\n", "aab": "", [`deep/${deep}`]: "" });
  const glob = `${"*a".repeat(12)}*b`;
  await using server = await connect(project, { args: ["--tools", "all"] });
  for (const [name, input] of [["glob", { pattern: glob }], ["search", { pattern: "hit", glob: [glob] }]]) {
    assert.match((await server.call(name, input)).text, /The glob .* takes too long/);
  }
  assert.match((await server.call("glob", { pattern: "*a*a*b*" })).text, /aab/);
  const slow = `${"**/a/".repeat(14)}b`;
  project.write("deep/.gitignore", slow);
  assert.match((await server.call("ls", { path: `deep/${deep.slice(0, -2)}` })).text, /\.gitignore takes too long/);
});

Deno.test("a ready pattern that backtracks still finds its line, or is refused", async () => {
  using project = new Project();
  await using server = await connect(project);
  const command = `echo ${"a".repeat(80)}!; sleep 0.3; echo all ready; exec sleep 600`;
  assert.match((await server.call("bash", { command, ready: "^(\\w+\\s?)+ready$" })).text, /Ready, and running/);
  assert.match((await server.call("bash", { command, ready: "^(?=a)(\\w+\\s?)+ready$" })).text, /takes too long/);
});

Deno.test({
  name: "a command ends with a process that is killed before it could tell the watchdog",
  ignore: Deno.build.os !== "linux",
  async fn() {
    using project = new Project();
    const script = `
      import { Child, Children, spawn } from "${ROOT}/core/os/child.ts";
      const children = new Children();
      const streams = { stdin: "null", stdout: "null", stderr: "null" };
      const start = () => spawn({ program: "/bin/sleep", args: ["600"], cwd: "/", env: children.expect(), ...streams });
      const released = new Child(start());
      children.track(released);
      children.release(released);
      await new Promise((resolve) => setTimeout(resolve, 300));
      console.log(released.pid + " " + start().pid);
      Deno.kill(Deno.pid, "SIGKILL");`;
    const { stdout } = await project.run(["eval", `--config=${ROOT}/deno.json`, script], {}, Deno.execPath());
    const [released, untold] = stdout.split(" ").map(Number);
    await until("the command to end", () => !isRunning(untold));
    assert.ok(isRunning(released));
    Deno.kill(released, "SIGKILL");
  },
});

Deno.test("a store that another process holds stops no other call, and its own can be cancelled", async () => {
  using project = new Project();
  const calls = [["todo_add", { content: "a" }], ["think", { thought: "a" }], ["memory_store", { content: "a" }]];
  for (const [name, input] of calls) assert.ok((await project.call(name, input)).ok);
  const files = readdirSync(project.home, { recursive: true }).filter((it) => it.endsWith(".db"));
  assert.equal(files.length, calls.length);
  const holders = [(path) => {
    const database = new DatabaseSync(path);
    database.exec("BEGIN IMMEDIATE");
    return database;
  }, (path) => {
    const lock = Deno.openSync(`${path}.lock`);
    lock.lockSync(true);
    return lock;
  }];
  for (const hold of holders) {
    await using server = new RawServer(project, ["--tools", "all"]);
    const held = files.map((file) => hold(`${project.home}/${file}`));
    const cancelled = server.call("todo_add", { content: "never" });
    const waiting = calls.map(([name, input]) => server.call(name, input));
    await server.reply(server.call("bash", { command: "sleep 0.5" }));
    server.notify("notifications/cancelled", { requestId: cancelled });
    await server.reply(server.request("ping"));
    for (const holder of held) holder.close();
    for (const id of waiting) assert.ok(!(await server.reply(id)).isError);
  }
  assert.deepEqual((await project.call("todo_list", {})).data.todos.map((it) => it.content), ["a", "a", "a"]);
});
