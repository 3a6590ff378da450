import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { lacks } from "./support/needs.ts";
import { pageExample } from "./support/page_example.ts";
import { Project, ROOT } from "./support/project.ts";

Deno.test(
  "the GitHub workflows, and the manual's steps, pass actionlint",
  { ignore: lacks("workflows", "actionlint") },
  async () => {
    const files = globSync(`${ROOT}/.github/workflows/*.yml`);
    assert.ok(files.length > 0);
    const steps = pageExample("install.md", "actions/checkout").replace(/^(?=.)/gm, "    ");
    using project = new Project({ "a.yml": `on: push\njobs:\n  a:\n    runs-on: ubuntu-24.04\n    steps:\n${steps}` });
    const { code, stdout } = await project.run([...files, "a.yml"], {}, "actionlint");
    assert.deepEqual([code, stdout], [0, ""]);
  },
);
