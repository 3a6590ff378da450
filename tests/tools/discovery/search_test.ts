import assert from "node:assert/strict";
import { Runtime } from "../../../core/mod.ts";
import { createToolSet } from "../../../tools/catalog.ts";
import { Project, ROOT } from "../../support/project.ts";

const SHELLS = /^(zsh|bash|fish|dash|ksh|tcsh|csh)$/;

function runtimeIn(project: Project) {
  return new Runtime({ tools: createToolSet(), workspace: project.dir, home: project.home, driver: "model" });
}

for (const set of ["tuning", "held_out"]) {
  Deno.test(`tool_search meets plainly worded needs, in a short reply: the ${set} set`, async () => {
    using project = new Project();
    await using runtime = runtimeIn(project);
    const lines = Deno.readTextFileSync(`${ROOT}/tests/fixtures/discovery/${set}.tsv`).trim().split("\n").slice(1);
    const places: number[] = [];
    for (const [query, right] of lines.map((line) => line.split("\t"))) {
      const { text, data } = await runtime.invoke("tool_search", { query });
      assert.ok(new TextEncoder().encode(text).length <= 2000, query);
      places.push(data.tools.findIndex(({ name }) => right.split(",").includes(name.replace(SHELLS, "shell"))) + 1);
    }
    const [first, five] = [1, 5].map((most) => places.filter((it) => it > 0 && it <= most).length);
    console.log(`${set}: of ${places.length} needs, ${first} are met first and ${five} in the first five`);
    assert.ok(places.length >= 100 && first >= 0.8 * places.length && five >= 0.95 * places.length);
  });
}

Deno.test("a tool's name or a limit gives whole schemas, and only the shell in use is found unnamed", async () => {
  using project = new Project();
  await using runtime = runtimeIn(project);
  const search = (query: string, limit?: number) => runtime.invoke("tool_search", { query, limit });
  assert.match((await search("click a button")).text, /^browser_act: .*\ninput: \{[^]*its whole schema\.$/);
  const named = await search("browser_act");
  assert.ok(named.text.includes(JSON.stringify(named.data.tools[0].input_schema)));
  assert.equal((await search("browser", 7)).text.match(/^input: /gm).length, 7);
  const shells = async (query: string) => (await search(query, 50)).data.tools.filter(({ name }) => SHELLS.test(name));
  assert.ok((await shells("run a command")).length <= 1);
  assert.equal((await shells("run a command in tcsh"))[0].name, "tcsh");
});
