import assert from "node:assert/strict";
import { FileSystemTool, MCPResourceDocument, PermissionManager, validatePathParameter } from "../../core/mod.ts";
import { Project } from "../support/project.ts";

Deno.test("a resource document renders results, commands, errors and fields", () => {
  const readable = (data, metadata) => new MCPResourceDocument(data, metadata).toReadableString();
  assert.equal(readable({ results: [{ file: "a.ts", line: 3, text: "x" }] }, { took: 1 }), "1. a.ts:3 x\n---\ntook: 1");
  assert.match(readable({ results: Array(52).fill("y".repeat(300)) }), /\n50\. y{200}…\n… and 2 more$/);
  assert.equal(readable({ stdout: "a", stderr: "b", exit_code: 2 }), "✗ exit code 2\na\n[stderr] b");
  assert.equal(readable({ error: "bad" }), "Error: bad");
  assert.deepEqual(new MCPResourceDocument({ a: 1 }).toDict(), { data: { a: 1 } });
  assert.deepEqual(JSON.parse(new MCPResourceDocument({ a: 1 }).toJsonString()), { result: { a: 1 } });
});

Deno.test("path validation names the parameter and the problem", () => {
  using project = new Project({ "a.txt": "" });
  const problem = (path, rules) => validatePathParameter(path, rules).errorMessage;
  assert.equal(problem(" ", { paramName: "file" }), "file must not be empty");
  assert.equal(validatePathParameter("not/yet").isValid, true);
  assert.match(problem(project.path("b"), { mustExist: true }), /does not exist/);
  assert.match(problem(project.dir, { mustBeFile: true }), /is not a file/);
  assert.match(problem(project.path("a.txt"), { mustBeDir: true }), /is not a directory/);

  class Reader extends FileSystemTool {}
  const reader = new Reader(new PermissionManager({ allowedPaths: [project.dir] }));
  assert.deepEqual([project.path("a.txt"), project.home].map((path) => reader.validatePath(path).isValid), [
    true,
    false,
  ]);
});
