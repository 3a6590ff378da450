import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { basename } from "node:path";
import { crlf, openProject } from "../../support/code.ts";
import { connect } from "../../support/mcp.ts";
import { Project } from "../../support/project.ts";

const GUIDE =
  "---\ntitle: A\n---\n# Guide\n\n```sh\n# no\n```\n\n## `total`\n\nAdds.\n\nSet-up / use\n---\n\n> # no\n\n### v1.2\n\nEnd.\n";

Deno.test("the editor tools say what they left out", async (t) => {
  await using code = await openProject({
    "a.py": "def total():\n    log(1)\n",
    "A.vue": "<template>{{ log(2) }}</template>\n<script>log(3)</script>\n",
    "B.cs": "namespace N {\n  class B {\n    int n;\n  }\n}\n",
    "jvm/A.scala": "log(4)\n",
    "jvm/B.scala": "def hidden = 1\n",
    "a.ex": "log(5)\n",
    "data.csv": "log\n",
    "docs/guide.md": crlf(GUIDE),
  });
  const { ok, fails } = code;

  await t.step("files in languages with no grammar are counted by extension", async () => {
    const rewrite = { pattern: "log($A)", replacement: "say($A)", preview: true };
    for (
      const [tool, input] of [["editor_outline", {}], ["editor_find", { pattern: "log($A)" }], [
        "editor_rewrite",
        rewrite,
      ]]
    ) {
      const { unparsed, text } = await ok(tool, input);
      assert.deepEqual(unparsed, { ex: 1, scala: 2 });
      assert.match(text, /not parsed.*2 \.scala, 1 \.ex/);
    }
    assert.match(await fails("symbol_not_found", "editor_symbol", { path: ".", symbol: "hidden" }), /2 \.scala/);
    assert.match(await fails("no_match", "editor_rewrite", { ...rewrite, path: "jvm" }), /2 \.scala/);
    assert.equal((await ok("editor_find", { pattern: "log($A)", language: "python" })).unparsed, undefined);
  });

  await t.step("a template that may hold a match is counted", async () => {
    const { matches, unsearched_templates } = await ok("editor_find", { pattern: "log($A)", language: "vue" });
    assert.deepEqual([matches.map((it) => it.text), unsearched_templates], [["log(3)"], 1]);
  });

  await t.step("a folder's outline looks inside namespaces, and has documents only where it has no code", async () => {
    const { files, text } = await ok("editor_outline");
    assert.deepEqual(files.map((it) => it.language), ["vue", "csharp", "python"]);
    assert.match(text, /namespace N\n +2-4 class B\na\.py/);
    assert.equal((await ok("editor_outline", { path: "docs" })).text, "docs/guide.md\n  4-21 # Guide");
  });

  await t.step("Markdown has its headings as symbols", async () => {
    assert.equal(
      (await ok("editor_outline", { path: "docs/guide.md" })).text,
      "docs/guide.md\n  4-21 # Guide\n    10-12 ## `total`\n    14-21 ## Set-up / use\n      19-21 ### v1.2",
    );
    const section = (path: string, symbol: string) => ok("editor_symbol", { path, symbol });
    assert.equal((await section("docs/guide.md", "Guide.total")).content, crlf("## `total`\n\nAdds."));
    assert.equal((await section("docs/guide.md", "## `total`")).start_line, 10);
    assert.equal((await section(".", "v1.2")).start_line, 19);
    assert.equal((await section(".", "total")).path, "a.py");
  });
});

Deno.test("each grammar is unpacked when it is first used", async () => {
  using project = new Project({ "a.ts": "log(1);\n", "a.py": "def a(): pass\n", "a.rb": "def b; end\n" });
  const cache = `${project.root}/cache`;
  await using server = await connect(project, { args: ["--tools", "editor"], env: { HANZO_CACHE_DIR: cache } });
  const unpacked = () => globSync(`${cache}/assets/*/*-grammar*`).map((it) => basename(it)).sort();
  assert.match((await server.call("editor_find", { pattern: "log($A)", path: "a.ts" })).text, /log\(1\)/);
  assert.deepEqual(unpacked(), []);
  for (const [path, signature] of [["a.py", "def a()"], ["a.rb", "def b"], ["a.py", "def a()"]]) {
    assert.ok((await server.call("editor_outline", { path })).text.includes(signature));
  }
  assert.deepEqual(unpacked(), ["python-grammar.so", "ruby-grammar.so"]);
});

Deno.test("a file that is parsed in a process of its own gives the same answers", async () => {
  const padding = `# ${"é😀".repeat(60_000)}\n`;
  await using code = await openProject({ "a.py": `${padding}def a():\n    log(1)\n` });
  const { project, ok, fails } = code;
  assert.equal((await ok("editor_outline", { path: "a.py" })).text, "a.py\n  1-3 def a()");
  await fails("syntax_error", "editor_edit", { path: "a.py", symbol: "a", content: "def a(:\n    pass" });
  await ok("editor_edit", { path: "a.py", symbol: "a", content: "def b():\n    log(2)" });
  await ok("editor_rewrite", { pattern: "log($A)", replacement: "say($A)" });
  assert.equal(project.read("a.py"), `${padding}def b():\n    say(2)\n`);
});
