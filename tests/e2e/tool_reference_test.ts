import assert from "node:assert/strict";
import { errorReference, toolReference } from "../../cli/build/docs.ts";
import { PACKAGES } from "../../tools/catalog.ts";
import { codeBlocks } from "../support/page_example.ts";
import { HANZO, Project, ROOT } from "../support/project.ts";

Deno.test("docs/tools.md and docs/errors.md are what the code gives", async () => {
  assert.ok(Deno.readTextFileSync(`${ROOT}/docs/tools.md`) === await toolReference(), "It is stale. Run: make docs");
  assert.ok(Deno.readTextFileSync(`${ROOT}/docs/errors.md`) === errorReference(), "It is stale. Run: make docs");
});

/** What the examples read before their tool is called. */
const FILES = {
  "fix.diff": "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n",
  "ci.yaml": "[{ id: test, run: make }]",
  "hanzo.yaml": 'include: ["packages/*"]\ntasks: { build: make, test: make }',
  "packages/a/hanzo.yaml": "tasks: { test: make }",
  "people.schema.json": "{}",
  "total.py": "def total(self): pass\n",
  "cell.py": "1\n",
  "report.sql": "SELECT 1",
  "migration.sql": "SELECT 1",
};

/** `undo` and `mcp call` look for their subject before the rules are read. */
const STOPPED = /in rules\.deny forbids it|nothing_to_undo|unknown_server/;

// The examples name a user's own files and servers, so a rule stops each one once its input has been checked.
Deno.test("each example of the reference and of --help is a valid call", async () => {
  using project = new Project(FILES);
  project.configure({
    rules: { deny: PACKAGES.map(({ name }) => ({ tool: name })) },
    sandbox_policy: { mode: "workspace-write", network_access: false },
  });
  const prelude = 'hanzo() { "$0" "$@"; }; git() { cat fix.diff; }; make() { echo failed; }; DATABASE_URL=app.db';
  const examples = codeBlocks(await toolReference(), "text").flatMap((it) => it.trimEnd().split("\n"));
  assert.ok(examples.length > 100);
  const faults = [];
  for (const example of examples) {
    const { stdout, stderr } = await project.run(["-c", `${prelude}\n${example}`, HANZO], {}, "bash");
    if (!STOPPED.test(stdout + stderr)) faults.push(`${example}\n${stdout}${stderr}`);
  }
  assert.deepEqual(faults, []);
});
