// The rule that a step is skipped only if running it would give the same result, and what a restore may touch.
import assert from "node:assert/strict";
import { existsSync, globSync, rmSync } from "node:fs";
import fc from "fast-check";
import { hashBytes } from "../../../core/os/snapshot/hash.ts";
import { connect } from "../../support/mcp.ts";
import { Project } from "../../support/project.ts";
import { UserProject } from "../../support/user.ts";
import { until } from "../../support/wait.ts";
import { waitFor } from "../shell/processes.ts";
import { COPY, ran, sh, treeOf, withTasks } from "./tasks.ts";

interface Case {
  steps: Record<string, object>;
  change: string | Record<string, string>;
  why: RegExp;
}

const reads = (inputs: string[], more = {}) => ({ test: { run: "true", inputs, ...more } });
const CHANGES: Record<string, Case> = {
  "a dependency's output": {
    steps: { build: COPY, ...reads(["a"], { after: ["build"] }) },
    change: "echo 2 > src/a",
    why: /dependency build changed/,
  },
  "an output further back": {
    steps: {
      build: COPY,
      ui: { run: "touch ui", outputs: ["ui"], after: ["build"] },
      ...reads(["a"], { after: ["ui"] }),
    },
    change: "echo 2 > src/a",
    why: /dependency ui changed/,
  },
  "the key of a dependency with no outputs": {
    steps: { lint: { run: "true", inputs: ["src"] }, ...reads(["a"], { after: ["lint"] }) },
    change: "echo 2 > src/a",
    why: /dependency lint changed/,
  },
  "a denied file": { steps: reads(["src", ".env*"]), change: "echo A=2 > .env", why: /^a denied file changed$/ },
  "a name that reads as a pattern": {
    steps: reads(["a", "app/(shop)/**", "app/[id]/*.ts"]),
    change: "echo 2 > 'app/(shop)/p'; rm app/*/q.ts",
    why: /p changed, .*q\.ts is gone/,
  },
  "a mode": { steps: reads(["src/*"]), change: "chmod +x src/a", why: /^src\/a changed$/ },
  "a file behind a link": { steps: reads(["links/**/a"]), change: "echo 2 > src/a", why: /^links\/src\/a changed$/ },
  "a declared variable": {
    steps: reads(["a"], { env_inputs: ["GITHUB_SHA"] }),
    change: { GITHUB_SHA: "2" },
    why: /variable GITHUB_SHA is new/,
  },
};

for (const [name, { steps, change, why }] of Object.entries(CHANGES)) {
  Deno.test(`a step runs again after a change to ${name}`, async () => {
    const commands = Object.entries(steps).map(([id, step]) => ({ id, ...step }));
    await Promise.all([["run", "test"], ["dag", "-f", "dag.json"]].map(async (args) => {
      const files = { a: "", "src/a": "1", ".env": "A=1", "app/(shop)/p": "1", "app/[id]/q.ts": "", "links/b": "" };
      using project = withTasks(steps, { ...files, "dag.json": JSON.stringify(commands) });
      Deno.symlinkSync("../src", project.path("links/src"));
      const last = async (env = {}) => (await project.json([...args, "--why"], { env })).data.nodes.at(-1);
      assert.deepEqual([(await last()).status, (await last()).status], ["success", "fresh"]);
      if (typeof change === "string") await sh(project, change);
      const node = await last(typeof change === "string" ? {} : change);
      assert.equal(node.status, "success");
      assert.match(node.why, why);
    }));
  });
}

Deno.test("a cached task sees only what it declares, and a dag step's key has every variable but the volatile", async () => {
  const show = {
    run: "echo $A-$B-$C-$LANG",
    inputs: ["hanzo.yaml", "typo"],
    env_inputs: ["A"],
    pass_env: ["B"],
    runtime_inputs: ["cat v"],
  };
  using project = withTasks({ show, plain: "echo $C" }, { v: "1" });
  const env = { A: "a", B: "b", C: "c", LANG: "tr_TR.UTF-8" };
  const { stdout, stderr } = await project.run(["run", "show", "plain", "-j1"], { env });
  assert.match(stdout, /^\[show\] a-b--(C|en_US)\.UTF-8\n\[plain\] c\n$/);
  assert.match(stderr, /no file matches typo/);
  assert.equal(await ran(project, ["show"], { env: { A: "a", B: "2", C: "2" } }), "show:fresh");
  project.write("v", "2");
  assert.equal(await ran(project, ["show"], { env }), "show:success");

  const status = async (env: Record<string, string>, ...flags: string[]) =>
    (await project.json(["dag", '{"run": "true", "inputs": "v"}', ...flags], { env })).data.nodes[0].status;
  await status({});
  assert.equal(await status({ GITHUB_RUN_ID: "2", TERM: "x" }), "fresh");
  assert.equal(await status({}, "--force"), "success");
  assert.equal(await status({ TERMS_URL: "x" }), "success");
  assert.equal(await status({ TERMS_URL: "x", CI_MODE: "x" }), "success");
});

Deno.test("a formatter settles after one more run, and runs when the old text is back", async () => {
  const step = { run: "tr a-z A-Z < a > b; mv b a", inputs: ["a"] };
  await Promise.all([["run", "fmt"], ["dag", JSON.stringify(step)]].map(async (args) => {
    using project = withTasks({ fmt: step }, { a: "text" });
    const status = async () => (await project.json(args)).data.nodes[0].status;
    assert.deepEqual([await status(), await status(), await status()], ["success", "success", "fresh"]);
    project.write("a", "text");
    assert.deepEqual([await status(), project.read("a")], ["success", "TEXT"]);
  }));
});

Deno.test("nothing is recorded of a failure, or of a run whose input was edited and put back meanwhile", async () => {
  const run = `touch began; ${waitFor("edited")}; cp a out; touch copied; ${waitFor("back")}; test ! -e broken`;
  using project = withTasks({ copy: { run, inputs: ["a"], outputs: ["out"] } }, { a: "1" });
  const first = ran(project, ["copy"]);
  await sh(project, `${waitFor("began")}; printf 2 > a; touch edited; ${waitFor("copied")}; printf 1 > a; touch back`);
  await first;
  assert.deepEqual([await ran(project, ["copy"]), project.read("out")], ["copy:success", "1"]);
  project.write("broken", "");
  assert.deepEqual([await ran(project, ["copy", "--force"]), await ran(project, ["copy"])], [
    "copy:failed",
    "copy:failed",
  ]);
});

Deno.test("two runs at once take turns on a task, and the second finds it done", async () => {
  using project = withTasks({
    slow: { run: `echo x >> runs; ${waitFor("go")}; touch out`, inputs: ["hanzo.yaml"], outputs: ["out"] },
  });
  const first = ran(project, ["slow"]);
  await until("the first run", () => existsSync(project.path("runs")));
  const second = project.spawn(["run", "slow"]);
  let said = "";
  for await (const text of second.stderr.pipeThrough(new TextDecoderStream())) {
    if ((said += text).includes("waits for its turn")) project.write("go", "");
  }
  await Promise.all([first, second.status, second.stdin.close(), second.stdout.cancel()]);
  assert.deepEqual([project.read("runs"), /1 fresh/.test(said)], ["x\n", true]);
});

Deno.test("a restore gives exactly the outputs, in another checkout too, and leaves all else and undo alone", async () => {
  const build = {
    ...COPY,
    run: "echo copying; mkdir -p dist/empty; cp -R src/. dist; echo 1 > x.gen",
    outputs: ["dist", "!dist/**/*.keep", "*.gen"],
  };
  const files = { "src/a": "a", "src/deep/b": "b" };
  using project = withTasks({ build }, files);
  await sh(project, "chmod +x src/a; ln -s deep/b src/link");
  await ran(project, ["build"]);
  const built = treeOf(project.path("dist"));
  await project.run(["fs", "write", "note", "mine"]);
  await sh(
    project,
    "cd dist; rm -r deep link empty; mkdir link old; touch deep link/x stale old/y old/z.keep ../y.gen; chmod -x a",
  );
  const { stdout, stderr } = await project.run(["run", "build"]);
  assert.deepEqual([stdout, /1 restored/.test(stderr)], ["[build] copying\n", true]);
  assert.deepEqual(treeOf(project.path("dist")), { ...built, old: "/", "old/z.keep": "" });
  assert.deepEqual(globSync("*.gen", { cwd: project.dir }), ["x.gen"]);
  assert.equal(await ran(project, ["build"]), "build:fresh");
  await project.run(["fs", "undo"]);
  assert.deepEqual([existsSync(project.path("note")), existsSync(project.path("dist/deep/b"))], [false, true]);

  await sh(project, "mkdir ../second; cp -R src hanzo.yaml ../second");
  assert.equal(await ran(project, ["build"], { cwd: project.path("../second") }), "build:restored");
  assert.deepEqual(treeOf(project.path("../second/dist")), built);

  project.write("dist/a", "edited");
  const { change_id } = (await project.json(["run", "build"])).data.nodes[0];
  assert.equal((await project.run(["fs", "undo", change_id])).code, 0);
  assert.equal(project.read("dist/a"), "edited");
});

Deno.test("a damaged or hostile entry is a miss with a warning, and writes nothing", async () => {
  using project = withTasks({ build: COPY }, { "src/a": "content" });
  const hash = await hashBytes("content");
  const contentPath = (hash: string) => `${project.home}/cache/content/${hash.slice(0, 2)}/${hash}`;
  const resultPath = () => globSync(`${project.home}/cache/results/*`)[0];
  const file = (path: string) => ({ path, kind: "file", mode: 0o644, hash });
  const link = (path: string, hash: string) => ({ path, kind: "link", mode: 0o777, hash });
  const listing = (...files: object[]) => async () => {
    const text = JSON.stringify(files);
    project.write(contentPath(await hashBytes(text)), text);
    project.write(
      resultPath(),
      JSON.stringify({ ...JSON.parse(project.read(resultPath())), files: await hashBytes(text) }),
    );
  };
  const damages = [
    () => project.write(contentPath(hash), "CONTENT"),
    () => project.write(resultPath(), '{"version": 1'),
    listing(file("planted")),
    listing(file("dist/../planted")),
    listing(file(project.path("planted"))),
    listing(link("dist/up", ".."), file("dist/up/planted")),
    listing(link("dist/out", "../../home")),
    listing(file("dist/.git/hooks/planted")),
  ];
  await ran(project, ["build"]);
  for (const damage of damages) {
    await damage();
    rmSync(project.path("dist"), { recursive: true });
    const { data } = await project.json(["run", "build"]);
    assert.match(data.warnings[0], /^The cached result of build was not used/);
    assert.deepEqual([data.nodes[0].status, existsSync(project.path("planted"))], ["success", false]);
  }
  rmSync(project.path("dist"), { recursive: true });
  assert.equal(await ran(project, ["build"]), "build:restored");
});

Deno.test("a denied output is never stored, and a model's result stays in its checkout", async () => {
  using project = withTasks({
    env: { run: "echo KEY=made-up-$((1+1)) > .env", inputs: ["src"], outputs: [".env"] },
    build: COPY,
  }, { "src/a": "" });
  assert.deepEqual([await ran(project, ["env"]), await ran(project, ["env"])], ["env:success", "env:fresh"]);
  assert.equal((await project.run(["-r", "made-up-2", project.home], {}, "grep")).stdout, "");
  await using server = await connect(project);
  assert.match((await server.call("run", { tasks: ["build"] })).text, /1 success/);
  assert.equal(await ran(project, ["build"]), "build:fresh");
  await sh(project, "mkdir ../second; cp -R src hanzo.yaml ../second");
  assert.equal(await ran(project, ["build"], { cwd: project.path("../second") }), "build:success");
});

Deno.test("the cache keeps to its cap by dropping what was used longest ago, and can be cleared", async () => {
  const task = (name: string) => ({
    run: `head -c 30000 /dev/urandom > ${name}`,
    inputs: ["hanzo.yaml"],
    outputs: [name],
  });
  using project = withTasks({ a: task("a"), b: task("b"), c: task("c") });
  project.configure({ cache: { max_bytes: 85_000 } });
  for (const name of ["a", "b", "a", "c"]) await ran(project, [name]);
  const { data } = await project.json(["cache", "status"]);
  assert.ok(data.results === 2 && data.bytes < 85_000, JSON.stringify(data));
  await sh(project, "rm a b c");
  assert.equal(await ran(project, ["a", "c"]), "a:restored c:restored");
  await project.run(["cache", "clear"]);
  assert.equal(await ran(project, ["a"]), "a:success");
});

Deno.test("with a home that cannot be written, steps run, with one warning", async () => {
  using project = new UserProject({ "hanzo.yaml": JSON.stringify({ tasks: { build: COPY } }), "src/a": "" });
  Deno.chmodSync(project.home, 0o500);
  for (const args of [["run", "build"], ["dag", JSON.stringify(COPY)]]) {
    const { code, stderr } = await project.run(args);
    assert.deepEqual([code, stderr.match(/Results cannot be kept/g)?.length], [0, 1], stderr);
  }
  Deno.chmodSync(project.home, 0o700);
});

Deno.test("after any edits, removals and branch switches, a cached run leaves what a forced one does", async () => {
  const tasks = {
    lib: { run: "rm -rf out/lib; mkdir -p out; cp -R src out/lib", inputs: ["src"], outputs: ["out/lib"] },
    list: { after: "lib", run: "find out/lib | sort > out/list", inputs: ["conf"], outputs: ["out/list"] },
    app: {
      after: "list",
      run: "cat conf out/list $(find out/lib -type f | sort) > out/app",
      inputs: ["c*"],
      outputs: ["out/a*"],
    },
  };
  const path = fc.constantFrom(
    "src/a",
    "src/b",
    "src/d/a",
    "conf",
    "out/lib/a",
    "out/lib/extra",
    "out/list",
    "out/app",
  );
  const change = fc.oneof(
    fc.tuple(path, fc.constantFrom(1, 2)).map(([path, text]) => `mkdir -p $(dirname ${path}); echo ${text} > ${path}`),
    fc.constantFrom("src/a", "src/d", "out", "out/lib/keep", "out/app").map((path) => `rm -rf ${path}`),
    path.map((path) => `test ! -e ${path} || chmod +x ${path}`),
    fc.constantFrom("main", "side").map((branch) =>
      `git add -A; git commit -qm x --allow-empty; git checkout -q ${branch}`
    ),
  );
  using project = withTasks(tasks, { "src/keep": "", conf: "", ".gitignore": "out\n" });
  await sh(project, "git init -q -b main; git add -A; git commit -qm x; git branch side");
  using oracle = new Project();
  await using server = await connect(project, { args: ["--sandbox", "danger-full-access"] });
  const seen = new Set<string>();
  for (
    const [round, changes] of fc.sample(fc.array(change, { minLength: 1, maxLength: 3 }), { seed: 17, numRuns: 24 })
      .entries()
  ) {
    await sh(project, changes.join("\n"));
    // A server follows the kernel's events, and the command line goes by the files' times.
    const report = round % 3 ? (await server.call("run", { tasks: ["app"] })).text : await ran(project, ["app"]);
    for (const [status] of report.matchAll(/success|fresh|restored|failed/g)) seen.add(status);
    await sh(
      oracle,
      `rm -rf ./*; cd '${project.dir}'; cp -R src conf '${oracle.dir}'; cd '${oracle.dir}'; ${
        Object.values(tasks).map(({ run }) => run).join(";")
      }`,
    );
    assert.deepEqual(treeOf(project.path("out")), treeOf(oracle.path("out")), `round ${round}: ${changes}\n${report}`);
  }
  assert.deepEqual([...seen].sort(), ["fresh", "restored", "success"]);
});
