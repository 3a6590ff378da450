import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { connect } from "../../support/mcp.ts";
import { APIS } from "../../support/model_wire.ts";
import { serveModels } from "../../support/models.ts";
import { lacks } from "../../support/needs.ts";
import { Project } from "../../support/project.ts";
import { NO_TEMPORARY } from "../../support/sandbox.ts";
import { KEYS, onTerminal } from "../../support/terminal.ts";
import { isRunning, until } from "../../support/wait.ts";
import { call, confinedTest, lingering, obey, pidIn, runtimeFor, script, UNCONFINABLE } from "./harness.ts";

for (const api of APIS) {
  confinedTest(
    `over the ${api} API an agent reads, edits and tests a project, and cannot write outside it`,
    async () => {
      await using models = serveModels(obey);
      using project = new Project({
        "add.sh": "echo $(($1 - $2))\n",
        "test.sh": 'test "$(sh add.sh 2 3)" = 5 && echo PASS',
      });
      project.configure({ llm: models.llm, sandbox_policy: NO_TEMPORARY });
      const prompt = script(
        call("bash", { command: "sh test.sh" }),
        call("read", { path: "add.sh" }),
        {
          calls: [["edit", { path: "add.sh", old_string: "-", new_string: "+" }], ["bash", { command: "sh test.sh" }]],
        },
        call("write", { path: "../outside", content: "x" }),
        call("bash", { command: "env; echo x > ../outside" }),
        { text: "Fixed." },
      );
      const env = { [`MOCK_${api.toUpperCase().replace("-", "_")}_API_KEY`]: "key-of-the-test" };
      const { code, stdout, stderr } = await project.run(["agent", "run", prompt, "-m", `mock-${api}/m`], { env });
      assert.deepEqual([code, stdout], [0, "Fixed.\n"], stderr);
      assert.match(stderr, /\[2\] read \{"path":"add.sh"\}[^]*completed, 6 steps, 66 tokens in, 42 out/);
      const { results, key } = models.requests.at(-1)!;
      const expected = [
        /command_failed/,
        /\$1 - \$2/,
        /add\.sh/,
        /PASS/,
        /path_outside_workspace/,
        /command_failed[^]*PATH=/,
      ];
      expected.forEach((pattern, index) => assert.match(results[index], pattern));
      assert.equal(key, "key-of-the-test");
      assert.doesNotMatch(results[5], /key-of-the-test/);
      assert.equal(project.read("add.sh"), "echo $(($1 + $2))\n");
      assert(!existsSync(project.path("../outside")));
    },
  );
}

confinedTest("a background agent outlives its command, and can be listed, read, awaited and cancelled", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  project.configure({ llm: models.llm });
  const start = async (file: string) => {
    const prompt = script(call("bash", { command: lingering(file) }), { text: "all done" });
    const { code, data } = await project.json(["agent", "run", prompt, "--background", "--description", file]);
    assert.equal(code, 0);
    return [data.agent_id, await pidIn(project, file)];
  };
  const [[first], [second, pid]] = [await start("first"), await start("second")];
  assert.match((await project.run(["agent", "list"])).stdout, /running.*second\n.*running.*first\n$/);
  const waited = await project.json(["agent", "wait", first, "--timeout", "0.1"]);
  assert.deepEqual([waited.code, waited.data.status], [124, "running"]);

  Deno.removeSync(project.path("first"));
  assert.equal((await project.run(["agent", "wait", first])).stdout, "all done\n");
  assert.match((await project.run(["agent", "get", first, "--transcript"])).stdout, /> bash \{[^]*## Result of bash/);

  assert.equal((await project.json(["agent", "cancel", second])).data.status, "cancelled");
  await until("its command to end", () => !isRunning(pid));
  const cancelled = await project.json(["agent", "wait", second]);
  assert.deepEqual([cancelled.code, cancelled.error.code], [1, "agent_cancelled"]);
});

Deno.test("the agent commands fail clearly", async () => {
  using project = new Project();
  assert.match((await project.run(["agent", "run", "fix it"])).stderr, /unavailable.*ANTHROPIC_API_KEY/);
  assert.equal((await project.json(["agent", "run", "fix it", "--tools", "raed"])).error.code, "unknown_tool");
  for (const command of ["get", "wait", "cancel"]) {
    assert.equal((await project.json(["agent", command, "agent:none"])).error.code, "agent_not_found");
  }
  assert.equal((await project.call("agent_list", { status: "asleep" })).code, 2);
  assert.deepEqual((await project.json(["agent", "list"])).data.agents, []);
  assert.match((await project.run(["agent", "worker"])).stderr, /HANZO_AGENT_QUEUE_URL/);
});

Deno.test("an agent whose answer is cut off is not told to raise its budget", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  project.configure({ llm: models.llm });
  const { error } = await project.json(["agent", "run", script({ text: "half", finish: "length" })]);
  assert.equal(error.code, "output_truncated");
  assert.doesNotMatch(error.message, /max_tokens/);
});

confinedTest("an interrupt cancels a foreground agent and its command", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  project.configure({ llm: models.llm });
  const child = project.spawn(["agent", "run", script(call("bash", { command: lingering("pid") })), "--json"]);
  await child.stdin.close();
  const pid = await pidIn(project, "pid");
  child.kill("SIGINT");
  assert.equal((await child.output()).code, 130);
  assert.equal((await project.json(["agent", "list"])).data.agents[0].status, "cancelled");
  await until("its command to end", () => !isRunning(pid));
});

Deno.test("an agent's approval reaches the terminal that runs it, or that later waits for it", {
  ignore: UNCONFINABLE || lacks("an agent's prompts", "script"),
}, async () => {
  await using models = serveModels(obey);
  using project = new Project();
  project.configure({ llm: models.llm, approval_policy: "untrusted" });
  const prompt = script(call("bash", { command: "echo approved >> log" }), { text: "done" });
  const approve = async (...args: string[]) => {
    await using terminal = onTerminal(project, ["agent", ...args]);
    await terminal.on("Abort", KEYS.up, KEYS.up, KEYS.enter);
    assert.equal((await terminal.result()).stdout, "done\n");
  };
  await approve("run", prompt);
  await using starter = onTerminal(project, ["agent", "run", prompt, "--background", "--json"]);
  await approve("wait", JSON.parse((await starter.result()).stdout).data.agent_id);
  assert.equal(project.read("log"), "approved\napproved\n");
});

Deno.test("a question that is answered elsewhere leaves the terminal, and the next one is shown", {
  ignore: lacks("an agent's prompts", "script"),
}, async () => {
  await using models = serveModels(obey);
  using project = new Project();
  project.configure({ llm: models.llm });
  const ask = (which: string) =>
    call("ask_question", { questions: [{ id: "name", kind: "text", prompt: `${which} name?` }] });
  const prompt = script(ask("First"), ask("Last"), { text: "$0 $1" });
  // With a timeout the agent runs in the keeper.
  await using terminal = onTerminal(project, ["agent", "run", prompt, "--timeout", "600", "--description", "names"]);
  await terminal.on("  First name?");
  await using runtime = runtimeFor(project, {});
  const [{ agent_id }] = (await runtime.invoke("agent_list", {})).data.agents;
  const leaving = new AbortController();
  await runtime.invoke("agent_wait", { agent_id }, {
    signal: leaving.signal,
    ask({ questions }) {
      if (questions[0].prompt !== "First name?") leaving.abort();
      return Promise.resolve({ status: "answered", answers: { name: "Ada" } });
    },
  });
  await terminal.on("  Last name?", "Lovelace", KEYS.enter);
  assert.match((await terminal.result()).stdout, /Ada[^]*Lovelace/);
});

confinedTest("over MCP an agent's questions reach the client, and a person sees the client's agents", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  project.configure({ llm: models.llm, rules: { ask: [{ command: "tee" }] } });
  const mine = (await project.json(["agent", "run", script({ text: "mine" })])).data.agent_id;
  for (const kind of ["modern", "legacy"] as const) {
    const asked: string[] = [];
    await using server = await connect(project, {
      kind,
      capabilities: { elicitation: { form: {} } },
      prepare: (client) =>
        client.setRequestHandler("elicitation/create", ({ params }) => {
          asked.push(params.message);
          return { action: "accept", content: { decision: "approved", name: "Ada" } };
        }),
    });
    const prompt = script(
      call("bash", { command: `echo once >> ${kind}.log` }),
      call("bash", { command: `echo approved | tee -a ${kind}.log` }),
      call("ask_question", { questions: [{ id: "name", kind: "text", prompt: "Which name?" }] }),
      { text: "$2" },
    );
    const reply = await server.call("tool_call", { name: "agent_run", input: { prompt, timeout: 600 } });
    assert.match(reply.text, /Ada[^]*\[agent:\S+ completed, 4 steps/);
    assert.equal(asked.length, 2);
    assert.equal(project.read(`${kind}.log`), "once\napproved\n");
    assert.match(
      (await server.call("tool_call", { name: "agent_get", input: { agent_id: mine } })).text,
      /agent_not_found/,
    );
  }
  assert.equal((await project.json(["agent", "list"])).data.agents.length, 3);
});

confinedTest("in a graph, one agent's result reaches the next agent and a command as data", async () => {
  const found = "a'; touch spliced; $(touch spliced) `touch spliced`";
  await using models = serveModels(obey);
  using project = new Project();
  project.configure({ llm: models.llm });
  const { ok, error } = await project.call("dag", {
    commands: [
      { id: "find", tool: "agent_run", input: { prompt: script({ text: found }) } },
      {
        id: "use",
        after: ["find"],
        tool: "agent_run",
        input: { prompt: script({ text: "ok" }), input: { $from: "find" } },
      },
      {
        id: "save",
        after: ["find"],
        run: 'printf %s "$FOUND" > out',
        env: { FOUND: { $from: "find", field: "result" } },
      },
    ],
  });
  assert(ok, error?.message);
  assert(models.requests[1].prompt.endsWith(`<input>\n${found}\n</input>`));
  assert.equal(project.read("out"), found);
  assert(!existsSync(project.path("spliced")));

  const failed = await project.call("dag", {
    commands: [{ tool: "agent_run", input: { prompt: script({ refusal: "key" }) } }, "touch after"],
  });
  assert.deepEqual(failed.data.nodes.map((it) => it.status), ["failed", "skipped"]);
});
