import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import * as z from "zod";
import { sleep } from "../../core/base/sleep.ts";
import { defineTool, Runtime, unwrap } from "../../core/mod.ts";
import { createToolSet } from "../../tools/catalog.ts";
import { Project } from "../support/project.ts";

const tool = (name, call) => defineTool({ name, description: name, effect: "read", input: z.looseObject({}), call });

/** Calls a tool that stops its own call, with `stop`, at the moment of its choice. */
async function stopped(call) {
  using project = new Project();
  const controller = new AbortController();
  const inner = tool("inner", (context) => call(context, () => controller.abort()));
  const outer = tool("outer", async (context) => unwrap(await context.invoke("inner", {})));
  await using runtime = new Runtime({ workspace: project.dir, home: project.home, tools: [inner, outer] });
  return await runtime.invoke("outer", {}, { signal: controller.signal });
}

Deno.test("a result that comes after a stop counts only if the call has committed", async () => {
  const late = (commits) => async (context, stop) => {
    await sleep(1);
    if (commits) context.commits.mark();
    stop();
    return "done";
  };
  assert.equal((await stopped(late(true))).text, "done");
  assert.deepEqual((await stopped(late(false))).error, { code: "cancelled", message: "The call was cancelled." });
});

Deno.test("a stopped call says once what became of its change", async () => {
  for (const [mark, words] of [["mark", /had been made/g], ["markInDoubt", /may have been made/g]]) {
    const { error, exitCode } = await stopped(async (context, stop) => {
      context.commits[mark]();
      stop();
      await sleep(60_000, context.signal);
    });
    assert.deepEqual([error.code, exitCode, error.message.match(words)?.length], ["cancelled", 130, 1]);
  }
});

Deno.test("a stopped call waits for a commit that outlasts the time to clean up", async () => {
  const outcome = await stopped(async (context, stop) => {
    await context.commits.make(() => (stop(), sleep(3500)));
    return "done";
  });
  assert.equal(outcome.text, "done");
});

Deno.test("whenever a write or a removal is stopped, the outcome is what happened", async () => {
  using project = new Project();
  await using runtime = new Runtime({ workspace: project.dir, home: project.home, tools: createToolSet() });
  const seen = new Set();
  for (let turns = 0; seen.size < 4 && turns < 100_000; turns = Math.ceil(turns * 1.3 + 1)) {
    for (const name of ["write", "remove"]) {
      const path = `${name}-${turns}`;
      if (name === "remove") project.write(path, "x");
      const controller = new AbortController();
      const input = name === "write" ? { path, content: "x" } : { path };
      const call = runtime.invoke(name, input, { signal: controller.signal });
      const isDone = () => existsSync(project.path(path)) === (name === "write");
      for (let turn = 0; turn < turns && !isDone(); turn++) await new Promise(setImmediate);
      controller.abort();
      const { ok, error } = await call;
      assert.equal(ok, isDone(), `${path}: ${error?.message}`);
      seen.add(`${name} ${ok}`);
    }
  }
  assert.equal(seen.size, 4);
});
