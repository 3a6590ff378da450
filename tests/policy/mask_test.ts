import assert from "node:assert/strict";
import fc from "fast-check";
import { Masker, maskText } from "../../core/base/mask.ts";

const encode = (text) => new TextEncoder().encode(text);

Deno.test("values are masked, and those that overlap become one mask", () => {
  assert.equal(maskText("a=pässword, b=pässword", ["pässword"]), "a=***, b=***");
  assert.equal(maskText("<abcdef>", ["abcd", "cdef"]), "<***>");
  assert.equal(maskText("abc ab", ["ab", "abcd"]), "***c ***");
});

Deno.test("only an end that could begin a value is held back", () => {
  const masker = new Masker(["secret"]);
  assert.deepEqual(masker.push(encode("ready\n")), encode("ready\n"));
  assert.deepEqual(masker.push(encode("a sec")), encode("a "));
  assert.deepEqual(masker.flush(), encode("sec"));
});

Deno.test("however a stream is cut, the result is the same and holds no value", () => {
  const text = (minLength, maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "é"), minLength, maxLength });
  const cases = [text(0, 40), fc.array(text(1, 5), { maxLength: 3 }), fc.integer({ min: 1, max: 7 })] as const;
  const property = fc.property(...cases, (whole, values, size) => {
    const [bytes, masker, shown] = [encode(whole), new Masker(values), []];
    for (let at = 0; at < bytes.length; at += size) shown.push(...masker.push(bytes.subarray(at, at + size)));
    const masked = new TextDecoder().decode(Uint8Array.from([...shown, ...masker.flush()]));
    assert.equal(masked, maskText(whole, values));
    assert.ok(values.every((value) => !masked.includes(value)));
  });
  fc.assert(property, { seed: 18, numRuns: 500 });
});
