// What a tool passed over or could not read is never taken for all there is.
import assert from "node:assert/strict";
import { Project } from "../support/project.ts";

Deno.test("a structural search that finds nothing counts the sources that were ignored", async () => {
  using project = new Project({ ".gitignore": "made*\n", "made.ts": "go();", "made.txt": "go();", "a.ts": "stop();" });
  assert.deepEqual((await project.call("editor_find", { pattern: "go()" })).data.excluded, { ignored: 1, denied: 0 });
  const { data } = await project.call("editor_rewrite", { pattern: "go()", replacement: "run()" });
  assert.equal(data.excluded.ignored, 1);
});

Deno.test("an export of memories that mixes encodings is refused with its line", async () => {
  const text = new TextEncoder().encode('{"version": 1, "memories": [{"content": "é"},\n{"content": "caf?"}]}');
  using project = new Project({ "a.json": text.with(text.indexOf(63), 0xe9) });
  assert.match((await project.call("memory_import", { path: "a.json" })).error.message, /mixes encodings: line 2/);
});
