import assert from "node:assert/strict";
import { Runtime } from "../../../core/mod.ts";
import { createToolSet } from "../../../tools/catalog.ts";
import { Project } from "../../support/project.ts";

const WANTED = {
  "type errors": "lsp_diagnostics",
  "subagent": "agent_run",
  "rename a variable": "refactor_rename",
  // Named only by an input, by one of an input's choices, and in the singular.
  "kill": "ps",
  "callees": "lsp_query",
  "addresses": "mcp_list",
};

Deno.test("tool_search finds a tool by the words that a model would use", async () => {
  using project = new Project();
  await using runtime = new Runtime({ tools: createToolSet(), workspace: project.dir, home: project.home });
  for (const [query, tool] of Object.entries(WANTED)) {
    const names = (await runtime.invoke("tool_search", { query, limit: 3 })).data.tools.map(({ name }) => name);
    assert.ok(names.includes(tool), `"${query}" found ${names}`);
  }
});
