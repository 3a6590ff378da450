import assert from "node:assert/strict";
import { cpSync, globSync, mkdirSync, symlinkSync } from "node:fs";
import { parse } from "yaml";
import { lacks } from "./support/needs.ts";
import { pageExample } from "./support/page_example.ts";
import { HANZO, Project, ROOT } from "./support/project.ts";

const ACTION = ".github/actions/setup-hanzo";

Deno.test("the workflows, the action and the manual's steps pass actionlint", {
  ignore: lacks("workflows", "actionlint"),
}, async () => {
  const files = globSync(`${ROOT}/.github/workflows/*.yml`);
  assert.ok(files.length > 0);
  const { inputs, runs } = parse(Deno.readTextFileSync(`${ROOT}/${ACTION}/action.yml`));
  const workflow = (steps, on = "push") => JSON.stringify({ on, jobs: { a: { "runs-on": "ubuntu-24.04", steps } } });
  const local = (text) => text.replace(/OWNER\/hanzo(\S+)@\w+/, ".$1");
  const manual = local(pageExample("install.md", "actions/checkout"));
  const asInputs = Object.fromEntries(Object.keys(inputs).map((name) => [name, { type: "string" }]));
  // actionlint checks an action's inputs where it is used, and steps only inside a workflow.
  using project = new Project({
    ".git/HEAD": "",
    ".github/workflows/manual.yml": workflow(parse(manual)),
    ".github/workflows/start.yml": local(pageExample("start.md", "runs-on")),
    ".github/workflows/shards.yml": `on: push\n${local(pageExample("tasks.md", "runs-on"))}`,
    ".github/workflows/action.yml": workflow(runs.steps, { workflow_call: { inputs: asInputs } }),
  });
  cpSync(`${ROOT}/${ACTION}`, project.path(ACTION), { recursive: true });
  const own = globSync(project.path(".github/workflows/*"));
  for (const each of [files, own]) {
    const { code, stdout, stderr } = await project.run(each, {}, "actionlint");
    assert.deepEqual([code, stdout, stderr], [0, "", ""]);
  }
});

Deno.test("the action's script puts a cached hanzo on PATH, and names the folder that tasks are cached in", async () => {
  using project = new Project({
    "hanzo.yaml": "tasks: { copy: { run: cp a b, inputs: [a], outputs: [b] } }",
    a: "1",
  });
  const [output, path] = ["output", "path"].map((name) => `${project.root}/${name}`);
  const env = { RUNNER_OS: "Linux", RUNNER_TEMP: `${project.root}/a temp`, GITHUB_OUTPUT: output, GITHUB_PATH: path };
  const step = (name) => project.run([`${ROOT}/${ACTION}/setup.sh`, name], { env }, "bash");
  assert.equal((await step("locate")).code, 0);
  const { source, bin, tasks } = Object.fromEntries(project.read(output).trim().split("\n").map((it) => it.split("=")));
  assert.match(source, /^[\da-f]{40}/);
  mkdirSync(bin, { recursive: true });
  symlinkSync(HANZO, `${bin}/hanzo`);
  assert.match((await step("install")).stdout, /^hanzo \d/);
  assert.equal(project.read(path), `${bin}\n`);

  assert.equal((await project.run(["run", "copy"])).code, 0);
  using next = new Project({ "hanzo.yaml": project.read("hanzo.yaml"), a: "1" });
  cpSync(tasks, tasks.replace(project.home, next.home), { recursive: true });
  assert.equal((await next.json(["run", "copy"])).data.nodes[0].status, "restored");
});
