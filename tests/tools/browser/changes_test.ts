import assert from "node:assert/strict";
import fc from "fast-check";
import { changesBetween } from "../../../tools/browser/page/changes.ts";
import { type AriaNode, outline } from "../../../tools/browser/page/outline.ts";

const seeded = { seed: 8, numRuns: 300 };
const button = (id: number, state = "") => ({ depth: 0, ref: `e${id}`, text: `button${state} [ref=e${id}]` });

Deno.test("changes name every line that is new or different, and are empty only when nothing changed", () => {
  const page = fc.uniqueArray(fc.tuple(fc.integer({ min: 1, max: 8 }), fc.constantFrom("", " [pressed]")), {
    selector: ([id]) => id,
  }).map((items) => [button(0), ...items.map((item) => button(...item))]);
  const property = fc.property(page, page, (before, after) => {
    const changes = changesBetween(before, after)!;
    assert.equal(changes.length === 0, JSON.stringify(before) === JSON.stringify(after));
    for (const { ref, text } of after) {
      const old = before.find((line) => line.ref === ref);
      if (old?.text !== text) assert.ok(changes.includes(`${old ? "~" : "+"} ${text}`));
    }
    const gone = before.filter((line) => !after.some(({ ref }) => ref === line.ref)).map(({ text }) => `- ${text}`);
    assert.deepEqual(changes.filter((line) => line.startsWith("-")), gone);
  });
  fc.assert(property, seeded);
});

Deno.test("an outline keeps every text and every control, in order, however they are wrapped", () => {
  const roles = fc.constantFrom("generic", "listitem", "paragraph", "row", "cell", "rowgroup", "region");
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom("text", "button", "cell"),
      fc.tuple(roles, fc.array(tie("tree"), { maxLength: 3 })),
    ),
  }));
  const property = fc.property(tree, (shape) => {
    let count = 0;
    const build = (it): AriaNode | string => {
      if (Array.isArray(it)) return { role: it[0], children: it[1].map(build) };
      return it === "text" ? `w${++count}` : { role: it, name: `w${++count}`, ref: "e1" };
    };
    const text = outline([build(shape)], { refOf: (node) => node.ref }).map((line) => line.text).join("\n");
    assert.deepEqual(text.match(/w\d+/g) ?? [], Array.from({ length: count }, (_, i) => `w${i + 1}`));
  });
  fc.assert(property, seeded);
});
