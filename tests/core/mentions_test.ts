import assert from "node:assert/strict";
import { mentionsIn } from "../../core/syntax/mentions.ts";

/** Each text, with the role of every `it` in it. */
const SAMPLES = [
  [
    "a.ts",
    'import { it } from "a"; // it\nf(`it ${it}`, { it }, { it: 1 }, a.it, its);\n',
    "import text text name shorthand key member",
  ],
  ["a.js", 'const { it } = require("a");\nimport * as it from "b";\n', "import binding"],
  ["a.py", 'from a import b as it\nf(it=1, b={it: f"it {it}"})  # 😀 it\n', "binding key name text name text"],
  ["a.c", '#define A it(1)\nchar *s = "it";\n', "name text"],
  ["a.rs", 'fn f() { m!(it, "it"); } /// it\n', "name text text"],
  [
    "a.vue",
    '<p class="it" :a="it">it {{ it }}</p>\n<script>it()</script>\n<style>.it {}</style>',
    "text markup text markup name text",
  ],
  ["a.svelte", "<script>f($it)</script>\n{#if it}it{/if}<!-- {it} -->", "markup markup text text"],
  ["a.zig", 'it("it"); // it\n', "name text text"],
];

Deno.test("a name is told from prose, strings and other parts of speech", () => {
  for (const [path, text, roles] of SAMPLES) {
    assert.equal(mentionsIn(path, text, "it").map(({ role }) => role).join(" "), roles, path);
  }
});
