import assert from "node:assert/strict";
import { toolReference } from "../../cli/build/docs.ts";
import { ROOT } from "../support/project.ts";

Deno.test("docs/tools.md is what the declarations give", async () => {
  assert.ok(Deno.readTextFileSync(`${ROOT}/docs/tools.md`) === await toolReference(), "It is stale. Run: make docs");
});
