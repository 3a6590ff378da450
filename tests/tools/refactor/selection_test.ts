import assert from "node:assert/strict";
import { Lines } from "../../../core/kit/syntax.ts";
import { selectedSpan } from "../../../tools/refactor/selection.ts";

Deno.test("a text as long as the schema allows is found, whatever its line endings", () => {
  const text = `${"x".repeat(70_000)}\n${"a + b;\n".repeat(4000)}end`;
  for (const ending of ["\n", "\r\n"]) {
    const source = `one\ntwo\n${text}\nthree\n`.replaceAll("\n", ending);
    const { start, end } = selectedSpan(new Lines(source), { text });
    assert.equal(source.slice(start, end), text.replaceAll("\n", ending));
    assert.throws(() => selectedSpan(new Lines(source), { text: "a + b" }), /occurs at 4:1, 5:1, .*23:1\. Add/);
  }
});
