import assert from "node:assert/strict";
import fc from "fast-check";
import { parseChords } from "../../../tools/computer/keys.ts";
import { fit, toScreen } from "../../../tools/computer/view.ts";
import { batchesOf } from "../../../tools/computer/x11_typing.ts";

const seeded = { seed: 8, numRuns: 300 };

Deno.test("every pixel of a scaled screenshot maps to a screen pixel that it shows", () => {
  const side = fc.integer({ min: 1, max: 8000 });
  const area = fc.record({ x: fc.nat(4000), y: fc.nat(4000), width: side, height: side });
  const property = fc.property(area, fc.integer({ min: 16, max: 7900 }), fc.nat(), fc.nat(), (area, limit, i, j) => {
    const image = fit(area, limit);
    assert.ok(Math.max(image.width, image.height) <= limit);
    const point = { x: i % image.width, y: j % image.height };
    const { x, y } = toScreen({ screen: area, area, image }, point);
    assert.equal(Math.floor((x - area.x + 0.5) * image.width / area.width), point.x);
    assert.equal(Math.floor((y - area.y + 0.5) * image.height / area.height), point.y);
  });
  fc.assert(property, seeded);
});

Deno.test("text is split for typing with nothing lost, and never needs more keys than are free", () => {
  const property = fc.property(fc.string({ unit: "grapheme" }), fc.integer({ min: 1, max: 5 }), (text, keys) => {
    const batches = batchesOf(text, keys);
    assert.equal(batches.join(""), text);
    for (const batch of batches) assert.ok(new Set(batch.match(/\P{ASCII}/gu)).size <= keys);
  });
  fc.assert(property, seeded);
});

Deno.test("chords are read as people write them", () => {
  const read = (text: string) => parseChords(text).map(({ modifiers, key }) => [...modifiers, key.keysym, key.macCode]);
  assert.deepEqual(read("Cmd+V Page_Down"), [["super", "0x76", 9], ["Next", 121]]);
  assert.deepEqual(read("Control+Shift+. `"), [["ctrl", "shift", "0x2e", 47], ["0x60", 50]]);
  for (const wrong of [" ", "ctrl+", "a+b", "exec"]) assert.throws(() => parseChords(wrong), { code: "invalid_input" });
});
