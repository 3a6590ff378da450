import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Project } from "../support/project.ts";
import { until } from "../support/wait.ts";

const PLUGIN = `export default async ({ defineTool, kit, z }) => {
  const { userEnvironment } = await kit("system");
  const { sleep } = await kit("tool");
  return [defineTool({
    name: "who",
    description: "Say whose environment this is, once a file is there.",
    effect: "execute",
    stateful: true,
    input: z.strictObject({ makes: z.string(), awaits: z.string() }),
    async call({ files, processes, signal }, { makes, awaits }) {
      await files.change([{ kind: "write", path: makes, content: "" }]);
      while (!files.stat(awaits)) await sleep(20, signal);
      const { stdout } = await processes.run({ program: "sh", args: ["-c", "echo $WHO$ONLY"] });
      return { text: "", data: { seen: [userEnvironment().WHO, new TextDecoder().decode(stdout)], pid: Deno.pid } };
    },
  })];
};`;

Deno.test("two overlapping commands in one keeper each have their own environment", async () => {
  using project = new Project({ "../home/plugins/asks/mod.ts": PLUGIN });
  const first = project.call("who", { makes: "a", awaits: "b" }, [], { env: { WHO: "first", ONLY: "!" } });
  await until("the first call", () => existsSync(project.path("a")));
  const second = await project.call("who", { makes: "b", awaits: "a" }, [], { env: { WHO: "second" } });
  assert.deepEqual((await first).data, { seen: ["first", "first!\n"], pid: second.data.pid });
  assert.deepEqual(second.data.seen, ["second", "second\n"]);
  assert.deepEqual((await project.json(["keeper", "stop"])).data.pids, [second.data.pid]);
});
