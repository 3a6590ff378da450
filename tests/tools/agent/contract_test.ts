// One contract, on all three backends. The queue's agents run in a worker that shares only the database.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Runtime } from "../../../core/mod.ts";
import {
  AgentCancelTool,
  AgentGetTool,
  AgentTool,
  AgentWaitTool,
  InMemoryAgentBackend,
  PostgresAgentBackend,
  SqliteAgentBackend,
} from "../../../tools/agent/mod.ts";
import { serveModels } from "../../support/models.ts";
import { lacksPostgres, startPostgres } from "../../support/postgres.ts";
import { Project } from "../../support/project.ts";
import { isRunning, until } from "../../support/wait.ts";
import { call, lingering, obey, pidIn, runtimeFor, script, UNCONFINABLE } from "./harness.ts";

type Open = (runtime: () => Runtime, cleanUp: AsyncDisposableStack) => Promise<InMemoryAgentBackend>;

const BACKENDS: Record<string, Open> = {
  memory: (runtime) => Promise.resolve(new InMemoryAgentBackend(runtime())),
  sqlite: (runtime) => Promise.resolve(new SqliteAgentBackend(runtime())),
  async postgres(runtime, cleanUp) {
    const { url } = cleanUp.use(await startPostgres());
    await new PostgresAgentBackend(runtime(), { url }).work();
    return new PostgresAgentBackend(runtime(), { url });
  },
};

for (const [name, open] of Object.entries(BACKENDS)) {
  const ignore = UNCONFINABLE || (name === "postgres" && lacksPostgres("the queue backend's contract"));
  Deno.test(`the ${name} backend`, { ignore }, async (t) => {
    await using models = serveModels(obey);
    using project = new Project({ "a.txt": "alpha", "private.txt": "hidden" });
    await using cleanUp = new AsyncDisposableStack();
    const config = { llm: models.llm, agent: { max_concurrent: 2, max_depth: 2 } };
    const backend = await open(() => cleanUp.use(runtimeFor(project, config)), cleanUp);
    const me = { runId: "parent" };
    const start = (prompt: string, more = {}, requester: object = me) =>
      backend.startOrGet({ description: "a task", prompt, ...more }, requester);
    const run = async (prompt: string, more = {}) => backend.waitForTerminal((await start(prompt, more)).agent_id, me);
    const requestsFor = (prompt: string) => models.requests.filter((it) => it.prompt === prompt);
    const parentWith = (config: object) => {
      const tools = [AgentTool, AgentGetTool, AgentWaitTool, AgentCancelTool].map((Tool) => new Tool(backend, me));
      return new Runtime({ tools, workspace: project.dir, home: project.home, config });
    };

    await t.step("runs an agent to its result, and keeps its transcript", async () => {
      const prompt = script(call("read", { path: "a.txt" }), { text: "nul \0 $0" });
      const ended = await run(prompt);
      assert.deepEqual([ended.status, ended.steps, ended.usage.total_tokens], ["completed", 2, 36]);
      assert.match(ended.result, /^nul \0 [^]*alpha/);
      const entries = await backend.transcript(ended.agent_id, me);
      assert.deepEqual(entries.map((it) => it.type), ["prompt", "model", "result", "model"]);
      assert.deepEqual(entries[1].calls, [{ id: "call_0", name: "read", input: { path: "a.txt" } }]);
      assert.deepEqual(await backend.transcript(ended.agent_id, me, 3), entries.slice(3));
      assert.deepEqual(await backend.cancel(ended.agent_id, me), ended);
      assert.deepEqual(await backend.list(me, { status: "completed", limit: 1 }), [ended]);
    });

    await t.step("starts one agent for one key, even in a race", async () => {
      const prompt = script({ text: "once" });
      const keyed = { ...me, callId: "call-1" };
      const ids = (await Promise.all([1, 2, 3, 4].map(() => start(prompt, {}, keyed)))).map((it) => it.agent_id);
      assert.equal(new Set(ids).size, 1);
      await backend.waitForTerminal(ids[0], me);
      assert.equal((await start(prompt, {}, keyed)).result, "once");
      assert.equal(requestsFor(prompt).length, 1);
      await assert.rejects(start(prompt, { description: "other" }, keyed), { code: "agent_conflict" });
      const other = { runId: "other", callId: "call-1" };
      const theirs = await backend.waitForTerminal((await start(prompt, {}, other)).agent_id, other);
      assert.notEqual(theirs.agent_id, ids[0]);
    });

    await t.step("shows an agent to no other run", async () => {
      const { agent_id } = await run(script({ text: "mine" }));
      const stranger = { runId: "par" };
      for (const method of ["get", "cancel", "transcript", "waitForTerminal", "answer"]) {
        await assert.rejects(backend[method](agent_id, stranger), { code: "agent_not_found" });
        await assert.rejects(backend[method]("agent:\0", me), { code: "agent_not_found" });
      }
      assert.deepEqual(await backend.list(stranger), []);
    });

    await t.step("runs agents side by side up to the limit, and cancels streams and queued agents", async () => {
      const prompts = [1, 2, 3, 4].map(() => script({ text: "thinking", hang: true }));
      const ids: string[] = [];
      for (const prompt of prompts) ids.push((await start(prompt)).agent_id);
      await until("two streams", () => requestsFor(prompts[0]).length && requestsFor(prompts[1]).length);
      assert.equal((await backend.get(ids[2], me)).status, "queued");
      assert.equal((await backend.cancel(ids[2], me)).status, "cancelled");
      const cancelled = await backend.cancel(ids[0], me);
      assert.deepEqual([cancelled.status, cancelled.cancellation_requested], ["cancelled", true]);
      await until("the stream to be dropped", () => requestsFor(prompts[0])[0].abandoned);
      await until("the freed slot to be used", () => requestsFor(prompts[3]).length);
      for (const id of ids) await backend.cancel(id, me);
      assert.equal(requestsFor(prompts[2]).length, 0);
    });

    await t.step("cancels an agent's commands and children with it", async () => {
      const inner = script(call("shell", { command: lingering("inner") }));
      const { agent_id } = await start(script(
        call("shell", { command: lingering("job"), background: true }),
        call("agent_run", { prompt: inner }),
      ));
      const pids = [await pidIn(project, "job"), await pidIn(project, "inner")];
      assert.equal((await backend.cancel(agent_id, me)).status, "cancelled");
      assert.equal((await backend.list(me)).find((it) => it.parent_id === agent_id).status, "cancelled");
      await until("the commands to end", () => !pids.some(isRunning));
    });

    await t.step("ends the children that a finished agent leaves behind", async () => {
      const leaving = call("agent_run", { prompt: script({ text: "…", hang: true }), background: true });
      const { agent_id, status } = await run(script(leaving, { text: "done" }));
      assert.equal(status, "completed");
      assert.equal((await backend.list(me)).find((it) => it.parent_id === agent_id).status, "cancelled");
    });

    await t.step("holds an agent to its steps, tokens, time and depth", async () => {
      const endless = script(call("read", { path: "a.txt" }));
      const stepped = await run(endless, { maxSteps: 3 });
      assert.deepEqual([stepped.status, stepped.error.code, stepped.steps], ["failed", "child_limited", 3]);
      const spent = await run(script(call("agent_run", { prompt: endless })), { maxTokens: 50 });
      assert.deepEqual([spent.error.code, spent.steps, spent.usage.total_tokens], ["child_limited", 1, 54]);
      assert.equal((await run(script({ hang: true }), { deadline: 0.1 })).error.code, "timeout");
      const nest = (prompt: string) => script(call("agent_run", { prompt }), { text: "$0" });
      assert.match((await run(nest(nest(script({ text: "too deep" }))))).result, /child_limited.*only 2 deep/);
    });

    await t.step("reports a model's failure with its code", async () => {
      assert.equal((await run(script({ refusal: "key" }))).error.code, "authentication_failed");
    });

    await t.step("gives a child no more than its parent has", async () => {
      await using parent = parentWith({ deny_patterns: ["private.txt"], sandbox_policy: { mode: "read-only" } });
      const calls = [["read", { path: "private.txt" }], ["write", { path: "b.txt", content: "" }], ["shell", {}]];
      const { data } = await parent.invoke("agent_run", {
        prompt: script({ calls }, { text: "$0|$1|$2" }),
        tools: ["fs"],
      });
      assert.match(data.result, /denied by a pattern.*\|.*read-only.*\|.*tool_disabled/);
    });

    await t.step("brings approvals to whoever waits, from any depth", async () => {
      await using parent = parentWith({ approval_policy: "untrusted" });
      const touch = (file: string) => call("shell", { command: `touch ${file}` });
      const inner = script(touch("yes"), touch("no"), { text: "$1" });
      const prompt = script(call("agent_run", { prompt: inner }), { text: "$0" });
      const asked: string[] = [];
      const ask = ({ detail }) => Promise.resolve({ decision: asked.push(detail) === 1 ? "approved" : "denied" });
      const { agent_id } = (await parent.invoke("agent_run", { prompt, background: true }, { ask })).data;
      // A caller who cannot ask is told of the question, and leaves it open.
      assert.match((await parent.invoke("agent_wait", { agent_id })).data.question.detail, /touch yes/);
      // So does one who is interrupted while it is shown.
      const leaving = new AbortController();
      const leave = () => (leaving.abort(), Promise.resolve({ decision: "abort" }));
      const left = await parent.invoke("agent_wait", { agent_id }, { ask: leave, signal: leaving.signal });
      assert.equal(left.error.code, "cancelled");
      assert.match((await parent.invoke("agent_wait", { agent_id }, { ask })).text, /permission_denied/);
      assert.match(asked.join(), /touch yes[^]*touch no/);
      assert.deepEqual(["yes", "no"].map((it) => existsSync(project.path(it))), [true, false]);

      const unattended = await parent.invoke("agent_run", { prompt: script(touch("no"), { text: "$0" }) });
      assert.match(unattended.text, /approval_required/);
      const aborted = await parent.invoke("agent_run", { prompt }, {
        ask: () => Promise.resolve({ decision: "abort" }),
      });
      assert.equal(aborted.data.status, "cancelled");
    });
  });
}
