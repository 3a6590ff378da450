// The task file, and the flags that choose and show tasks.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import { parse } from "yaml";
import { connect } from "../../support/mcp.ts";
import { lacks } from "../../support/needs.ts";
import { pageExamples } from "../../support/page_example.ts";
import { HANZO, Project, ROOT } from "../../support/project.ts";
import { isRunning, until } from "../../support/wait.ts";
import { pidIn, waitFor } from "../shell/processes.ts";
import { COPY, ran, sh, withTasks } from "./tasks.ts";

const LINUX = Deno.build.os === "linux";

function monorepo() {
  const build = (after: string[]) =>
    JSON.stringify({ tasks: { build: { ...COPY, run: `greet; ${COPY.run}`, after } } });
  const project = withTasks(
    { "all": { after: ["packages/*:build"], description: "Everything" }, "docs:build": "true" },
    {
      "packages/core/hanzo.yaml": build([]),
      "packages/ui/hanzo.yaml": build(["../core:build"]),
      "packages/web/hanzo.yaml": build([]),
      ...Object.fromEntries(["core", "ui", "web"].map((name) => [`packages/${name}/src/a`, name])),
      "bin/greet": '#!/bin/sh\necho "$GREETING"\n',
      ".env": "\uFEFF# saved on Windows\r\nexport GREETING='hello there'\r\n",
      ".gitignore": "dist\n",
    },
    { include: ["packages/*"], path: ["bin"], env_files: [".env", ".env.local"] },
  );
  Deno.chmodSync(project.path("bin/greet"), 0o755);
  return project;
}

Deno.test("included tasks get the top file's settings, and the same results from any folder", async () => {
  using project = monorepo();
  const { data } = await project.json(["run", "packages/ui:build"]);
  assert.deepEqual(data.nodes.map(({ id, stdout }) => [id, stdout]), [
    ["packages/core:build", "hello there\ncopying\n"],
    ["packages/ui:build", "hello there\ncopying\n"],
  ]);
  await sh(project, "rm -r packages/core/dist");
  assert.equal(
    await ran(project, ["build"], { cwd: project.path("packages/ui/src") }),
    "../core:build:restored build:fresh",
  );
  assert.match(
    await ran(project, ["packages/**:b*"]),
    /^packages\/core:build:fresh packages\/ui:build:fresh packages\/web:build:success$/,
  );
  assert.equal(await ran(project, ["docs:build"], { cwd: project.path("bin") }), "docs:build:success");
  assert.deepEqual((await project.json(["run"])).data.tasks.slice(0, 2), [
    { id: "all", description: "Everything" },
    { id: "docs:build", description: "" },
  ]);
  const { data: { words } } = await project.json(["completions", "bash", "--", "run", "packages/u"]);
  assert.deepEqual(words, ["packages/ui:build"]);
  assert.equal((await project.run(["completions", "bash", "--", "run", "packages/ui", ":", "b"])).stdout, "build\n");
});

Deno.test("--affected and --shard take the tasks that they should, with what those need", async () => {
  using project = monorepo();
  const planned = async (...flags: string[]) =>
    (await ran(project, ["all", "--dry-run", ...flags])).replace(/packages\/|:build:pending/g, "");
  await sh(project, "git init -q -b main; git add -A; git commit -qm one");
  assert.equal(await planned("--affected", "main"), "");
  assert.equal((await project.run(["run", "all", "--affected", "main"])).code, 0);
  project.write("packages/ui/src/new file", "");
  assert.equal(await planned("--affected", "main"), "core ui");
  await sh(
    project,
    "git clean -fdq; git checkout -qb side; git mv packages/core/src/a packages/core/a; git commit -qm two",
  );
  assert.equal(await planned("--affected", "main..."), "core ui");
  project.write("packages/web/hanzo.yaml", `${project.read("packages/web/hanzo.yaml")}\n`);
  assert.equal(await planned("--affected", "HEAD"), "web");
  assert.deepEqual(await Promise.all(["1/3", "2/3", "3/3", "4/4"].map((it) => planned("--shard", it))), [
    "core",
    "core ui",
    "web",
    "",
  ]);
  for (const flags of [["--affected", "nowhere"], ["--affected=--output=x"], ["--shard", "0/2"]]) {
    assert.equal((await project.json(["run", "all", ...flags])).error.code, "invalid_input");
  }
});

Deno.test("a matrix, arguments, inner steps and results reach the right tasks", async () => {
  const yaml = `x-strict: &strict { retries: 1 }
tasks:
  version: echo 1.10
  test:
    <<: *strict
    after: version
    matrix: { NODE: [20.10, 22] }
    env: { V: { $from: version } }
    run: printf '%s|' "$NODE" "$V" "$@" > "out-$NODE"
    inputs: [hanzo.yaml]
    outputs: ["out-\${NODE}"]
  steps:
    serial: [echo a >> order, [echo b >> order], { tool: read, input: { path: order } }]
  pipe: false | true
`;
  using project = new Project({ "hanzo.yaml": `\uFEFF${yaml.replaceAll("\n", "\r\n")}` });
  const statuses = "version:success test[NODE=20.10]:success test[NODE=22]:success";
  assert.equal(await ran(project, ["test", "--", "--json", "a b", "$HOME"]), statuses);
  assert.equal(project.read("out-20.10"), "20.10|1.10|--json|a b|$HOME|");
  assert.equal(await ran(project, ["test[NODE=22]"]), "version:success test[NODE=22]:success");
  assert.equal(project.read("out-22"), "22|1.10|");
  assert.match((await project.json(["run", "steps"])).data.nodes.at(-1).stdout, /a\n.*b\n/);
  assert.equal(await ran(project, ["pipe"]), "pipe:failed");
});

Deno.test("a mistake gives its line, and a wrong name the nearest one", async () => {
  const cases: [string, RegExp, string?][] = [
    ["tasks:\n  a:\n    run: x\n    input_s: [a]", /^hanzo\.yaml:4:5: .*did you mean "inputs"/],
    ["tasks:\n  build: x\n  a:\n    after: [biuld]", /^hanzo\.yaml:4:13: .*did you mean "build"/],
    ["tasks:\n  a: { after: b }\n  b: { after: a }", /^hanzo\.yaml:2:3: .*a → b → a/],
    ["tasks:\n  a: x\n  a: y", /^hanzo\.yaml:3:3: /],
    ["tasks:\n  a:\n    run: x\n    inputs:\n      - *.ts", /^hanzo\.yaml:5:9: .*needs quotes/],
    ["include: [lib]", /^hanzo\.yaml:1:11: There is no hanzo\.yaml in the folder lib/],
    ["remote_cache: { url: x }", /^hanzo\.yaml:1:1: unknown key/],
    ["tasks:\n  a:\n    inputs: [x]", /^hanzo\.yaml:2:3: A task needs run/],
    ["tasks: { build: x }", /did you mean "build"/, "bild"],
  ];
  await Promise.all(cases.map(async ([text, expected, name = "a"]) => {
    using project = new Project({ "hanzo.yaml": text });
    const { code, error } = await project.json(["run", name]);
    assert.match(error.message, expected);
    assert.equal(code, 2);
  }));
});

Deno.test("the schema takes the manual's task file and this project's, and refuses an unknown key", async () => {
  using project = new Project();
  const isValid = new Ajv({ strict: false }).compile(JSON.parse((await project.run(["run", "--schema"])).stdout));
  for (const text of [pageExamples("tasks.md", "yaml")[0], Deno.readTextFileSync(`${ROOT}/hanzo.yaml`)]) {
    assert.ok(isValid(parse(text)), JSON.stringify(isValid.errors));
  }
  assert.ok(isValid({ "x-a": 1, tasks: { a: true, b: { run: "x", matrix: { N: [20] } } } }));
  assert.ok(!isValid({ tasks: { a: { run: "x", input_s: [] } } }));
});

Deno.test("a failed run ends with a recap, and --failed takes it up again", async () => {
  using project = withTasks({
    ok: "true",
    bad: 'seq 100; echo "no $1" >&2; test -e fixed || exit 3',
    last: { after: "bad", run: "true" },
  });
  const { code, stderr } = await project.run(["run", "ok", "bad", "last", "-k", "--junit", "r.xml", "--", "a b"]);
  assert.equal(code, 3);
  assert.match(
    stderr,
    /bad failed with exit code 3\n {2}\| 86\n[^]*\| 100\n {2}\| no a b\n.*: hanzo run bad -- 'a b'\n/,
  );
  assert.match(project.read("r.xml"), /name="hanzo run" tests="3" failures="1"/);
  project.write("fixed", "");
  const { data } = await project.json(["run", "--failed"]);
  assert.deepEqual(data.nodes.map(({ id, stderr }) => id + stderr), ["badno a b\n", "last"]);
  assert.equal(await ran(project, ["--failed"]), "");
});

Deno.test("finally runs after success, failure and an interrupt, in both commands", async () => {
  const step = (run: string) => ({ run, finally: "echo done >> cleaned" });
  using project = withTasks({
    a: step("true"),
    b: step("exit 4"),
    c: step("echo $$ > pid; sleep 600"),
    d: { run: "true", finally: "exit 5" },
  });
  const codes = await Promise.all(
    [["run", "a"], ["run", "b"], ["run", "d"], ["dag", JSON.stringify(step("exit 6"))]].map((it) => project.run(it)),
  );
  assert.deepEqual(codes.map(({ code }) => code), [0, 4, 5, 6]);
  const child = project.spawn(["run", "c"]);
  await pidIn(project, "pid");
  child.kill("SIGINT");
  assert.equal((await child.output()).code, 130);
  await child.stdin.close();
  assert.equal(project.read("cleaned"), "done\n".repeat(4));
});

Deno.test("a secret is in no output, report, key or stored file, and still reaches a later task", async () => {
  const env = { TOKEN: "made-up-token-1" };
  using project = withTasks({
    a: { run: 'printf "${TOKEN:0:5}"; sleep 0.05; echo "${TOKEN:5}"', secrets: ["TOKEN"], inputs: ["hanzo.yaml"] },
    b: { run: 'echo "$TOKEN" >&2; exit 1', after: "a" },
    give: 'echo "$TOKEN"',
    take: { run: 'test "$GOT" = "$TOKEN"', env: { GOT: { $from: "give" } } },
  });
  const { stdout, stderr } = await project.run(["run", "b", "--junit", "../home/r.xml"], { env });
  assert.equal(stdout, "[a] ***\n");
  assert.doesNotMatch(stderr, /made-up/);
  assert.equal(await ran(project, ["take"], { env }), "give:success take:success");
  assert.equal(await ran(project, ["a"], { env: { TOKEN: "another" } }), "a:fresh");
  assert.equal((await project.run(["-r", "made-up", project.home], {}, "grep")).stdout, "");
  assert.equal(
    (await project.run(["dag", '{"run": "echo $TOKEN", "secrets": "TOKEN"}'], { env })).stdout,
    "[echo $TOKEN] ***\n",
  );
});

Deno.test("under GitHub Actions, no name or quoted text becomes a command", async () => {
  const lines = [
    "::warning::own",
    "x ##[error]a",
    "::stop-commands::tok",
    "::error::quoted",
    "::tok::",
    "::notice::again",
  ];
  const name = "::error::##[error]name";
  using project = withTasks({ [name]: { run: "cat text; exit 1", inputs: ["src", "no\n::error::match"] } }, {
    text: `${lines.join("\n")}\n`,
    "src/a": "",
  });
  const env = { GITHUB_ACTIONS: "true" };
  await project.run(["run", name], { env });
  project.write("src/##[error]\n::error::file", "");
  const commandsOf = async (...args: string[]) => {
    const { stdout, stderr } = await project.run(["run", ...args], { env });
    assert.doesNotMatch(stdout + stderr, /##\[/);
    return (stdout + stderr).split(/[\r\n]/).flatMap((line) =>
      /^\s*::([\w-]+)(?:::| )(\w*)/.exec(line)?.slice(1).join(" ").trim() ?? []
    );
  };
  assert.deepEqual(await commandsOf(name, "--why"), ["group", "warning own", "notice again", "endgroup", "error"]);
  for (
    const args of [["--list"], [name, "--json"], [name, "--events"], [name, "--dry-run"], [name, "--graph"], [
      "x\n::error::y",
    ]]
  ) {
    assert.deepEqual(await commandsOf(...args), []);
  }
});

Deno.test(
  "--audit names what a task read or wrote undeclared, and sums up ignored folders",
  { ignore: !LINUX },
  async () => {
    const run =
      "cat src/a dist/a node_modules/x/y >/dev/null; echo > tmp; rm tmp; mkdir -p out/deep; echo > out/deep/f";
    const complete = { after: "build", run, inputs: ["src/a"], outputs: ["out"] };
    const files = { "src/a": "", "node_modules/x/y": "", "config/b.json": "", "gone": "" };
    using project = withTasks({
      build: COPY,
      complete,
      leaky: { ...complete, run: `${run}; cat config/*; rm gone; mkdir -p n/m; echo > n/m/o` },
    }, files);
    const good = await project.run(["run", "complete", "--audit"]);
    assert.equal(good.code, 0, good.stderr);
    assert.match(good.stdout, /complete read 1 file in node_modules/);
    const { error, data } = await project.json(["run", "leaky", "--audit"]);
    assert.equal(error.code, "undeclared_files");
    assert.deepEqual(data.nodes[1].undeclared, { read: ["config/b.json"], written: ["gone", "n/m/o"] });
  },
);

Deno.test("--watch reruns a build, restarts only the server after it, follows the file, and leaves no process", async () => {
  const server = (name: string) => ({ run: `echo $$ > ${name}; echo up; sleep 600`, ready: "up" });
  const tasks = {
    build: COPY,
    api: { ...server("api"), after: "build" },
    web: "echo $$ > web; sleep 600",
    dev: { after: ["api", "web"] },
  };
  using project = withTasks(tasks, { "src/a": "one" });
  const child = project.spawn(["run", "dev", "--watch"]);
  const output = child.output();
  const restarted = (name: string, old: number) =>
    until(`a new ${name}`, async () => await pidIn(project, name) !== old);
  try {
    const [api, web] = [await pidIn(project, "api"), await pidIn(project, "web")];
    project.write("src/a", "two");
    await restarted("api", api);
    assert.deepEqual([project.read("dist/a"), isRunning(api), isRunning(web)], ["two", false, true]);
    project.write("hanzo.yaml", "tasks: [");
    await until("the old server's end", () => !isRunning(web));
    project.write("hanzo.yaml", JSON.stringify({ tasks: { ...tasks, web: `touch edited; ${tasks.web}` } }));
    await restarted("web", web);
    assert.ok(existsSync(project.path("edited")));
  } finally {
    child.kill("SIGINT");
    await child.stdin.close();
  }
  assert.equal((await output).code, 130);
  for (const name of ["api", "web"]) assert.ok(!isRunning(await pidIn(project, name)), name);
});

Deno.test("a service that is asked for outlasts the other tasks, and one that only serves does not", async () => {
  using project = withTasks({
    db: { run: `echo up; ${waitFor("stop")}; touch ended`, ready: "up" },
    test: { after: "db", run: "true" },
    stop: "touch stop",
  });
  assert.equal(await ran(project, ["test"]), "db:success test:success");
  assert.ok(!existsSync(project.path("ended")));
  assert.equal(await ran(project, ["db", "stop"]), "db:success stop:success");
  assert.ok(existsSync(project.path("ended")));
});

Deno.test(
  "an interactive task has a terminal and its input, alone",
  { ignore: !LINUX || lacks("terminal", "script") },
  async () => {
    const ask = {
      run: "test ! -e busy; test -t 1; printf 'Name? '; read -r name </dev/tty; echo \"hi $name\"",
      interactive: true,
    };
    using project = withTasks({ other: "touch busy; sleep 0.2; rm busy", ask, cat: { run: "cat", interactive: true } });
    assert.equal((await project.run(["run", "cat"], { stdin: "piped" })).stdout, "piped");
    const child = project.spawn(["-qefc", `'${HANZO}' run other ask`, "/dev/null"], {
      env: { SHELL: "/bin/sh", TERM: "xterm" },
    }, "script");
    const keyboard = child.stdin.getWriter();
    let screen = "";
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      const asked = screen.includes("Name? ");
      if ((screen += text).includes("Name? ") && !asked) await keyboard.write(new TextEncoder().encode("Ada\r"));
    }
    await Promise.allSettled([keyboard.close(), child.stderr.cancel()]);
    assert.equal((await child.status).code, 0, screen);
    assert.match(screen, /Name\? Ada\r\nhi Ada\r\n/);
  },
);

Deno.test("for a model, a task file widens nothing", async () => {
  const show = { run: 'echo "[$MADE_UP_KEY$FROM_FILE]"', inputs: ["src"], pass_env: ["MADE_UP_KEY"] };
  const tasks = {
    show,
    probe: { ...COPY, runtime_inputs: ["touch probed"] },
    last: { run: "true", finally: "touch probed" },
  };
  using project = withTasks(tasks, { "src/a": "", ".env": "FROM_FILE=x", "../outside/hanzo.yaml": "tasks: { a: x }" }, {
    env_files: [".env"],
  });
  project.configure({ rules: { deny: [{ command: "touch" }] } });
  await using server = await connect(project, { env: { MADE_UP_KEY: "made-up" } });
  assert.match(
    (await server.call("run", { tasks: ["show"] })).text,
    /^\[\]\nWarning: The variables of \.env are left out/m,
  );
  for (const task of ["probe", "last"]) assert.match((await server.call("run", { tasks: [task] })).text, /rules\.deny/);
  assert.ok(!existsSync(project.path("probed")));
  project.write("hanzo.yaml", "include: [../outside]");
  for (const input of [{}, { file: "../outside/hanzo.yaml" }, { cwd: "../outside" }]) {
    assert.match((await server.call("run", input)).text, /outside the allowed folders/);
  }
});

Deno.test("a file that deny_read hides gives a model neither variables nor tasks", async () => {
  const files = { "private/vars": "A=made-up", "private/hanzo.yaml": "made-up: 1" };
  using project = withTasks({ show: 'echo "[$A]"' }, files, { env_files: ["private/vars"] });
  project.configure({ sandbox_policy: { deny_read: [project.path("private")] } });
  await using server = await connect(project);
  for (const input of [{ tasks: ["show"] }, { file: "private/hanzo.yaml" }]) {
    const { text } = await server.call("run", input);
    assert.match(text, /are left out|is hidden/);
    assert.doesNotMatch(text, /made-up/);
  }
});

Deno.test("tasks in no order whose outputs overlap get a warning", async () => {
  const css = { run: "mkdir -p dist/css", inputs: ["src"], outputs: ["dist/css"] };
  using project = withTasks({ js: COPY, css, later: { ...css, after: "js" } }, { "src/a": "" });
  const warningsOf = async (...names: string[]) => (await project.json(["run", "-j1", ...names])).data.warnings;
  assert.match((await warningsOf("js", "css"))[0], /^js and css both have dist\/css/);
  assert.equal(await warningsOf("later"), undefined);
});
