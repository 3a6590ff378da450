import assert from "node:assert/strict";
import { copyFileSync, readdirSync } from "node:fs";
import { writeExecutable } from "../cli/build/executable.ts";
import { tryExecutable } from "../cli/build/trial.ts";
import { HANZO, Project } from "./support/project.ts";

/** Makers whose compile succeeds, and writes a script that is only partly hanzo. */
function withBadCompile(project, script) {
  const said = [];
  return {
    said,
    compile: (path) => Deno.writeTextFile(path, `#!/bin/sh\n${script}\nexec "${HANZO}" "$@"`, { mode: 0o755 }),
    pack: (path) => Promise.resolve(copyFileSync(HANZO, path)),
    trial: (path) => tryExecutable(path, project.env.HANZO_CACHE_DIR),
    say: (message) => said.push(message),
  };
}

Deno.test("a compiled file that fails its trial is explained, and the packed form takes its place", async () => {
  using project = new Project();
  const makers = withBadCompile(project, '[ "$1" = trial ] && { echo "no plugins" >&2; exit 1; }');
  assert.equal(await writeExecutable(project.path("hanzo"), makers), "packed");
  assert.match(makers.said.join(), /failed a plugin \(hanzo trial\): it exited with 1.*no plugins.*Packing/);
  assert.deepEqual(readdirSync(project.dir), ["hanzo"]);
  assert.equal(Deno.statSync(project.path("hanzo")).size, Deno.statSync(HANZO).size);
});

Deno.test("a form that is insisted on fails the build, and the last good file stays", async () => {
  using project = new Project({ hanzo: "good" });
  const makers = withBadCompile(project, "exit 0");
  await assert.rejects(writeExecutable(project.path("hanzo"), makers, "compiled"), /cannot be used: it failed a read/);
  assert.deepEqual([readdirSync(project.dir), project.read("hanzo")], [["hanzo"], "good"]);
});
