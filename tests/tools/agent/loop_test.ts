import assert from "node:assert/strict";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import fc from "fast-check";
import { defineTool, Runtime } from "../../../core/mod.ts";
import * as z from "zod";
import { Slots } from "../../../tools/agent/child/slots.ts";
import { AgentTool, InMemoryAgentBackend, requesterOf, resumeAgent } from "../../../tools/agent/mod.ts";
import { type Reply, serveModels } from "../../support/models.ts";
import { pageExamples } from "../../support/page_example.ts";
import { Project, ROOT } from "../../support/project.ts";
import { call, confinedTest, obey, runtimeFor, script } from "./harness.ts";

Deno.test("the manual's library example runs", async () => {
  const turns: Reply[] = [call("read", { path: "README.md" }), { text: "It is about otters." }];
  await using models = serveModels(({ results }) => turns[results.length]);
  using project = new Project({ "README.md": "# Otters" });
  const [example] = pageExamples("agents.md", "ts");
  const { exports } = JSON.parse(Deno.readTextFileSync(`${ROOT}/deno.json`));
  project.write("example.ts", example.replace(/@hanzo\/tools([/\w]*)/g, (_, path) => `${ROOT}/${exports[`.${path}`]}`));
  const env = { OPENAI_BASE_URL: models.url, HANZO_MODEL: "openai/m" };
  const args = ["run", "-A", "--quiet", `--config=${ROOT}/deno.json`, "example.ts"];
  const { stdout, stderr } = await project.run(args, { env }, Deno.execPath());
  assert.equal(stdout, "It is about otters.\n", stderr);
  assert.match(models.requests[0].body.messages[0].content, /^Follow the delegated task/);
  assert.match(models.requests[1].results[0], /# Otters/);
});

Deno.test("a host's own tools reach the child, and resumeAgent takes only that agent's ending", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  const place = { workspace: project.dir, home: project.home };
  const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
  const images = [{ data, mimeType: "image/png" }];
  const snap = defineTool({
    name: "snap",
    description: "Take a picture.",
    effect: "read",
    input: z.strictObject({}),
    call: () => ({ text: "taken", images }),
  });
  await using child = new Runtime({ ...place, tools: [snap], config: { llm: models.llm } });
  const backend = new InMemoryAgentBackend(child);
  await using parent = new Runtime({ ...place, tools: [new AgentTool(backend)] });
  const waiting = await parent.invoke("agent_run", {
    prompt: script(call("snap", {}), { refusal: "key" }),
    timeout: 0,
  });
  assert.throws(() => resumeAgent(waiting, waiting.data), { code: "invalid_agent_snapshot" });
  await assert.rejects(backend.get(waiting.data.agent_id, requesterOf(child)), { code: "agent_not_found" });
  const ended = await backend.waitForTerminal(waiting.data.agent_id, requesterOf(parent));
  assert.equal(resumeAgent(waiting, ended).error.code, "authentication_failed");
  assert.throws(() => resumeAgent(waiting, { ...ended, agent_id: "other" }), { code: "invalid_agent_snapshot" });
  assert.deepEqual(models.requests[0].body.tools.map((it) => it.function.name), ["snap"]);
  assert.ok(JSON.stringify(models.requests[1].body.messages.at(-1)).includes(`data:image/png;base64,${data}`));
});

Deno.test("a child on a host's own model object has full access only if its parent has too", async () => {
  await using models = serveModels(obey);
  using project = new Project({ "../outside.txt": "beyond the workspace" });
  const fullAccess = { sandbox_policy: { mode: "danger-full-access" } };
  await using child = runtimeFor(project, fullAccess);
  const model = createOpenAICompatible({ name: "own", baseURL: `${models.url}/v1` })("m");
  const tools = [new AgentTool(new InMemoryAgentBackend(child, { model }))];
  const readOutside = async (config: object) => {
    await using parent = new Runtime({ tools, workspace: project.dir, home: project.home, config });
    const prompt = script(call("read", { path: "../outside.txt" }), { text: "$0" });
    return (await parent.invoke("agent_run", { prompt })).text;
  };
  assert.match(await readOutside(fullAccess), /beyond the workspace/);
  assert.match(await readOutside({}), /path_outside_workspace/);
});

confinedTest("a model is told of its bad calls, gets bounded results, and goes on", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  await using runtime = runtimeFor(project, { llm: models.llm, max_output_bytes: 4000 });
  const calls = [["raed", {}], ["read", '{"path": '], ["bash", { command: "seq 100000" }], ["tool_call", {
    name: "think",
  }]];
  const { data } = await runtime.invoke("agent_run", {
    prompt: script({ calls }, { text: "ok" }),
    tools: ["read,bash"],
  });
  assert.equal(data.status, "completed");
  const { results, body } = models.requests[1];
  [/did you mean "read"/, /invalid_input/, /^1\n[^]*100000/, /tool_disabled/].forEach((it, i) =>
    assert.match(results[i], it)
  );
  assert(new TextEncoder().encode(results[2]).length <= 4000);
  assert.deepEqual(body.tools.map((it) => it.function.name), ["read", "bash"]);
});

confinedTest("a broken stream is retried, and none of its calls is made twice", async () => {
  const append = call("bash", { command: "echo x >> log; echo result" });
  const turns: Reply[] = [{ ...append, broken: "closed" }, append, append, { text: "ok" }];
  await using models = serveModels(() => turns.shift()!);
  using project = new Project();
  await using runtime = runtimeFor(project, { llm: models.llm });
  assert.equal((await runtime.invoke("agent_run", { prompt: "Go" })).text, "ok");
  assert.equal(project.read("log"), "x\nx\n");
});

Deno.test("a model cannot raise a configured limit, and a person can", async () => {
  await using models = serveModels(obey);
  using project = new Project({ "a.txt": "a" });
  await using runtime = runtimeFor(project, { llm: models.llm, agent: { max_steps: 2 } });
  const endless = { prompt: script(call("read", { path: "a.txt" })), max_steps: 4 };
  assert.equal((await runtime.invoke("agent_run", endless)).data.steps, 4);
  const nested = await runtime.invoke("agent_run", { prompt: script(call("agent_run", endless), { text: "$0" }) });
  assert.match(nested.text, /did not finish in 2 steps/);
});

Deno.test("an agent's children use its model, unless it names another", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  await using runtime = runtimeFor(project, { llm: models.llm });
  const inner = script({ text: "ok" });
  const prompt = script(
    call("agent_run", { prompt: inner }),
    call("agent_run", { prompt: inner, model: "mock-openai/named" }),
    { text: "done" },
  );
  await runtime.invoke("agent_run", { prompt, model: "mock-google/chosen" });
  assert.deepEqual(models.requests.filter((it) => it.prompt === inner).map((it) => it.model), ["chosen", "named"]);
});

Deno.test("slots never let in too many, and lose none to waiters who leave", async () => {
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 4 }), fc.array(fc.boolean()), async (count, leavers) => {
    const slots = new Slots(count);
    let [inside, served] = [0, 0];
    const visits = [...leavers, false].map((leaves) => {
      const controller = new AbortController();
      const visit = slots.take(controller.signal).then(async (slot) => {
        using _held = slot;
        assert(++inside <= count);
        await Promise.resolve();
        inside--;
        if (!leaves) served++;
      }, () => assert(leaves));
      if (leaves) controller.abort();
      return visit;
    });
    await Promise.all(visits);
    assert.equal(served, leavers.filter((it) => !it).length + 1);
  });
  await fc.assert(property, { seed: 1 });
});
