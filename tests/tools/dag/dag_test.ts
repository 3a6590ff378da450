import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { connect } from "../../support/mcp.ts";
import { lacks } from "../../support/needs.ts";
import { Project } from "../../support/project.ts";
import { isRunning, until } from "../../support/wait.ts";
import { freePort, pidIn, waitFor, webServer } from "../shell/processes.ts";

const statuses = ({ data }) => data.nodes.map((node) => node.status).join(" ");

Deno.test("every form of step runs, and a small block overlaps by default", async () => {
  using project = new Project();
  const meet = (own: string) => `touch ${own}; ${[..."abcd"].map(waitFor).join("; ")}`;
  await using server = await connect(project, { args: ["--structured"] });
  const reply = await server.call("dag", {
    commands: [
      "echo text >f",
      { parallel: [meet("a"), [meet("b"), { serial: ["true", meet("c")] }], { run: meet("d") }] },
      { tool: "read", input: { path: "f" } },
      { id: "test", run: "cat built", after: ["build"] },
      { id: "build", run: "echo ok >built" },
    ],
  });
  assert.equal(statuses(reply), Array(9).fill("success").join(" "));
  assert.match(
    reply.text,
    /\[read\] success in .*\n.*text\n[^]*\[test\] success in .*\nok\n[^]*9 steps in .*: 9 success/,
  );
  assert.deepEqual(reply.data.critical_path.slice(-2), ["build", "test"]);

  const noisy = await server.call("dag", { commands: ["seq 99999", "seq 99999", "echo why >&2; exit 4"] });
  assert.ok(noisy.isError && noisy.text.length < 50_000);
  assert.match(noisy.text, /^Error \(command_failed\).*\n(\[Output was cut.*\n)+.*failed in .*\n\[stderr\]\nwhy\n/);
  assert.equal(noisy.text.match(/bytes cut/g)!.length, 2);
});

Deno.test("a failure stops the run, and keep_going runs what does not need it", async () => {
  using project = new Project();
  const commands = [
    { id: "a", run: "echo x >>runs; exit 3" },
    { id: "b", run: "true", after: ["a"] },
    { id: "c", run: "true", after: ["b"] },
    { id: "d", run: "exit 4" },
    "true",
  ];
  const stopped = await project.call("dag", { commands, jobs: 1 });
  assert.deepEqual([stopped.code, stopped.error.code, stopped.data.status], [3, "command_failed", "failed"]);
  assert.equal(statuses(stopped), "failed skipped skipped skipped skipped");
  assert.equal(project.read("runs"), "x\n");
  const kept = await project.call("dag", { commands, jobs: 1, keep_going: true });
  assert.deepEqual([kept.code, statuses(kept)], [3, "failed skipped skipped failed success"]);
});

Deno.test("mistakes are reported before anything runs", async () => {
  using project = new Project();
  await using server = await connect(project);
  const a = { id: "a", run: "true" };
  const cases: [object[], RegExp][] = [
    [[a, a], /Two steps have the id "a"/],
    [[{ id: "build", run: "true" }, { run: "true", after: ["biuld"] }], /"biuld" \(did you mean "build"/],
    [[{ ...a, after: ["b"] }, { id: "b", run: "true", after: ["a"] }], /dag_cycle.*a → b → a/],
    [[{ id: "g", parallel: [{ run: "true", after: "g" }] }], /dag_cycle/],
    [[JSON.parse(`${"[".repeat(40)}"true"${"]".repeat(40)}`)], /at most 32 deep/],
    [[JSON.parse(`${"[".repeat(500)}"true"${"]".repeat(500)}`)], /invalid_input.*deep/],
    [[{ tool: "raed" }], /unknown_tool.*"read"/],
    [[{ tool: "read", input: {} }], /"path" is required/],
    [[{ run: "true", tool: "read" }], /exactly one of/],
    [[{ parallel: [{ run: "true", retry: 1 }] }], /unknown key/],
    [[{ run: "true", shell: "no-such-shell" }], /unavailable/],
    [[{ run: "true", ready: { port: 0 } }], /ready must be/],
    [[a, { tool: "bash", input: { command: { $concat: ["echo ", { $from: "a" }] } } }], /cannot become a command/],
  ];
  for (const [steps, expected] of cases) {
    assert.match((await server.call("dag", { commands: ["touch ran", ...steps] })).text, expected);
  }
  assert.ok(!existsSync(project.path("ran")));
});

Deno.test("a step has its own folder, variables, retries, deadline and leave to fail", async () => {
  using project = new Project();
  const run = await project.call("dag", {
    env: { A: "1", B: "1" },
    commands: [
      "mkdir -p x/y",
      { cwd: "x", env: { B: "2" }, serial: [{ run: "echo $A$B$C; pwd", cwd: "y", env: { C: "3" } }] },
      { run: "echo . >>tries; test $(wc -l <tries) -eq 3", retries: 5 },
      { id: "slow", run: "sleep 600", deadline: 0.1, allow_failure: true },
      { run: "true", after: "slow" },
    ],
  });
  const [, own, retried, slow] = run.data.nodes;
  assert.deepEqual([run.code, statuses(run)], [0, "success success success failed success"]);
  assert.equal(own.stdout, `123\n${project.path("x/y")}\n`);
  assert.deepEqual([retried.attempts, slow.error.code], [3, "timeout"]);
  const late = await project.call("dag", { commands: ["sleep 600", "true"], deadline: 0.2 });
  assert.deepEqual([late.code, late.data.status, statuses(late)], [124, "failed", "cancelled cancelled"]);
});

Deno.test("a later step takes an earlier result as data", async () => {
  const text = "$(touch injected); `touch injected` 'é\"";
  using project = new Project({ note: `${text}\n` });
  const run = await project.call("dag", {
    parallel: true,
    commands: [
      { run: 'printf %s "$NOTE"', env: { NOTE: { $from: "read", field: "content" } } },
      { id: "read", tool: "read", input: { path: { $concat: ["no", { $from: "name" }] } } },
      { id: "name", run: "echo te" },
      { run: "true", env: { X: { $from: "name", field: "nope" } }, allow_failure: true },
    ],
  });
  assert.equal(run.data.nodes[0].stdout, `${text}\n`);
  assert.match(run.data.nodes[3].error.message, /no field "nope"/);
  assert.ok(!existsSync(project.path("injected")));
});

Deno.test("a tool step never moves to the background by itself", async () => {
  using project = new Project();
  await using server = await connect(project, {
    args: ["--structured"],
    env: { HANZO_AUTO_BACKGROUND_TIMEOUT: "0.05" },
  });
  const step = { tool: "bash", input: { command: "sleep 0.3; touch built" } };
  assert.equal(
    statuses(await server.call("dag", { commands: [step, "test -e built"], timeout: 0 })),
    "success success",
  );
  const moved = { tool: "bash", input: { command: "sleep 600", timeout: 0.05 } };
  assert.equal(statuses(await server.call("dag", { commands: [moved, "true"], timeout: 0 })), "failed skipped");
});

Deno.test("a step is fresh only while its command, environment and files are unchanged", async () => {
  using project = new Project({ "src/[id]/a.txt": "a", "src/skip.tmp": "", ".gitignore": "out\n" });
  const step = {
    id: "build",
    run: "test ! -e broken && mkdir -p out && cat src/*/*.txt | tee out/all",
    inputs: ["src/**", "!**/*.tmp"],
    outputs: "out",
  };
  const user = { run: "echo $BUILT", env: { BUILT: { $from: "build" } } };
  const statusAfter = async (change: object = {}, env: Record<string, string> = {}) => {
    const { data } = await project.call("dag", { commands: [{ ...step, ...change }, user] }, [], { env });
    if (data.status === "success") assert.equal(data.nodes[1].stdout, `${project.read("out/all")}\n`);
    return data.nodes[0].status;
  };
  assert.equal(await statusAfter(), "success");
  project.write("src/[id]/a.txt", "a");
  project.write("src/skip.tmp", "changed");
  assert.equal(await statusAfter({}, { GITHUB_RUN_ID: "2" }), "fresh");
  for (const [path, content] of [["src/[id]/a.txt", "b"], ["src/new/c.txt", "c"], ["out/all", "spoilt"]]) {
    project.write(path, content);
    assert.equal(await statusAfter(), "success", path);
  }
  assert.equal(await statusAfter(), "fresh");
  assert.equal(await statusAfter({}, { CFLAGS: "-O2" }), "success");
  assert.equal(await statusAfter({ env: { A: "1" } }, { CFLAGS: "-O2" }), "success");
  project.write("broken", "");
  assert.equal(await statusAfter(), "failed");
  assert.equal(await statusAfter({ env: { A: "1" } }, { CFLAGS: "-O2" }), "failed");

  const typo = JSON.stringify({ run: "true", inputs: "scr/**" });
  await project.run(["dag", typo]);
  assert.match((await project.run(["dag", typo])).stderr, /no file matches scr[^]*1 success/);
});

Deno.test("a service releases its dependents when ready, holds no slot, and stops with the run", async () => {
  for (const kind of ["log", "port", "url"]) {
    using project = new Project();
    const port = freePort();
    const url = `http://127.0.0.1:${port}/`;
    const ready = { log: "Listening on", port, url: { url } }[kind];
    const commands = [{ id: "web", run: webServer(port), ready }, { tool: "curl", input: { url }, after: "web" }];
    const run = await project.call("dag", { commands, jobs: 1 });
    assert.deepEqual([run.code, statuses(run), run.data.nodes[1].data.body], [0, "success success", "hi"], kind);
    assert.ok(!isRunning(await pidIn(project, "server")));
  }
});

Deno.test("a service that is never ready, or that dies, fails the run", async () => {
  using project = new Project();
  const run = (service: object, next = "true") =>
    project.call("dag", { commands: [{ ready: "up", ...service }, next] });
  assert.equal(statuses(await run({ run: "true" })), "failed skipped");
  assert.equal((await run({ run: "sleep 600", deadline: 0.1 })).code, 124);
  const dying = { run: `echo $$ >pid; echo up; ${waitFor("go")}; exit 5` };
  const died = await run(dying, "touch go; while kill -0 $(cat pid); do sleep 0.02; done");
  assert.deepEqual([died.code, statuses(died)], [5, "failed success"]);
});

for (const [shell, sandbox] of [["bash", "workspace-write"], ["sh"], ["zsh"], ["ksh"]]) {
  Deno.test(
    `a large graph in ${shell} keeps each step's output and exit code apart`,
    { ignore: lacks(shell, shell) },
    async () => {
      using project = new Project({ "sub/x": "", "late": `(${waitFor("go")}; echo late; touch said) &` });
      const numbered = Array.from(
        { length: 40 },
        (_, n) => `printf o${n}; printf e${n} >&2; cd sub; A=1; exit ${n % 3}`,
      );
      const odd = [
        "sh late",
        `touch go; ${waitFor("said")}`,
        'echo "[$A]"; ls -d sub',
        "cat",
        "if",
        "kill -9 0",
        "echo end",
      ];
      const input = { commands: [...numbered, ...odd], shell, keep_going: true };
      const { nodes } = (await project.call("dag", input, sandbox ? ["--sandbox", sandbox] : [])).data;
      const seen = nodes.map((it) => [it.stdout, it.stderr, it.exit_code]);
      assert.deepEqual(seen.slice(0, 40), numbered.map((_, n) => [`o${n}`, `e${n}`, n % 3]));
      assert.deepEqual(seen.slice(41, 44), [["", "", 0], ["[]\nsub\n", "", 0], ["", "", 0]]);
      assert.deepEqual(nodes.slice(44).map((it) => it.status), ["failed", "failed", "success"]);
    },
  );
}

Deno.test("an interrupted graph ends every step, in a small graph and in a large one", async () => {
  for (const padding of [1, 40]) {
    using project = new Project();
    const child = project.spawn(["dag", "--json", "sleep 600 & echo $! >pid; wait", ...Array(padding).fill("true")]);
    const pid = await pidIn(project, "pid");
    child.kill("SIGTERM");
    await child.stdin.close();
    const { code, stdout } = await child.output();
    const reply = JSON.parse(new TextDecoder().decode(stdout));
    assert.deepEqual([code, statuses(reply)], [143, Array(padding + 1).fill("cancelled").join(" ")]);
    await until("the step to end", () => !isRunning(pid));
  }
});
