import assert from "node:assert/strict";
import { applyPatches, PATCHES } from "../cli/build/patches.ts";

Deno.test("an edit to the bundle fails the build if it fits nowhere, or misses one of its places", () => {
  const patches = PATCHES.filter(({ purpose }) => purpose.includes("translations"));
  const fits = "__export(locales_exports, { ar: () => ar, en: () => en });";
  assert.deepEqual(applyPatches([fits], patches), ["__export(locales_exports, { en: () => en });"]);
  assert.throws(() => applyPatches(["other code"], patches), /no longer fits\./);
  assert.throws(() => applyPatches([fits, "__export(locales_exports2, { ar, en });"], patches), /no longer fits at/);
});
