import assert from "node:assert/strict";
import fc from "fast-check";
import { chunksOf, MAX_CHUNK_LENGTH } from "../../../tools/vector/chunks.ts";

Deno.test("chunks hold all of a text once, each within the limit and on the lines that it names", () => {
  const unit = fc.constantFrom(
    "\n",
    "\n\n",
    "# h\n",
    "```\n",
    "def f():\n  x = 1\n",
    "word ".repeat(90),
    "😀".repeat(333),
    "a",
  );
  fc.assert(
    fc.property(
      fc.string({ unit, maxLength: 40, size: "max" }),
      fc.constantFrom("a.md", "a.py", "a.txt"),
      (text, name) => {
        const chunks = chunksOf(text, name);
        assert.equal(chunks.map((it) => it.content).join("").replace(/\s/g, ""), text.replace(/\s/g, ""));
        for (const { content, start_line, end_line } of chunks) {
          assert.ok(content.length <= MAX_CHUNK_LENGTH && content.isWellFormed());
          assert.ok(text.split("\n").slice(start_line - 1, end_line).join("\n").includes(content));
        }
      },
    ),
    { seed: 9 },
  );
});

Deno.test("a large class is cut at its methods, and a comment in a fence is no heading", () => {
  const method = (name: string) => `  ${name}() {\n${"    work();\n".repeat(50)}  }\n`;
  assert.deepEqual(chunksOf(`class A {\n${method("b")}${method("c")}}`, "a.ts").map((it) => it.title), [
    "A",
    "A.b",
    "A.c",
    "A",
  ]);
  assert.deepEqual(chunksOf("Top\n===\n```\n# no\n```\n## Sub\nx", "a.md").map((it) => it.title), ["Top", "Top > Sub"]);
});
