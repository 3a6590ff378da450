import assert from "node:assert/strict";
import { copyFileSync, existsSync, globSync, mkdirSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { connect } from "../support/mcp.ts";
import { HANZO, Project } from "../support/project.ts";

using head = Deno.openSync(HANZO);
const start = new Uint8Array(2);
head.readSync(start);
const ignore = new TextDecoder().decode(start) !== "#!";

Deno.test("a copy of the one file survives six first runs at once, and leaves no litter", { ignore }, async () => {
  using project = new Project({ "a.txt": "needle\n" });
  const copy = `${project.root}/a copy`;
  copyFileSync(HANZO, copy);
  const env = { HANZO_CACHE_DIR: `${project.root}/the cache`, PATH: "/nowhere" };
  const runs = await Promise.all(
    Array.from({ length: 6 }, () => project.run(["fs", "search", "needle"], { env }, copy)),
  );
  for (const { code, stdout, stderr } of runs) assert.deepEqual([code, /needle/.test(stdout), stderr], [0, true, ""]);
  const kinds = readdirSync(env.HANZO_CACHE_DIR).map((name) => name.split("-")[0]);
  assert.deepEqual(kinds.sort(), ["app", "assets", "code", "deno"]);
});

Deno.test("a first run unpacks only what it needs, and what is damaged is unpacked again", { ignore }, async () => {
  using project = new Project({ "a.txt": "needle\n" });
  const cache = `${project.root}/cache`;
  const run = (...args) => project.run(args, { env: { HANZO_CACHE_DIR: cache } });
  const only = (pattern) => {
    const paths = globSync(`${cache}/${pattern}`);
    assert.equal(paths.length, 1, pattern);
    return paths[0];
  };
  assert.equal((await run("dag", "false")).code, 1);
  assert.ok(!existsSync(`${cache}/assets`));
  for (const file of ["app-*/main.js", "deno-*/deno"]) {
    Deno.writeTextFileSync(only(file), "");
    assert.equal((await run("dag", "false")).code, 1, file);
  }
  const uses = [["rg", ["fs", "search", "needle"], /needle/], ["jq.wasm", ["jq", "-n", "6 * 7"], /^42/]];
  for (const [name, args, expected] of uses) {
    assert.match((await run(...args)).stdout, expected);
    const path = only(`assets/*/${name}`);
    const zeros = new Uint8Array(Deno.statSync(path).size);
    for (const damage of [() => Deno.truncateSync(path), () => rmSync(path), () => Deno.writeFileSync(path, zeros)]) {
      damage();
      assert.match((await run(...args)).stdout, expected, name);
    }
  }
  // The header checks only the files that every start loads.
  for (const file of globSync(`${cache}/app-*/*.js`)) {
    if (Deno.readTextFileSync(file).includes('name:"jq"')) Deno.truncateSync(file);
  }
  assert.match((await run("jq", "-n", "1")).stderr, /damaged_state.*Start hanzo again/);
  assert.equal((await run("jq", "-n", "1")).stdout, "1\n");
});

Deno.test("what older builds unpacked is pruned, and nothing else", { ignore }, async () => {
  using project = new Project({ "a.txt": "a\n" });
  const cache = `${project.root}/cache`;
  const [old, previous] = ["0", "1"].map((digit) => digit.repeat(16));
  for (const [id, days] of [[old, 3], [previous, 1]]) {
    for (const name of [`code/app-${id}`, `assets/${id}`, `deno-1.0.${id[0]}-x`]) {
      mkdirSync(`${cache}/${name}`, { recursive: true });
    }
    const manifest = { runtime: `deno-1.0.${id[0]}-x`, assets: { a: { part: id } } };
    project.write(`${cache}/app-${id}/manifest.json`, JSON.stringify(manifest));
    const time = new Date(Date.now() - days * 86_400_000);
    utimesSync(`${cache}/app-${id}`, time, time);
  }
  project.write(`${cache}/app-notes/mine`, "");
  assert.equal((await project.run(["fs", "read", "a.txt"], { env: { HANZO_CACHE_DIR: cache } })).stdout, "a\n");
  const left = (id) =>
    [`app-${id}`, `code/app-${id}`, `assets/${id}`, `deno-1.0.${id[0]}-x`].filter((it) => existsSync(`${cache}/${it}`));
  assert.deepEqual([left(old).length, left(previous).length, existsSync(`${cache}/app-notes/mine`)], [0, 4, true]);
});

Deno.test("a server whose file is replaced still unpacks its own assets", { ignore }, async () => {
  using project = new Project({ "a.txt": "needle\n" });
  const program = `${project.root}/copy`;
  copyFileSync(HANZO, program);
  await using server = await connect(project, {
    program,
    kind: "legacy",
    env: { HANZO_CACHE_DIR: `${project.root}/cache` },
  });
  rmSync(program);
  project.write(program, "another build");
  assert.match((await server.call("search", { pattern: "needle" })).text, /a\.txt/);
});

Deno.test("it runs where the home cannot be written", { ignore }, async () => {
  using project = new Project({ "a.txt": "a\n", "../tmp/.keep": "" });
  const env = {
    // Modes do not stop root, but even root can make nothing here.
    HOME: Deno.build.os === "linux" ? "/proc" : "/System",
    TMPDIR: `${project.root}/tmp`,
    HANZO_HOME: "",
    HANZO_CACHE_DIR: "",
    XDG_CACHE_HOME: "",
  };
  const { code, stdout, stderr } = await project.run(["fs", "read", "a.txt"], { env });
  assert.deepEqual([code, stdout, stderr], [0, "a\n", ""]);
  assert.ok(existsSync(`${env.TMPDIR}/hanzo-${Deno.uid()}`));
});

Deno.test("the user's Deno and Node settings reach their commands and not hanzo", { ignore }, async () => {
  using project = new Project({
    "deno.json": "{broken",
    "package.json": "{broken",
    "hook.cjs": "console.log('hooked')",
  });
  const env = {
    NODE_OPTIONS: `--require ${project.path("hook.cjs")}`,
    NODE_CHANNEL_FD: "99",
    DENO_V8_FLAGS: "--no-such-flag",
    DENO_LOG: "debug",
    DENO_DIR: project.path("deno dir"),
    DENO_COVERAGE_DIR: project.path("coverage"),
    DENO_ODD: 'it\'s "$(x)"\n DENO_LOG=1 *',
    DENO_EMPTY: "",
  };
  const { code, stdout, stderr } = await project.run(["shell", "env -0"], { env });
  assert.deepEqual([code, stderr], [0, ""]);
  const seen = Object.fromEntries(stdout.split("\0").map((pair) => pair.split(/=([^]*)/)));
  const ours = (all) => Object.fromEntries(Object.entries(all).filter(([name]) => /^(DENO|NODE|HANZO)_/.test(name)));
  assert.deepEqual(ours(seen), ours({ ...project.env, ...env }));
  assert.deepEqual(readdirSync(project.dir).sort(), ["deno.json", "hook.cjs", "package.json"]);
});

Deno.test("an .npmrc that Deno would refuse stops neither hanzo nor its children", { ignore }, async () => {
  using project = new Project({ "../user/.npmrc": "@team:registry=${NOT_SET}\n" });
  const env = { HOME: `${project.root}/user` };
  assert.equal((await project.run(["shell", 'echo "$HOME"'], { env })).stdout, `${env.HOME}\n`);
  const { data } = await project.call("shell", { command: 'echo "$HOME"; sleep 1', ready: "user" }, [], { env });
  assert.ok(JSON.stringify(data).includes(env.HOME));
  assert.equal((await project.run(["-u", "HOME", HANZO, "sandbox", "--", "printenv", "HOME"], {}, "env")).code, 1);
});
