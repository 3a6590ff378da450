import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { SHELL_NAMES } from "../../../core/os/user_shell.ts";
import { connect } from "../../support/mcp.ts";
import { lacks } from "../../support/needs.ts";
import { HANZO, Project, ROOT } from "../../support/project.ts";
import { isRunning, until } from "../../support/wait.ts";
import { pidIn } from "./processes.ts";

for (const name of SHELL_NAMES) {
  Deno.test(`${name} runs commands and blocks`, { ignore: lacks(name, name) }, async () => {
    // Each member waits for the other, so the block ends only if they run at once.
    using project = new Project({ "sub/meet": 'touch "$1"; until [ -e "$2" ]; do sleep 0.02; done' });
    // A home with no start-up files, which the sandbox keeps read-only.
    await using server = await connect(project, { args: ["--structured"], env: { HOME: project.home } });
    const run = async (command: string) => (await server.call(name, { command })).data;
    const setA = name === "fish" ? "set -x A 1" : name.endsWith("csh") ? "setenv A 1" : "export A=1";
    const flow = await run(`cd sub ; ${setA} ; { sh meet a b & { sh meet b a & echo "it's" $A > c } } ; cat c ; pwd`);
    assert.deepEqual([flow.exit_code, flow.stdout, flow.stderr], [0, `it's 1\n${project.path("sub")}\n`, ""]);
    const failed = await run("{ true & sh -c 'exit 3' & false } && echo no");
    assert.deepEqual([failed.status, failed.exit_code, failed.stdout], ["failed", 3, ""]);
    // On macOS, ps is setuid, which the sandbox refuses.
    if (Deno.build.os !== "linux") return;
    const parent = await run("sh -c 'ps -o args= -p $PPID' ; true ; exit 5");
    assert.match(parent.stdout, new RegExp(`/${name} .*-c`));
    assert.equal(parent.exit_code, 5);
  });
}

Deno.test("the command line passes on bytes, stdin, the folder, variables and the exit code", async () => {
  using project = new Project({ "sub/x": "" });
  const command = "cat; printf '\\377\\033[1m'; ls; echo $A >&2; exit 9";
  const run = await project.run(["shell", command, "--cwd", "sub", "--env", "A=b c"], { stdin: "in" });
  assert.deepEqual([run.code, [...run.bytes]], [9, [105, 110, 255, 27, 91, 49, 109, 120, 10]]);
  assert.equal(run.stderr, "b c\n");
  const supervised = await project.run(["shell", "cat; echo e >&2; exit 4", "--timeout", "600"], { stdin: "in" });
  assert.deepEqual([supervised.code, supervised.stdout, supervised.stderr], [4, "in", "e\n"]);
  const large = await project.json(["shell", "seq 500000"]);
  assert.equal(large.data.stdout.split("\n").length, 500_001);
});

Deno.test("output arrives while the command runs, and a signal ends the whole tree", async () => {
  for (const extra of [[], ["--timeout", "600"]]) {
    using project = new Project();
    // `timeout` leaves the group. macOS lacks it, and the /proc that finds such a child.
    const leave = Deno.build.os === "linux" ? "timeout 600" : "";
    const tree = "(trap '' TERM; sh -c 'echo $$ >stubborn; exec sleep 600') & " +
      `${leave} sh -c 'echo $$ >moved; exec sleep 600' & echo first; wait`;
    const child = project.spawn(["shell", tree, "--shell", "bash", ...extra]);
    const reader = child.stdout.getReader();
    assert.equal(new TextDecoder().decode((await reader.read()).value), "first\n");
    const pids = [await pidIn(project, "stubborn"), await pidIn(project, "moved")];
    child.kill("SIGINT");
    assert.equal((await child.status).code, 130);
    await until("the tree to end", () => !pids.some(isRunning));
    await Promise.all([reader.cancel(), child.stderr.cancel(), child.stdin.close()]);
  }
});

Deno.test("bad input and a deadline give coded errors", async () => {
  using project = new Project();
  const codeOf = async (input: object) => (await project.call("shell", { command: "touch ran", ...input })).error.code;
  assert.equal(await codeOf({ shell: "no-such-shell" }), "unavailable");
  assert.equal(await codeOf({ cwd: "missing" }), "path_not_found");
  assert.equal(await codeOf({ cwd: ".." }), "path_outside_workspace");
  assert.equal(await codeOf({ env: { "A=B": "c" } }), "invalid_input");
  assert.equal(await codeOf({ ready: "(" }), "invalid_input");
  assert.equal(await codeOf({ command: `: ${"x".repeat(200_000)}` }), "invalid_input");
  assert.ok(!existsSync(project.path("ran")));
  const late = await project.json(["shell", "sleep 600", "--deadline", "0.2"]);
  assert.deepEqual([late.code, late.error.code, late.data.status], [124, "timeout", "failed"]);
});

Deno.test("a model gets plain, bounded output, and nothing waits for a person", async () => {
  using project = new Project();
  await using server = await connect(project);
  const run = (command: string) => server.call("bash", { command });
  assert.equal((await run("printf '\\033[31mred\\033[0m\\n'; echo e >&2")).text, "red\n[stderr]\ne\n");
  assert.equal((await run("cat")).isError, false);
  const git = "git -c user.name=n -c user.email=n@example.com";
  const commit = await run(`git init -q; touch f; git add f; ${git} commit`);
  assert.ok(commit.isError);
  assert.match(commit.text, /command_failed[^]*empty commit message/);
  assert.match((await run(`${git} commit -qm one; git --paginate log`)).text, /one/);

  const { text } = await run("seq 200000; seq 200000 >&2");
  assert.ok(new TextEncoder().encode(text).length <= 50_000);
  assert.match(
    text,
    /^(\[Output was cut.*\n){2}1\n2\n[^]*of 1288895 bytes cut[^]*\n200000\n\[stderr\]\n1\n[^]*\n200000\n$/,
  );
  const rest = await server.call("read", { path: text.match(/all of it: (.*)\]/)![1], offset: 100_000, limit: 1 });
  assert.match(rest.text, /100000\n/);
  assert.match((await run("yes | head -c 200000000")).text, /of 200000000 bytes cut.*the first 33554432 bytes/);

  assert.match((await run("sleep 600 & echo $! >left; echo ok")).text, /^ok\n\[Files created 1 \(left\)/);
  const left = await pidIn(project, "left");
  assert.ok(isRunning(left));
  const cancel = new AbortController();
  const call = server.call("bash", { command: "sleep 600 & echo $! >cancelled; wait" }, { signal: cancel.signal });
  const cancelled = await pidIn(project, "cancelled");
  cancel.abort();
  await assert.rejects(call);
  await until("the cancelled command to end", () => !isRunning(cancelled));
  await server.client.close();
  await until("what was left to end with the server", () => !isRunning(left));
});

Deno.test("only the active shell is listed", { ignore: lacks("detection", "zsh", "dash", "fish") }, async () => {
  using project = new Project();
  const shells = ["shell", ...SHELL_NAMES];
  const listed = async (env: Record<string, string>) => {
    await using server = await connect(project, { env });
    return (await server.names()).filter((name) => shells.includes(name));
  };
  assert.deepEqual(await listed({ HANZO_MCP_SHELL: "fish", HANZO_MCP_FORCE_SHELL: "/bin/dash" }), ["fish"]);
  assert.deepEqual(await listed({ HANZO_MCP_SHELL: "", HANZO_MCP_FORCE_SHELL: "/bin/dash" }), ["dash"]);
  assert.deepEqual(await listed({ HANZO_MCP_SHELL: "", HANZO_MCP_FORCE_SHELL: "/bin/sh" }), ["shell"]);
  assert.deepEqual(await listed({ HANZO_MCP_ALL_SHELLS: "yes" }), [...SHELL_NAMES]);
  assert.match((await project.run(["shell", "echo $ZSH_VERSION"])).stdout, /^\d/);

  project.write("detect.ts", `console.log((await import("${ROOT}/core/os/user_shell.ts")).activeShell())`);
  const detect = async (flags: string) => {
    const command = `"${Deno.execPath()}" run --no-config ${flags} detect.ts; true`;
    return (await project.run(["-c", command], { env: { HANZO_MCP_SHELL: "", SHELL: "/usr/bin/fish" } }, "dash"))
      .stdout;
  };
  if (Deno.build.os === "linux") assert.equal(await detect("-A"), "dash\n");
  // Giving up a permission closes /proc to Deno, and another program then reads it.
  if (Deno.build.os === "linux") assert.equal(await detect("-A --deny-net"), "dash\n");
  // With no way to the ancestors, the login shell comes next, and then SHELL.
  const login = Deno.readTextFileSync("/etc/passwd").match(`(?:^|\n)[^:]*:[^:]*:${Deno.uid()}:.*/(\\w+)`)?.[1];
  assert.equal(await detect("-A --deny-run"), `${shells.includes(login!) ? login : "fish"}\n`);
});

Deno.test("the listing of the command tools stays small", async () => {
  using project = new Project();
  await using server = await connect(project);
  const own = (await server.client.listTools()).tools.filter(({ name }) => /^(bash|dag|ps|npx|uvx)$/.test(name));
  assert.equal(own.length, 5);
  assert.ok(JSON.stringify(own).length < 7600, `${own.map((it) => JSON.stringify(it).length)} bytes`);
});

const ARGUMENTS = ["two words", "$HOME", "*", "it's", "--yes", ""];

Deno.test("npx passes arguments intact", { ignore: lacks("npx", "npx") }, async () => {
  using project = new Project({
    "package.json": "{}",
    "node_modules/.bin/show": `#!/bin/sh\nprintf '<%s>' "$@"; exit \${CODE:-0}\n`,
  });
  Deno.chmodSync(project.path("node_modules/.bin/show"), 0o755);
  const env = { npm_config_offline: "true", npm_config_update_notifier: "false" };
  await using server = await connect(project, { args: ["--structured"] });
  const shown = await server.call("npx", { package: "show", args: ARGUMENTS, env });
  assert.equal(shown.data.stdout, ARGUMENTS.map((it) => `<${it}>`).join(""));
  const failed = await project.run(["npx", "show", "--env", "CODE=6", "--", "--x"], { env });
  assert.deepEqual([failed.code, failed.stdout], [6, "<--x>"]);
  assert.match((await server.call("npx", { package: "--call=x" })).text, /invalid_input/);
});

Deno.test("uvx passes arguments intact", { ignore: lacks("uvx", "uvx", "python3") }, async () => {
  const info = "show-1.dist-info";
  using project = new Project({
    "show.py": "import sys\ndef main():\n  print(*sys.argv[1:], sep='|')\n  return len(sys.argv) == 1\n",
    [`${info}/METADATA`]: "Metadata-Version: 2.1\nName: show\nVersion: 1\n",
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${info}/entry_points.txt`]: "[console_scripts]\nshow = show:main\n",
    [`${info}/RECORD`]: "",
  });
  const from = "./show-1-py3-none-any.whl";
  await project.run(["-m", "zipfile", "-c", from, "show.py", info], {}, "python3");
  await using server = await connect(project, { args: ["--structured"] });
  const input = { package: "show", from, env: { UV_OFFLINE: "1" } };
  const shown = await server.call("uvx", { ...input, args: ARGUMENTS });
  assert.equal(shown.data.stdout, `${ARGUMENTS.join("|")}\n`, shown.text);
  const { id } = (await server.call("uvx", { ...input, background: true })).data;
  assert.equal((await server.call("ps", { id, wait: true })).data.exit_code, 1);
});

Deno.test("a closed pipe ends a command that never would", async () => {
  using project = new Project();
  const { stdout } = await project.run(["-c", `"$0" shell yes | head -1; "$0" dag yes | head -1`, HANZO], {}, "sh");
  assert.equal(stdout, "y\n[yes] y\n");
});
