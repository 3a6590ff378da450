import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { lacks } from "./support/needs.ts";
import { ROOT } from "./support/project.ts";

Deno.test("the GitHub workflows pass actionlint", { ignore: lacks("workflows", "actionlint") }, async () => {
  const files = globSync(`${ROOT}/.github/workflows/*.yml`);
  assert.ok(files.length > 0);
  const { code, stdout } = await new Deno.Command("actionlint", { args: files }).output();
  assert.deepEqual([code, new TextDecoder().decode(stdout)], [0, ""]);
});
