import assert from "node:assert/strict";
import { CLIENTS, connect } from "../support/mcp.ts";
import { Project } from "../support/project.ts";

for (const kind of CLIENTS) {
  Deno.test(`a ${kind} client lists tools, reads a file and sees a failure's code`, async () => {
    using project = new Project({ "a.txt": "one\ntwo\n" });
    await using server = await connect(project, { kind });
    const { tools } = await server.client.listTools();
    assert.equal(tools.find((tool) => tool.name === "read").annotations.readOnlyHint, true);
    const read = await server.call("read", { file_path: "a.txt", limit: "1" });
    assert.match(read.text, /1\tone/);
    assert.doesNotMatch(read.text, /two/);
    assert.equal(read.data, undefined);
    const missing = await server.call("read", { path: "b.txt" });
    assert.equal(missing.isError, true);
    assert.match(missing.text, /path_not_found/);
  });
}
