import assert from "node:assert/strict";
import { connect } from "../../support/mcp.ts";
import { Project } from "../../support/project.ts";

Deno.test("a chain with a revision, a branch and a critique is read back by another process", async () => {
  using project = new Project();
  await using server = await connect(project, { args: ["--tools", "reasoning"] });
  await server.call("think", { thought: "one" });
  await server.call("think", { thought: "two" });
  await server.call("critic", { analysis: "too quick" });
  await server.call("think", { thought: "other way", branch_from: 1, branch: "alt" });
  await server.call("think", { thought: "further" });
  await server.call("think", { thought: "two, revised", revises: 2 });
  await server.call("think", { thought: "apart", chain: "second" });
  assert.deepEqual((await project.run(["reasoning", "think", "--read"])).stdout.trimEnd().split("\n"), [
    "1. one",
    "2. (revised by 5) two",
    "   Critique: too quick",
    "3. (branch alt; after 1) other way",
    "4. (branch alt; after 3) further",
    "5. (after 2; revises 2) two, revised",
    "Other chains: second",
  ]);
  assert.match((await server.call("think", { read: true, limit: 1, before: 4 })).text, /use before 3.\]\n3\. /);

  for (
    const [tool, input, code] of [
      ["think", {}, /invalid_input/],
      ["think", { thought: " " }, /invalid_input/],
      ["think", { thought: "x", revises: 1, clear: true }, /thought_not_found/],
      ["think", { thought: "x", branch_from: 2, branch: "alt" }, /already_exists/],
      ["critic", { analysis: "x", thought: 9 }, /thought_not_found.*it has 5/],
    ]
  ) assert.match((await server.call(tool, input)).text, code);
  assert.match((await server.call("think", { thought: "afresh", clear: true })).text, /Recorded thought 1 /);
  assert.doesNotMatch((await server.call("think", { read: true })).text, /too quick|two/);
});
