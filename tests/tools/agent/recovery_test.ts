// What becomes of an agent when the process that runs it dies, and of its record when it grows old.
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { serveModels } from "../../support/models.ts";
import { lacksPostgres, POSTGRES_PASSWORD, startPostgres } from "../../support/postgres.ts";
import { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";
import { call, confinedTest, obey, runtimeFor, script, UNCONFINABLE } from "./harness.ts";

const effectThenHang = () => script(call("bash", { command: "echo effect >> log" }), { text: "…", hang: true });

confinedTest("an agent whose process was killed is failed, and is not run again", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  project.configure({ llm: models.llm });
  const args = ["agent", "run", effectThenHang(), "--idempotency-key", "build-7"];
  const child = project.spawn(args);
  await child.stdin.close();
  await until("the second step", () => models.requests.length === 2);
  const [{ agent_id, status }] = (await project.json(["agent", "list"])).data.agents;
  assert.equal(status, "running");
  child.kill("SIGKILL");
  await child.output();

  const again = await project.json(args);
  assert.deepEqual([again.code, again.error.code, again.data.agent_id], [1, "child_host_error", agent_id]);
  const { data } = await project.json(["agent", "get", agent_id, "--transcript"]);
  assert.deepEqual([data.status, data.transcript.at(-1).type], ["failed", "result"]);
  assert.deepEqual([project.read("log"), models.requests.length], ["effect\n", 2]);
});

Deno.test("only so many finished agents are kept, for so long, and a running one always is", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  await using runtime = runtimeFor(project, { llm: models.llm, agent: { keep_count: 2 } });
  const kept = async () => (await runtime.invoke("agent_list", {})).data.agents.map((it) => it.description);
  await runtime.invoke("agent_run", { description: "busy", prompt: script({ hang: true }), background: true });
  for (const description of "abcde") await runtime.invoke("agent_run", { description, prompt: script({ text: "ok" }) });
  assert.deepEqual(await kept(), ["e", "d", "c", "busy"]);

  using database = new DatabaseSync(globSync(`${project.home}/agents/*/agents.db`)[0], { timeout: 30_000 });
  database.exec("UPDATE hanzo_agents SET finished_at = '2001-01-01' WHERE finished_at IS NOT NULL");
  await runtime.invoke("agent_run", { description: "f", prompt: script({ text: "ok" }) });
  assert.deepEqual(await kept(), ["f", "busy"]);
  assert.equal(database.prepare("SELECT count(DISTINCT agent_id) AS n FROM hanzo_agent_entries").get().n, 2);
});

Deno.test("of two workers one is killed: its agent fails unrepeated, and the other goes on", {
  ignore: UNCONFINABLE || lacksPostgres("shared workers"),
}, async () => {
  await using models = serveModels(obey);
  await using postgres = await startPostgres();
  using submitter = new Project();
  using first = new Project();
  using second = new Project({ "name.txt": "the second machine" });
  await using workers = new AsyncDisposableStack();
  const startWorker = async (machine: Project) => {
    machine.configure({ llm: models.llm, agent: { max_concurrent: 1 } });
    const worker = machine.spawn(["agent", "worker"], { env: { HANZO_AGENT_QUEUE_URL: postgres.url } });
    const ended = worker.output();
    workers.defer(async () => {
      await worker[Symbol.asyncDispose]();
      await ended;
    });
    await worker.stdin.close();
    return { worker, ended };
  };
  // The submitter has no model and no key.
  await using queue = runtimeFor(submitter, { agent: { queue_url: postgres.url, heartbeat: 10 } });
  const submit = async (prompt: string, runtime = queue) =>
    (await runtime.invoke("agent_run", { prompt, background: true })).data.agent_id;
  await using patient = runtimeFor(submitter, { agent: { queue_url: postgres.url, heartbeat: 600 } });

  const doomed = await submit(effectThenHang());
  const victim = await startWorker(first);
  await until("the first worker's second step", () => models.requests.length === 2);
  const survivor = await startWorker(second);
  const steady = await submit(script({ text: "…", hang: true }), patient);
  await until("the second worker's first step", () => models.requests.length === 3);
  victim.worker.kill("SIGKILL");

  submitter.configure({ agent: { queue_url: postgres.url, heartbeat: 600 } });
  const lost = await submitter.json(["agent", "wait", doomed]);
  assert.deepEqual([lost.code, lost.error.code, lost.data.status], [1, "child_host_error", "failed"]);
  assert.equal((await queue.invoke("agent_get", { agent_id: steady })).data.status, "running");
  assert.equal((await queue.invoke("agent_cancel", { agent_id: steady })).data.status, "cancelled");
  const next = await submitter.run(["agent", "run", script(call("read", { path: "name.txt" }), { text: "$0" })]);
  assert.match(next.stdout, /the second machine/);
  assert.deepEqual([first.read("log"), globSync(second.path("log")), models.requests.length], ["effect\n", [], 5]);

  const unknownModel = await patient.invoke("agent_run", { prompt: "Hi", model: "nobody/m" });
  assert.match(unknownModel.error.message, /On the worker: There is no provider/);
  const interrupted = await submit(script({ text: "…", hang: true }), patient);
  await until("its first step", () => models.requests.length === 6);
  survivor.worker.kill("SIGTERM");
  const { code, stderr } = await survivor.ended;
  assert.equal(code, 143);
  assert(!new TextDecoder().decode(stderr).includes(POSTGRES_PASSWORD));
  assert.match((await queue.invoke("agent_get", { agent_id: interrupted })).data.error.message, /was shut down/);
});
