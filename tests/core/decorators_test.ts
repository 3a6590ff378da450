import assert from "node:assert/strict";
import * as z from "zod";
import { sleep } from "../../core/base/sleep.ts";
import { autoTimeout, BaseTool, handleConnectionErrors, retry, Runtime, withErrorLogging } from "../../core/mod.ts";
import { Project, ROOT } from "../support/project.ts";

Deno.test("decorators stack on a tool's method, and its timeout stops the work", async () => {
  using project = new Project();
  class Slow extends BaseTool {
    name = "slow";
    description = "Waits.";
    override input = z.object({ crash: z.boolean().optional() });
    stoppedBy;

    @autoTimeout("slow", 0.05)
    @withErrorLogging("slow")
    @handleConnectionErrors
    async call(context, { crash }) {
      if (crash) throw new RangeError("boom");
      await sleep(600_000, context.signal).finally(() => this.stoppedBy = context.signal.reason.code);
      return "done";
    }
  }
  const slow = new Slow();
  await using runtime = new Runtime({ workspace: project.dir, home: project.home, tools: [slow] });
  assert.match((await runtime.invoke("slow", {})).error.message, /^Tool 'slow' timed out after 0.05s/);
  assert.equal(slow.stoppedBy, "timeout");
  assert.match(
    (await runtime.invoke("slow", { crash: true })).error.message,
    /^Error executing tool 'slow': boom.*mcp\/logs/,
  );
  assert.match(project.read(`${project.home}/mcp/logs/calls.log`), /RangeError: boom/);
});

Deno.test("retry repeats until it succeeds, and rethrows the last error", async () => {
  let attempts = 0;
  const flaky = (needed) =>
    ++attempts < needed ? Promise.reject(new Error(`try ${attempts}`)) : Promise.resolve(attempts);
  assert.equal(await retry(3, 0.001)(flaky)(3), 3);
  attempts = 0;
  await assert.rejects(retry({ maxAttempts: 2, delay: 0.001 })(flaky)(3), /try 2/);
});

Deno.test("handleConnectionErrors codes a lost connection and nothing else", async () => {
  const failing = handleConnectionErrors((error) => Promise.reject(error));
  await assert.rejects(failing(new Deno.errors.BrokenPipe("pipe")), { code: "connection_closed" });
  await assert.rejects(failing(new RangeError("other")), RangeError);
});

Deno.test("HANZO_TIMEOUT_NAME wins over the argument, junk is ignored, and states are saved", async () => {
  using project = new Project({
    "main.ts": `
      import { autoTimeout, ToolRegistry, withErrorLogging } from "${ROOT}/core/mod.ts";
      const wait = (signal) => new Promise((_, reject) => signal.onabort = () => reject(signal.reason));
      for (const [name, own] of [["search", 600], ["junk", 0.02]]) {
        await autoTimeout(name, own)(wait)(new AbortController().signal).catch((error) => console.log(error.message));
      }
      await withErrorLogging("plain")(() => Promise.reject(new Error("boom")))().catch((error) => console.log(error.code));
      ToolRegistry.setToolEnabled("browser", false);
      ToolRegistry.setToolEnabled("fs", false, false);
      console.log(["browser", "fs", "shell"].map(ToolRegistry.isToolEnabled).join());`,
  });
  const env = { HANZO_TIMEOUT_SEARCH: "0.01", HANZO_TIMEOUT_JUNK: "soon" };
  const { stdout } = await project.run(
    ["run", "-A", `--config=${ROOT}/deno.json`, "main.ts"],
    { env },
    Deno.execPath(),
  );
  assert.match(stdout, /after 0.01s.*\n.*after 0.02s.*\ninternal_error\nfalse,false,true\n$/);
  assert.deepEqual(JSON.parse(project.read(`${project.home}/mcp/tool_states.json`)), { browser: false });
  assert.match(project.read(`${project.home}/mcp/logs/calls.log`), /"tool":"plain".*boom/);
});
