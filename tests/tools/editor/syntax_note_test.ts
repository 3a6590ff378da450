import assert from "node:assert/strict";
import fc from "fast-check";
import { newFault, parseCleanly } from "../../../core/syntax/errors.ts";
import { skeletons } from "../../../core/syntax/skeleton.ts";
import { openProject } from "../../support/code.ts";
import { connect } from "../../support/mcp.ts";

const repeated = (part: (n: number) => string) => Array.from({ length: 15 }, (_, n) => part(n)).join("\n");
const SAMPLES = {
  "a.ts": repeated((n) =>
    `/** Doc. */\nexport function f${n}(a) {\n  if (a) {\n    g(\`x\n${n === 7 ? "" : "      "}\${a}\`);\n  }\n}\n`
  ),
  "a.py": `class A:\n${
    repeated((n) => `    @d\n    def f${n}(a):\n        if a:\n            g("x")\n        else:\n            pass\n`)
  }`,
  "A.cs": `namespace N\n{\n  class A\n  {\n${
    repeated((n) => `    void F${n}()\n    {\n      G("x");\n    }\n`)
  }  }\n}\n`,
};

Deno.test("where the code near a change parses, the whole file has no new error", () => {
  for (const [path, before] of Object.entries(SAMPLES)) {
    let spared = 0;
    const inserted = fc.constantFrom("", "a", " ", "\n", "{", "}", "(", '"', "`", "/*", "\n  b\n");
    fc.assert(
      fc.property(fc.nat(before.length), fc.nat(6), inserted, (at, length, text) => {
        const after = before.slice(0, at) + text + before.slice(at + length);
        const near = skeletons(before, after);
        assert.equal(near[1].length - near[0].length, after.length - before.length);
        if (!parseCleanly(path, ...near)) return;
        assert.equal(newFault(path, before, after), undefined);
        if (near[0].length < before.length / 2) spared++;
      }),
      { seed: 21, numRuns: 150 },
    );
    assert.ok(spared > 10, `${path}: ${spared}`);
  }
});

Deno.test("edit, write and patch say when they added a syntax error, and still write", async () => {
  await using code = await openProject({ ...SAMPLES, "old.js": "const a = [1 2];\nlet b = 1;\n" });
  const { project, ok } = code;
  const edit = async (path: string, old_string: string, new_string: string) =>
    (await ok("edit", { path, old_string, new_string })).text;
  assert.doesNotMatch(await edit("a.ts", "f7(a)", "f7(a, b)"), /syntax/);
  assert.match(await edit("a.ts", "f7(a, b)", "f7(a, b"), /added a syntax error at a\.ts:58:/);
  assert.match(project.read("a.ts"), /f7\(a, b \{/);
  assert.doesNotMatch(await edit("old.js", "b = 1", "b = 2"), /syntax/);
  assert.match((await ok("write", { path: "new.py", content: "def f(:\n" })).text, /syntax error at new\.py:1:/);
  assert.doesNotMatch((await ok("write", { path: "new.txt", content: "def f(:\n" })).text, /syntax/);
  const patch = "--- /dev/null\n+++ b/b.go\n@@ -0,0 +1,2 @@\n+package b\n+func f( {\n";
  assert.match((await ok("patch", { patch })).text, /syntax error at b\.go:2:/);

  await using confined = await connect(project, { args: ["--tools", "fs"] });
  const { text, isError } = await confined.call("write", { path: "c.py", content: "def f(:\n" });
  assert.ok(!isError && !text.includes("syntax"), text);
});
