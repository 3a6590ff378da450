import assert from "node:assert/strict";
import { copyFileSync, existsSync, readdirSync } from "node:fs";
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
