import assert from "node:assert/strict";
import { mkdirSync, readdirSync } from "node:fs";
import { HANZO, Project, ROOT } from "../support/project.ts";
import { isRunning, until } from "../support/wait.ts";

Deno.test("--version is the project's, and help derives from the declarations", async () => {
  using project = new Project();
  const { version } = JSON.parse(Deno.readTextFileSync(`${ROOT}/deno.json`));
  assert.equal((await project.run(["--version"])).stdout, `hanzo ${version}\n`);
  assert.match((await project.run([])).stdout, /\n {2}fs +Read[^]*\n {2}mcp +Serve/);
  assert.match(
    (await project.run(["fs", "read", "--help"])).stdout,
    /EXAMPLES\n +hanzo fs read[^]*--limit[^]*--workspace/,
  );
});

Deno.test("exit codes tell failure, misuse and denial apart, and --json is one object", async () => {
  using project = new Project({ "a.txt": "a\n", "-n": "dash\n" });
  const cases = [
    [["fs", "read", "b.txt"], 1, "path_not_found"],
    [["fs", "read"], 2, "invalid_input"],
    [["fs", "reed"], 2, "invalid_input"],
    [["fs", "read", "a.txt", "--limt", "1"], 2, "invalid_input"],
    [["fs", "read", "a.txt", "--limit", "many"], 2, "invalid_input"],
    [["fs", "read", "a.txt", "--workspace", "nowhere"], 2, "invalid_config"],
    [["call", "raed", "{}"], 2, "unknown_tool"],
    [["call", "read", "{oops"], 2, "invalid_input"],
    [["call", "read", "[".repeat(100_000)], 2, "invalid_input"],
    [["fs", "read", "../home"], 126, "path_outside_workspace"],
    [["shell", "exit 7"], 7, "command_failed"],
  ];
  for (const [args, exit, code] of cases) {
    const result = await project.json(args);
    assert.deepEqual([result.code, result.ok, result.error.code], [exit, false, code], args.join(" "));
  }
  const failed = await project.run(["fs", "read", "b.txt"]);
  assert.deepEqual([failed.stdout, failed.stderr.includes("\x1b")], ["", false]);
  assert.equal((await project.run(["fs", "read", "--", "-n"])).stdout, "dash\n");
  assert.match((await project.call("read", { path: "a.txt" })).data.content, /^a\n?$/);
});

Deno.test("an unknown flag's error tells how to pass a word that starts with a dash", async () => {
  using project = new Project();
  for (const flag of ["-y", "--yes"]) {
    const { code, stderr } = await project.run(["mcp", "add", "x", "npx", flag, "server"]);
    assert.equal(code, 2);
    assert.match(stderr, new RegExp(`There is no flag ${flag}\\b.*\nPut -- before`));
  }
  assert.doesNotMatch((await project.run(["todo", "list", "-y"])).stderr, /Put --/);
});

Deno.test("a value attached to its flag may be empty, span lines or follow one letter", async () => {
  using project = new Project({ "a.txt": "one two\nthree\n" });
  await project.run(["fs", "edit", "a.txt", "--old-string= two", "--new-string="]);
  assert.equal(project.read("a.txt"), "one\nthree\n");
  await project.run(["fs", "write", "b.txt", "--content=--x 100%\r\n-y\n"]);
  assert.equal(project.read("b.txt"), "--x 100%\r\n-y\n");
  assert.match((await project.run(["fs", "search", "-C1", "one"])).stdout, /three/);
  const graph = await project.run(["dag", "-j1", "echo ran"]);
  assert.deepEqual([graph.code, graph.stdout.includes("ran")], [0, true]);
  await project.run(["fs", "write", "c.txt", "--content", "-C1"]);
  assert.equal((await project.json(["fs", "search", "--", "-C1"])).ok, true);
  assert.equal(project.read("c.txt"), "-C1");
});

Deno.test("tools disable and enable are saved, listed and checked", async () => {
  using project = new Project();
  const disabled = async () =>
    (await project.json(["tools", "list"])).data.tools.filter((it) => !it.enabled).map((it) => it.name);
  await Promise.all(["read", "jq", "curl"].map((name) => project.run(["tools", "disable", name])));
  assert.deepEqual((await disabled()).sort(), ["curl", "jq", "read"]);
  await project.run(["tools", "enable", "jq", "curl"]);
  assert.deepEqual(await disabled(), ["read"]);
  assert.match((await project.run(["tools", "disable", "raed"])).stderr, /did you mean "read"/);
  await project.run(["tools", "disable", "fs"]);
  assert.match((await project.run(["tools", "enable", "read"])).stderr, /still disabled.*enable fs/);

  const states = `${project.home}/mcp/tool_states.json`;
  project.write(states, "{broken");
  assert.equal((await project.json(["tools", "enable", "fs"])).error.code, "invalid_config");
  assert.equal(project.read(states), "{broken");
});

Deno.test("a relative home and cache start from the current folder, for hanzo's children too", async () => {
  using project = new Project({ "sub/a.txt": "" });
  mkdirSync(project.env.HANZO_CACHE_DIR, { recursive: true, mode: 0o700 });
  Deno.symlinkSync(project.env.HANZO_CACHE_DIR, project.path("cache"));
  const env = { HANZO_HOME: "state", HANZO_CACHE_DIR: "cache" };
  await project.run(["tools", "disable", "lsp"], { env });
  const refused = await project.call("lsp_status", {}, ["--workspace", "sub"], { env });
  await project.run(["keeper", "stop", "--workspace", "sub"], { env });
  assert.equal(refused.error?.code, "tool_disabled");
  assert.equal((await project.run(["jq", "-n", "1", "--workspace", "sub"], { env })).stdout, "1\n");
  assert.deepEqual(readdirSync(project.path("sub")), ["a.txt"]);
});

Deno.test("a closed pipe ends a command quietly", async () => {
  using project = new Project({ "big.txt": "line\n".repeat(500_000) });
  const { stdout, stderr } = await project.run(["-c", '"$0" fs read big.txt | head -n 1', HANZO], {}, "sh");
  assert.deepEqual([stdout, stderr], ["line\n", ""]);
});

for (const [signal, exit] of [["SIGINT", 130], ["SIGTERM", 143]]) {
  Deno.test(`${signal} ends the command's processes and exits with ${exit}`, async () => {
    using project = new Project({ pid: "" });
    const child = project.spawn(["shell", "sleep 600 & echo $! > pid; wait"]);
    const pid = Number(await until("the command", () => project.read("pid")));
    child.kill(signal);
    assert.equal((await child.output()).code, exit);
    await until("the process to end", () => !isRunning(pid));
    await child.stdin.close();
  });
}

Deno.test("hanzo runs through a link to it", async () => {
  using project = new Project({ "a.txt": "otter\n" });
  const link = `${project.root}/hanzo`;
  Deno.symlinkSync(HANZO, link);
  const { code, stdout, stderr } = await project.run(["fs", "search", "otter"], {}, link);
  assert.deepEqual([code, stdout], [0, "a.txt:1:otter\n"], stderr);
});

Deno.test("a mistyped flag or command gets a suggestion only when one is really near", async () => {
  using project = new Project();
  const guessFor = async (line) => {
    const { code, stderr } = await project.run(line.split(" "));
    assert.equal(code, 2, line);
    return /did you mean `?([\w-]+)/.exec(stderr)?.[1];
  };
  const near = { "fs raed": "read", dga: "dag", "dag --keep": "--keep-going", "fs read --no-netwrok": "--no-network" };
  for (const [line, name] of Object.entries(near)) assert.equal(await guessFor(line), name, line);
  for (const line of ["foo", "git", "build", "fs cat", "fs read --foo", "dag --color", "fs search --verbose"]) {
    assert.equal(await guessFor(line), undefined, line);
  }
});
