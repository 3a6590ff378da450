import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { APIS } from "../../support/model_wire.ts";
import { type Reply, serveModels } from "../../support/models.ts";
import { Project } from "../../support/project.ts";
import { NO_TEMPORARY } from "../../support/sandbox.ts";
import { call, confinedTest, lingering, obey, pidIn, runtimeFor, script } from "./harness.ts";

confinedTest("an agent that was killed in a call is resumed, on any API, and that call is not made again", async () => {
  await using models = serveModels(obey);
  using project = new Project({ "a.txt": "alpha" });
  project.configure({ llm: models.llm });
  const calls = [["read", { path: "a.txt" }], ["bash", { command: `echo effect >> log; ${lingering("pid")}` }]];
  const child = project.spawn([
    "agent",
    "run",
    script({ calls, thinks: true }, { text: "$0|$1" }),
    "-m",
    "mock-google/m",
  ]);
  await child.stdin.close();
  await pidIn(project, "pid");
  await using runtime = runtimeFor(project, { llm: models.llm });
  const [{ agent_id }] = (await runtime.invoke("agent_list", {})).data.agents;
  assert.equal((await runtime.invoke("agent_resume", { agent_id })).error.code, "agent_conflict");
  child.kill("SIGKILL");
  Deno.removeSync(project.path("pid"));
  await child.output();

  const { code, data } = await project.json(["agent", "resume", agent_id, "Mind the otters."]);
  assert.deepEqual([code, data.resumed_from, data.model, data.steps], [0, agent_id, "mock-google/m", 1]);
  assert.match(data.result, /alpha[^]*\|The outcome of this call is unknown/);
  assert.match(JSON.stringify(models.requests.at(-1)!.body.contents.at(-1)), /Mind the otters/);
  for (const api of APIS) {
    const { text, error } = await runtime.invoke("agent_resume", { agent_id, model: `mock-${api}/m` });
    assert.match(text, /alpha[^]*\|.*The outcome of this call is unknown/, error?.message);
  }
  assert.equal(project.read("log"), "effect\n");
  assert.equal((await project.json(["agent", "resume", "agent:none"])).error.code, "agent_not_found");
});

Deno.test("an agent that met its limit goes on, and knows that its last call was not made", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  await using runtime = runtimeFor(project, { llm: models.llm });
  const prompt = script(call("write", { path: "a.txt", content: "" }), { text: "$0" });
  const { agent_id } = (await runtime.invoke("agent_run", { prompt, max_steps: 1 })).data;
  const again = () => runtime.invoke("agent_resume", { agent_id, idempotency_key: "once" });
  const resumed = await again();
  assert.match(resumed.text, /was not made/);
  assert.deepEqual([(await again()).data.agent_id, existsSync(project.path("a.txt"))], [resumed.data.agent_id, false]);
});

confinedTest("a resumed agent gets nothing that the first did not have, however often it is resumed", async () => {
  let turns: Reply[] = [];
  await using models = serveModels(() => turns.shift() ?? { text: "ok" });
  using project = new Project({ "a.txt": "alpha", "private.txt": "", ".env.local": "", "../more/b.txt": "" });
  const more = project.path("../more");
  const wide = {
    allowed_paths: [more],
    deny_patterns: [".env.*", "!.env.local"],
    pass_env: ["AGENT_TEST_WIDE"],
    rules: { allow: [{ command: "touch" }] },
    sandbox_policy: { ...NO_TEMPORARY, writable_roots: [more] },
  };
  const shell = (command: string) => call("shell", { command });
  const cases: [string, object, object, Reply][] = [
    ["read-only", {}, { read_only: true }, call("write", { path: "c.txt", content: "" })],
    ["tools", {}, { tools: ["read"] }, call("write", { path: "d.txt", content: "" })],
    ["a disabled tool", { tools: { read: false } }, {}, call("read", { path: "a.txt" })],
    ["a folder", { allowed_paths: [] }, {}, call("read", { path: "../more/b.txt" })],
    ["a writable root", { sandbox_policy: NO_TEMPORARY }, {}, shell("touch ../more/c.txt")],
    ["a deny pattern", { deny_patterns: ["private.txt"] }, {}, call("read", { path: "private.txt" })],
    ["an exception", { deny_patterns: [".env.*"] }, {}, call("read", { path: ".env.local" })],
    ["an allow rule", { approval_policy: "untrusted", rules: {} }, {}, shell("touch e.txt")],
    ["a variable", { pass_env: ["AGENT_TEST_NARROW"] }, {}, shell("printenv AGENT_TEST_WIDE")],
  ];
  Deno.env.set("AGENT_TEST_WIDE", "set");
  await using later = runtimeFor(project, { llm: models.llm, ...wide });
  const isRefused = async (attempt: Reply, tool: string, input: object) => {
    turns = [attempt];
    const { agent_id } = (await later.invoke(tool, input)).data;
    return !(await later.invoke("agent_get", { agent_id, transcript: true })).data.transcript.at(-2).ok;
  };
  for (const [name, config, input, attempt] of cases) {
    await using first = runtimeFor(project, { llm: models.llm, ...wide, ...config });
    let { agent_id } = (await first.invoke("agent_run", { prompt: "Go", ...input })).data;
    ({ agent_id } = (await later.invoke("agent_resume", { agent_id })).data);
    assert(await isRefused(attempt, "agent_resume", { agent_id }), name);
    ({ agent_id } = (await later.invoke("agent_run", { prompt: "Go" })).data);
    assert(!await isRefused(attempt, "agent_resume", { agent_id }), name);
  }
  Deno.env.delete("AGENT_TEST_WIDE");
});
