// What a script relies on: checked answers, events, costs, and an end to a loop.
import assert from "node:assert/strict";
import { Event } from "../../../core/protocol/protocol.ts";
import { type Reply, serveModels } from "../../support/models.ts";
import { Project } from "../../support/project.ts";
import { call, confinedTest, obey, runtimeFor, script } from "./harness.ts";

Deno.test("with a schema, stdout holds only JSON that fits", async () => {
  let turns: Reply[] = [{ text: "Sure!" }, { text: '{"bugs": "two"}' }, { text: '```json\n{"bugs": 2}\n```' }];
  await using models = serveModels(() => turns.shift() ?? { text: "{}" });
  const schema = { type: "object", properties: { bugs: { type: "integer" } }, required: ["bugs"] };
  using project = new Project({ "schema.json": `\ufeff// A comment\r\n${JSON.stringify(schema)}` });
  project.configure({ llm: models.llm });
  const { stdout, stderr } = await project.run(["agent", "run", "Count", "--schema-file", "schema.json"]);
  assert.equal(stdout, '{"bugs": 2}\n', stderr);
  assert.match(models.requests[2].body.messages.at(-1).content, /bugs must be integer/);

  await using runtime = runtimeFor(project, { llm: models.llm });
  const missed = await runtime.invoke("agent_run", { prompt: "Count", schema });
  assert.deepEqual([missed.error.code, missed.data.value], ["schema_mismatch", undefined]);
  turns = [{ text: "No." }, { text: '{"bugs": 3}' }];
  assert.deepEqual((await runtime.invoke("agent_resume", { agent_id: missed.data.agent_id })).data.value, { bugs: 3 });
  assert.equal(
    (await runtime.invoke("agent_run", { prompt: "Go", schema: { type: "x" } })).error.code,
    "invalid_input",
  );
});

confinedTest("--events prints the protocol's events and nothing else, as it runs or later", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  project.configure({ llm: models.llm });
  const eventsOf = async (...args: string[]) => {
    const { code, stdout } = await project.run(["agent", ...args, "--events"]);
    return { code, events: stdout.trimEnd().split("\n").map((line) => Event.parse(JSON.parse(line))) };
  };
  const command = "echo out; echo err >&2; exit 3";
  const { code, events } = await eventsOf(
    "run",
    script({ text: "Trying.", ...call("bash", { command }) }, { text: "It fails." }),
  );
  const exec = ["begin", "output_delta", "output_delta", "end"].map((it) => `exec_command_${it}`);
  const types = ["task_started", "agent_message", ...exec, "agent_message", "task_complete"];
  assert.deepEqual([code, events.map(({ event_seq, msg }) => [event_seq, msg.type])], [0, [...types.entries()]]);
  const { call_id, stdout, stderr, exit_code } = events[5].msg;
  assert.deepEqual([call_id, stdout, stderr, exit_code], [events[2].msg.call_id, "out\n", "err\n", 3]);
  assert.equal(events.at(-1).msg.last_agent_message, "It fails.");
  assert.deepEqual((await eventsOf("wait", events[0].id)).events, events);

  // With a timeout the agent runs in the keeper.
  const failed = await eventsOf("run", script({ refusal: "key" }), "--timeout", "600");
  assert.deepEqual([failed.code, failed.events.map(({ msg }) => msg.type)], [1, ["task_started", "error"]]);
  assert.equal((await project.json(["agent", "run", "Go", "--events"])).error.code, "invalid_input");
});

Deno.test("the cost covers an agent's children, and is left out if one of them has no price", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  const prices = { "mock-openai-compatible/m": { input: 2, cached_input: 1, output: 10 } };
  await using runtime = runtimeFor(project, { llm: { ...models.llm, prices } });
  const usage: Reply["usage"] = [1000, 100, 400];
  const run = async (model?: string) => {
    const child = call("agent_run", { prompt: script({ text: "ok", usage }), model });
    return (await runtime.invoke("agent_run", { prompt: script({ ...child, usage }, { text: "ok", usage }) })).data
      .usage;
  };
  const tokens = { input_tokens: 3000, output_tokens: 300, total_tokens: 3300, cached_input_tokens: 1200 };
  assert.deepEqual(await run(), { ...tokens, cost: 0.0078 });
  assert.deepEqual(await run("mock-google/m"), tokens);
});

Deno.test("an agent that repeats one failing call is told so and then stopped, unless it works in between", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  await using runtime = runtimeFor(project, { llm: models.llm });
  const failing = call("read", { path: "missing.txt" });
  const stuck = await runtime.invoke("agent_run", { prompt: script(failing) });
  assert.deepEqual([stuck.error.code, stuck.data.steps], ["child_limited", 5]);
  assert.deepEqual(models.requests.at(-1)!.results.map((it) => it.includes("Do not repeat")), [
    false,
    false,
    true,
    true,
  ]);

  const work = [1, 2, 3, 4, 5, 6].flatMap((it) => [failing, call("write", { path: `${it}.txt`, content: "" })]);
  assert.equal((await runtime.invoke("agent_run", { prompt: script(...work, { text: "ok" }) })).text, "ok");
});
