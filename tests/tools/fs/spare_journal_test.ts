import assert from "node:assert/strict";
import { Project } from "../../support/project.ts";
import { snapshot } from "./tree.ts";

/** A project whose home cannot be made, just after a removal of `d` that was killed before its last step. */
async function interrupted() {
  const project = new Project({ "d/sub/f": "kept", "../blocked": "a file", "../outside/f": "outside" });
  Object.assign(project.env, { HANZO_HOME: `${project.root}/blocked/home`, TMPDIR: project.root });
  assert.equal((await project.run(["fs", "remove", "d"])).code, 0);
  const all = `${project.root}/hanzo-${Deno.uid()}/undo`;
  const journal = `${all}/${[...Deno.readDirSync(all)][0].name}`;
  Deno.symlinkSync("1", `${journal}/pending`);
  return Object.assign(project, { journal, outside: `${project.root}/outside` });
}

Deno.test("a journal in the temporary folder recovers a change, but never beyond the call's own rights", async () => {
  using project = await interrupted();
  const { journal, outside } = project;
  const [record, before] = [project.read(`${journal}/1/change.json`), snapshot(outside)];
  const refuses = async (code: string) => {
    const { error } = await project.json(["fs", "mkdir", "new"]);
    assert.equal(error?.code, code);
    assert.ok(error.message.includes(journal) && /delete/i.test(error.message), error.message);
    assert.deepEqual([snapshot(outside), Object.keys(snapshot(project.dir))], [before, ["link"]]);
  };
  Deno.symlinkSync(`${outside}/f`, project.path("link"));
  const changes = [
    ["path_outside_workspace", { steps: [{ kind: "remove", path: `${outside}/new` }] }],
    ["permission_denied", { steps: [{ kind: "remove", path: project.path(".git") }] }],
    ["path_outside_workspace", { steps: [{ kind: "put", path: project.path("link"), before: "", after: "" }] }],
    ["damaged_state", { steps: [{ kind: "restore", path: project.path("link"), from: "1/0/sub/new" }] }],
    ["damaged_state", { token: "a/b" }],
  ] as const;
  for (const [code, change] of changes) {
    project.write(`${journal}/1/change.json`, JSON.stringify({ ...JSON.parse(record), ...change }));
    await refuses(code);
  }
  project.write(`${journal}/1/change.json`, record);
  Deno.removeSync(`${journal}/1/progress`);
  for (const [name, target] of [["1/progress", `${outside}/f`], ["drafts", outside]]) {
    Deno.symlinkSync(target, `${journal}/${name}`);
    await refuses("damaged_state");
    Deno.removeSync(`${journal}/${name}`);
  }
  project.write(`${journal}/1/progress`, "\0");
  assert.match((await project.run(["fs", "remove", "link"])).stdout, /cut short, and has been taken back/);
  assert.equal(project.read("d/sub/f"), "kept");
  assert.equal((await project.run(["fs", "undo"])).code, 0);
  assert.equal(Deno.readLinkSync(project.path("link")), `${outside}/f`);
});

Deno.test("recovery fills no folder that has since become a link", async () => {
  using project = await interrupted();
  // What a kill leaves when the journal is on another file system and the original is partly removed.
  project.write(`${project.journal}/1/0.crossing`, "");
  Deno.removeSync(`${project.outside}/f`);
  Deno.mkdirSync(project.path("d"));
  Deno.symlinkSync(project.outside, project.path("d/sub"));
  assert.equal((await project.run(["fs", "mkdir", "new"])).code, 0);
  assert.deepEqual(snapshot(project.outside), {});
  assert.equal(project.read(`${project.journal}/1/0/sub/f`), "kept");
});

Deno.test("changes are journaled even where both usual places are shut, as in the sandbox", async () => {
  using project = new Project({ f: "old", "../blocked": "a file", [`../hanzo-${Deno.uid()}`]: "a file" });
  const env = { HANZO_HOME: `${project.root}/blocked/home`, TMPDIR: project.root };
  assert.equal((await project.run(["fs", "edit", "f", "old", "new"], { env })).code, 0);
  assert.equal(project.read("f"), "new");
  assert.equal((await project.run(["fs", "undo"], { env })).code, 0);
  const nowhere = { ...env, TMPDIR: `${project.root}/blocked` };
  assert.match((await project.run(["fs", "remove", "f"], { env: nowhere })).stderr, /Set HANZO_HOME or TMPDIR/);
  assert.equal(project.read("f"), "old");
});
