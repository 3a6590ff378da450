import assert from "node:assert/strict";
import { Project } from "../../support/project.ts";

Deno.test("jq keeps big integers and the spaces of raw strings", async () => {
  using project = new Project({ "a.json": '\ufeff{"id": 9007199254740993, "names": [" a ", "", "b\\n"]}\r\n' });
  const filter = '.names[0], .id, ($who | test("^\\\\$")), .names[1:][]';
  const { stdout } = await project.run(["jq", "-r", filter, "a.json", "--args", "who=$(x)"]);
  assert.equal(stdout, " a \n9007199254740993\ntrue\n\nb\n\n");
  assert.equal((await project.run(["jq", "-c", "--", "-.[0]"], { stdin: "[1]" })).stdout, "-1\n");
});

Deno.test("jq reports a bad filter and a failure on any input, and stops at its deadline", async () => {
  using project = new Project();
  assert.equal((await project.call("jq", { filter: ".[", input: "1" })).error.code, "invalid_input");
  const early = await project.call("jq", { filter: ".a", input: '1 {"a": 2}' });
  assert.deepEqual([early.error.code, early.data.output], ["jq_failed", "2\n"]);
  const env = { HANZO_TIMEOUT_JQ: "1" };
  assert.equal((await project.call("jq", { filter: "last(repeat(1))", null_input: true }, [], { env })).code, 124);
});

Deno.test("an array too large for jq's memory is refused with a way out that works", async () => {
  using project = new Project({ "a.json": `[${'{"a":1},'.repeat(700_000)}{"a":2}]` });
  const { error } = await project.call("jq", { filter: "length", file: "a.json" });
  assert.match(error.message, /256 MB of memory.*fromstream/);
  project.write("b.json", '[{"a":1},{"a":2}]');
  const filter = `[${/fromstream\(.*\)/.exec(error.message)[0]}.a]`;
  assert.equal((await project.run(["jq", "-nc", "--stream", filter, "b.json"])).stdout, "[1,2]\n");
});
