import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { connect } from "../../support/mcp.ts";
import { lacks } from "../../support/needs.ts";
import { Project } from "../../support/project.ts";
import { isRunning, until } from "../../support/wait.ts";
import { freePort, pidIn, waitFor, webServer } from "./processes.ts";

Deno.test("a command that outlasts its timeout goes on, and later processes get its real exit code", async () => {
  using project = new Project();
  const started = await project.json(["shell", `echo one; ${waitFor("go")}; echo two; exit 42`, "--timeout", "0.1"]);
  const { id } = started.data;
  assert.deepEqual([started.code, started.data.status, started.data.exit_code], [124, "running", null]);
  assert.match((await project.run(["ps"])).stdout, new RegExp(`${id} +\\d+ +running`));
  const waited = await project.json(["ps", id, "--wait", "0.1"]);
  assert.deepEqual([waited.code, waited.data.status], [124, "running"]);
  const following = project.run(["ps", id, "--follow"]);
  project.write("go", "");
  const { data } = await project.json(["ps", "--wait", id]);
  assert.deepEqual([data.status, data.exit_code, data.output], ["failed", 42, "one\ntwo\n"]);
  assert.equal((await following).stdout, "one\ntwo\n");
  assert.equal((await project.run(["ps", "--logs", id, "-n", "1"])).stdout, "two\n");
  assert.equal((await project.json(["ps", "--kill", id])).data.exit_code, 42);
  assert.equal((await project.json(["ps", "../../x"])).error.code, "job_not_found");
  assert.equal((await project.json(["ps", id, "--cursor", "99"])).error.code, "invalid_input");
  assert.equal((await project.json(["ps", id, "--input", "x"])).error.code, "job_ended");
});

Deno.test("a graph goes on in the background, and a step starts only when the one before has succeeded", async () => {
  using project = new Project({ "note": "from a tool" });
  const commands = [
    { id: "build", run: `${waitFor("go")}; touch built` },
    { id: "test", run: "test -e built && echo tested", after: ["build"] },
    { tool: "read", input: { path: "note" } },
  ];
  const { code, data } = await project.call("dag", { commands, timeout: 0.1 });
  assert.deepEqual([code, data.status, data.nodes.map((it) => it.status)], [124, "running", [
    "running",
    "pending",
    "pending",
  ]]);
  project.write("go", "");
  const ended = (await project.json(["ps", "--wait", data.id])).data;
  assert.deepEqual([ended.status, ended.exit_code, ended.nodes.map((it) => it.status)], [
    "success",
    0,
    Array(3).fill("success"),
  ]);
  assert.match(ended.output, /^\[test\] tested\n\[read\] .*from a tool/);
});

Deno.test("a supervised graph can call a plugin's tool", async () => {
  using project = new Project();
  await project.run(["plugin", "new", "greet"]);
  const { data } = await project.call("dag", { commands: [{ tool: "greet_hello" }], timeout: 600 });
  assert.equal(data.nodes[0].data.greeting, "Hello, world!");
});

Deno.test("background with ready starts a server in one call, and kill ends it", async () => {
  using project = new Project();
  const port = freePort();
  const { code, data } = await project.json(["shell", webServer(port), "--background", "--ready", String(port)]);
  assert.deepEqual([code, data.status, data.ready], [0, "running", true]);
  assert.equal(await (await fetch(`http://127.0.0.1:${port}`)).text(), "hi");
  assert.equal((await project.json(["shell", "sleep 600", "--ready", String(port)])).error.code, "already_exists");
  const killed = (await project.json(["ps", "--kill", data.id])).data;
  assert.deepEqual([killed.status, killed.exit_code], ["cancelled", 143]);
  assert.ok(!isRunning(await pidIn(project, "server")));
  const early = await project.json(["shell", "echo bye", "--ready", "listening"]);
  assert.deepEqual([early.code, early.data.status, early.data.stdout], [1, "failed", "bye\n"]);
});

Deno.test("a deadline still kills a job in the background", async () => {
  using project = new Project();
  const { data } = await project.json(["shell", "sleep 600", "--background", "--deadline", "0.5"]);
  const ended = data.status === "running" ? (await project.json(["ps", "--wait", data.id])).data : data;
  assert.deepEqual([ended.status, ended.exit_code], ["failed", 143]);
});

Deno.test("a server's jobs end with it unless detached, and a detached one keeps the server's policy", async () => {
  using project = new Project();
  const env = { HANZO_AUTO_BACKGROUND_TIMEOUT: "0.2", SECRET: "s" };
  await using server = await connect(project, { args: ["--structured"], env });
  const moved = await server.call("bash", { command: "echo $$ >tied; exec sleep 600" });
  assert.deepEqual([moved.isError, moved.data.status], [false, "running"]);
  assert.ok(moved.text.includes(moved.data.id));
  const command = `${waitFor("go")}; echo "[$SECRET]"; touch "${project.path("made")}"`;
  const detached = (await server.call("bash", { command, detach: true })).data;
  const tied = await pidIn(project, "tied");
  await server.client.close();
  const { data } = await project.json(["ps", "--wait", moved.data.id]);
  assert.deepEqual([data.status, isRunning(tied)], ["cancelled", false]);
  project.write("go", "");
  const ended = (await project.json(["ps", "--wait", detached.id])).data;
  assert.deepEqual([ended.status, ended.output], ["success", "[]\n"]);

  const confined = await project.json(["shell", "touch denied", "--background", "--sandbox", "read-only"]);
  assert.equal((await project.json(["ps", "--wait", confined.data.id])).data.status, "failed");
  assert.ok(!existsSync(project.path("denied")));
});

Deno.test("a cursor gives every line once, and a flood blocks no other call", async () => {
  using project = new Project();
  await using server = await connect(project, { args: ["--structured"] });
  const start = async (command: string) => (await server.call("bash", { command, background: true })).data.id;
  const id = await start(`seq 20000; ${waitFor("go")}; seq 20001 40000`);
  let [log, cursor] = ["", 0];
  await until("the whole log", async () => {
    const { data } = await server.call("ps", { logs: id, cursor });
    [log, cursor] = [log + data.output, data.cursor];
    if (log) project.write("go", "");
    return data.status === "success" && !data.more;
  });
  assert.ok(log === Array.from({ length: 40_000 }, (_, index) => `${index + 1}\n`).join(""));

  const flood = await start("yes");
  await until("the flood", async () => (await server.call("ps", { logs: flood, n: 1 })).data.cursor > 30e6);
  assert.equal((await server.call("bash", { command: "echo alive" })).text, "alive\n");
  assert.equal((await server.call("ps", { kill: flood, sig: 9 })).data.exit_code, 137);
  assert.equal(
    [...Deno.readDirSync(`${project.home}/jobs/${flood}`)].filter(({ name }) => /^log/.test(name)).length,
    3,
  );
  assert.match((await server.call("ps", { logs: flood, cursor: 5e6 })).text, /bytes before this were dropped/);
});

Deno.test(
  "pty with input drives a REPL, and a signal reaches its job",
  { ignore: lacks("pty", "script") },
  async () => {
    using project = new Project();
    await using server = await connect(project, { args: ["--structured"] });
    const shows = (id: string, pattern: RegExp) =>
      until(String(pattern), async () => pattern.test((await server.call("ps", { logs: id })).data.output));
    const command = "PS1='repl> ' bash --norc +o history";
    const { id } = (await server.call("bash", { command, pty: true, background: true, ready: "repl> " })).data;
    await server.call("ps", { id, input: "test -t 0 && echo $((6 * 7)) $(stty size)" });
    await shows(id, /42 40 120\n/);
    assert.equal((await server.call("ps", { id, input: "exit 7", wait: true })).data.exit_code, 7);

    const piped = (await server.call("bash", { command: "tr a b", background: true })).data.id;
    await server.call("ps", { id: piped, input: "aa\n" });
    await server.call("ps", { id: piped, input: "\x04", wait: true });
    await shows(piped, /^bb\n$/);

    const reloading = "trap 'echo reloaded' HUP; echo up; while :; do sleep 0.05; done";
    const daemon = (await server.call("bash", { command: reloading, ready: "up" })).data.id;
    await server.call("ps", { kill: daemon, sig: "HUP" });
    await shows(daemon, /reloaded/);
    assert.equal((await server.call("ps", { id: daemon, wait: 1 })).data.status, "running");
  },
);

Deno.test("a model cannot type into a person's unconfined job, or see another workspace's", async () => {
  using project = new Project({ "other/x": "" });
  const { id } = (await project.json(["shell", "sh", "--background"])).data;
  await using server = await connect(project);
  assert.match((await server.call("ps", { id, input: "touch typed" })).text, /approval_required/);
  await using elsewhere = await connect(project, { cwd: project.path("other") });
  assert.match((await elsewhere.call("ps", { kill: id })).text, /job_not_found/);
  assert.equal((await project.json(["ps", id, "--input", "exit 3", "--wait", "true"])).data.exit_code, 3);
  assert.ok(!existsSync(project.path("typed")));
});

Deno.test("a model cannot type into a job that holds the person's environment, though the sandbox is the same", async () => {
  using project = new Project();
  const flags = ["--sandbox", "danger-full-access"];
  const { id } = (await project.json(["shell", "sh", "--background", ...flags], { env: { SECRET: "s3cret" } })).data;
  await using server = await connect(project, { args: flags });
  assert.match((await server.call("ps", { id, input: "echo $SECRET" })).text, /approval_required/);
  assert.equal((await project.json(["ps", id, "--input", "exit 3", "--wait", "true"])).data.exit_code, 3);
});

Deno.test("a job whose supervisor died is lost, and a reused PID is never killed", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  using project = new Project();
  const { id, pid } = (await project.json(["shell", "echo $PPID >supervisor; exec sleep 600", "--background"])).data;
  Deno.kill(await pidIn(project, "supervisor"), "SIGKILL");
  const lost = (await project.json(["ps", "--wait", id])).data;
  assert.deepEqual([lost.status, lost.exit_code], ["lost", null]);

  const path = `${project.home}/jobs/${id}/job.json`;
  const record = project.read(path);
  await using stranger = new Deno.Command("sleep", { args: ["600"], detached: true }).spawn();
  project.write(path, record.replaceAll(`"pid":${pid}`, `"pid":${stranger.pid}`));
  await project.json(["ps", "--kill", id]);
  assert.ok(isRunning(stranger.pid) && isRunning(pid));
  project.write(path, record.replace('"version":1', '"version":2'));
  assert.equal((await project.json(["ps", id])).error.code, "newer_format");
  project.write(path, record);
  await project.json(["ps", "--kill", id]);
  await until("the job's own process to end", () => !isRunning(pid));
});
