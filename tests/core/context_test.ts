import assert from "node:assert/strict";
import * as z from "zod";
import { autoTimeout, defineTool, Runtime, ToolError } from "../../core/mod.ts";
import { pageExample } from "../support/page_example.ts";
import { Project, ROOT } from "../support/project.ts";

async function outcomeOf(call) {
  using project = new Project();
  const tool = defineTool({ name: "probe", description: "A probe.", effect: "read", input: z.object({}), call });
  await using runtime = new Runtime({ tools: [tool], workspace: project.dir, home: project.home });
  return await runtime.invoke("probe", {});
}

Deno.test("a context made by with() shares the values of its call", async () => {
  const { data } = await outcomeOf(async (context) => {
    context.set("outer", 1);
    await autoTimeout("inner", 5)(async (inner) => inner.set("inner", await inner.get("outer") + 1))(context);
    return { text: "", data: { inner: context.get("inner") } };
  });
  assert.deepEqual(data, { inner: 2 });
});

Deno.test("a tool may throw a code of its own", async () => {
  const { error, exitCode } = await outcomeOf(() => Promise.reject(new ToolError("out_of_tea", "Buy some.")));
  assert.deepEqual([error, exitCode], [{ code: "out_of_tea", message: "Buy some." }, 1]);
});

Deno.test("the architecture page's example of a tool works, and keeps to the workspace", async () => {
  const example = pageExample("architecture.md", "count_lines")
    .replaceAll("../../core/", `file://${ROOT}/core/`).replace('"zod"', JSON.stringify(import.meta.resolve("zod")));
  using project = new Project({ "a.txt": "a\r\nb\r\n" });
  const { CountLinesTool } = await import(`data:application/typescript,${encodeURIComponent(example)}`);
  await using runtime = new Runtime({ tools: [CountLinesTool], workspace: project.dir, home: project.home });
  assert.equal((await runtime.invoke("count_lines", { path: "a.txt" })).text, "2 lines");
  assert.equal((await runtime.invoke("count_lines", { path: "../home" })).error.code, "path_outside_workspace");
});
