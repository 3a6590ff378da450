import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import * as z from "zod";
import { defineTool, Runtime, suspendOnQuestions, unwrap } from "../../core/mod.ts";
import { AskQuestionTool } from "../../tools/interaction/ask_question.ts";
import { connectAsking } from "../support/asking.ts";
import { CLIENTS, connect } from "../support/mcp.ts";
import { lacks } from "../support/needs.ts";
import { pageExamples } from "../support/page_example.ts";
import { Project } from "../support/project.ts";
import { lacksBackend, NO_TEMPORARY } from "../support/sandbox.ts";
import { KEYS, onTerminal } from "../support/terminal.ts";

const ignore = await lacksBackend("approvals");
const OUTSIDE = { command: "echo x >> ../outside" };

function projectWith(config: object) {
  const project = new Project({ "a.txt": "old\n" });
  project.configure({ sandbox_policy: NO_TEMPORARY, ...config });
  return project;
}

for (const kind of CLIENTS) {
  Deno.test(`${kind}: on-request explains a denial, and asks only on escalate`, { ignore }, async () => {
    using project = projectWith({});
    await using server = await connectAsking(project, { kind });
    const blocked = await server.call("shell", OUTSIDE);
    assert.match(blocked.text, /probably blocked this: only \S+work can be written[^]*`escalate`/);
    assert.equal(server.forms.length, 0);

    const escalate = (reply, input = OUTSIDE) => {
      server.replies.push(reply);
      return server.call("shell", { ...input, escalate: "It needs the parent folder" });
    };
    assert.match((await escalate("denied")).text, /permission_denied.*user denied/);
    for (const undecided of [{ action: "cancel" }, { action: "accept" }, { action: "accept", content: {} }]) {
      const { text } = await escalate(undecided);
      assert.match(text, /approval_required.*widen sandbox_policy/);
      assert.doesNotMatch(text, /denied/);
    }
    assert.match((await escalate({ action: "decline" })).text, /permission_denied.*set never to ask.*sandbox_policy/);
    assert.match((await escalate("abort")).text, /cancelled.*Stop this task/);
    assert.ok(!existsSync(project.path("../outside")));
    assert.match(
      server.forms[0].message,
      /OUTSIDE the sandbox[^]*needs the parent folder[^]*\$ echo x >> \.\.\/outside/,
    );

    await escalate("approved");
    await escalate("approved_for_session");
    await server.call("shell", { ...OUTSIDE, escalate: "Again" });
    assert.deepEqual([server.forms.length, project.read("../outside")], [8, "x\nx\nx\n"]);
    assert.ok((await server.call("shell", OUTSIDE)).isError, "without escalate it is confined again");
    assert.ok((await escalate("denied", { ...OUTSIDE, env: { A: "1" } })).isError);
    assert.equal(server.forms.length, 9);
  });

  Deno.test(`${kind}: on-failure offers one rerun, and only after a likely denial`, { ignore }, async () => {
    using project = projectWith({ approval_policy: "on-failure" });
    await using server = await connectAsking(project, { kind });
    assert.ok((await server.call("shell", { command: "exit 3" })).isError);
    assert.equal(server.forms.length, 0);
    assert.match((await server.call("shell", OUTSIDE)).text, /command_failed.*denied a rerun/);
    server.replies.push("approved", "approved");
    const again = await server.call("shell", {
      command: `echo run >> runs; ${OUTSIDE.command}; echo EPERM >&2; false`,
    });
    assert.deepEqual(
      [again.isError, server.forms.length, project.read("runs"), project.read("../outside")],
      [true, 2, "run\nrun\n", "x\n"],
    );
  });
}

Deno.test("untrusted asks about the part that is not safe, and approval keeps the sandbox", { ignore }, async () => {
  using project = projectWith({ approval_policy: "untrusted", rules: { allow: [{ command: "touch" }] } });
  await using server = await connectAsking(project);
  assert.ok(!(await server.call("shell", { command: "ls | wc -l" })).isError);
  assert.ok((await server.call("shell", { command: "touch in ../out" })).isError);
  assert.deepEqual([server.forms.length, existsSync(project.path("in")), existsSync(project.path("../out"))], [
    0,
    true,
    false,
  ]);
  server.replies.push("approved");
  await server.call("tool_call", { name: "shell", input: { command: "ls | tee f ../g" } });
  assert.match(server.forms[0].message, /`tee f \.\.\/g` is not known to be safe/);
  assert.deepEqual([server.forms.length, existsSync(project.path("f")), existsSync(project.path("../g"))], [
    1,
    true,
    false,
  ]);
  await server.call("shell", { command: "ls", env: { PATH: "." } });
  await server.call("shell", { command: "rm a.txt #\x1b[2K\rls" });
  assert.match(server.forms[1].message, /PATH/);
  assert.ok(server.forms[2].message.includes("$ rm a.txt #\\u001b[2K\\u000dls"));
});

Deno.test("an edit is shown as its diff, and is not made if the file changes meanwhile", async () => {
  using project = projectWith({ approval_policy: "untrusted" });
  await using server = await connectAsking(project);
  server.replies.push(() => (project.write("a.txt", "theirs\n"), "approved"), "approved");
  assert.match((await server.call("write", { path: "a.txt", content: "new\n" })).text, /stale_file/);
  assert.match(server.forms[0].message, /-old\n\+new/);
  await server.call("edit", { path: "a.txt", old_string: "theirs", new_string: "ours" });
  assert.equal(project.read("a.txt"), "ours\n");
});

Deno.test("a graph is approved once, before any of it runs", { ignore }, async () => {
  using project = projectWith({ approval_policy: "untrusted" });
  await using server = await connectAsking(project);
  const commands = ["touch first", { tool: "write", input: { path: "second", content: "2\n" } }];
  assert.ok((await server.call("dag", { commands })).isError);
  assert.ok(!existsSync(project.path("first")));
  server.replies.push("approved");
  await server.call("dag", { commands });
  assert.match(server.forms[1].message, /\$ touch first[^]*\+2/);
  assert.match(server.forms[1].message, /^Allow dag\? This covers 1 command and 1 call of write\.\n/);
  const { required, properties } = server.forms[1].requestedSchema;
  assert.deepEqual(required, ["decision"]);
  assert.match(properties.decision.description, /\$ touch first[^]*\+2/);
  assert.deepEqual([server.forms.length, project.read("second")], [2, "2\n"]);
});

Deno.test("an answer fits only the call that it was given for, and only once", async () => {
  using project = projectWith({ approval_policy: "untrusted" });
  await using server = await connectAsking(project);
  const send = (path, extra = {}) =>
    server.client.request(
      { method: "tools/call", params: { name: "write", arguments: { path, content: "x" }, ...extra } },
      { allowInputRequired: true },
    );
  const { inputRequests, requestState } = await send("asked");
  const inputResponses = { [Object.keys(inputRequests)[0]]: { action: "accept", content: { decision: "approved" } } };
  await assert.rejects(send("other", { inputResponses, requestState }), /another call/);
  assert.ok((await send("other", { inputResponses })).inputRequests);
  assert.ok(!existsSync(project.path("other")) && !existsSync(project.path("asked")));
  assert.ok(!(await send("asked", { inputResponses, requestState })).isError);
  Deno.removeSync(project.path("asked"));
  await assert.rejects(send("asked", { inputResponses, requestState }), /has been used/);
  assert.ok(!existsSync(project.path("asked")));
});

Deno.test("with nobody to ask, the error names the setting", async () => {
  using project = projectWith({ rules: { ask: [{ tool: "read" }], deny: [{ command: "git push" }] } });
  await using server = await connect(project, { args: ["--approval", "untrusted"] });
  assert.match(
    (await server.call("shell", { command: "touch f" })).text,
    /approval_required.*rules\.allow.*approval_policy/,
  );
  const asked = await project.json(["fs", "read", "a.txt"]);
  assert.deepEqual([asked.code, asked.error.code], [126, "approval_required"]);
  assert.match((await project.json(["shell", "git push"])).error.message, /rules\.deny/);
});

Deno.test("an untrusted workspace can add rules that deny, and none that allow", async () => {
  using project = projectWith({ approval_policy: "untrusted", rules: { deny: [{ command: "pwd" }] } });
  project.write(".hanzo/config.json", '{"rules": {"allow": [{"command": "touch"}], "deny": [{"command": "ls"}]}}');
  const codes = await Promise.all(
    ["touch f", "ls", "pwd"].map(async (it) => (await project.json(["shell", it])).error.code),
  );
  assert.deepEqual(codes, ["approval_required", "permission_denied", "permission_denied"]);
});

Deno.test(
  "the terminal shows the command, and Enter alone denies",
  { ignore: lacks("terminal", "script") },
  async () => {
    using project = new Project();
    const answers = [[[KEYS.enter], 126], [[KEYS.interrupt], 130], [[KEYS.up, KEYS.up, KEYS.enter], 0]];
    for (const [keys, exitCode] of answers) {
      await using terminal = onTerminal(project, ["shell", "touch made; echo done", "--approval", "untrusted"]);
      await terminal.on("$ touch made; echo done");
      await terminal.on("Abort", ...keys);
      const { code, stdout } = await terminal.result();
      assert.deepEqual([code, stdout, existsSync(project.path("made"))], [
        exitCode,
        exitCode ? "" : "done\n",
        !exitCode,
      ]);
    }
  },
);

function nestedRuntime(project: Project, ran: string[]) {
  const tool = (name: string, rest: object) =>
    defineTool({ name, description: name, effect: "execute", input: z.strictObject({}), timeout: 3, ...rest });
  const tools = [
    tool("inner", { access: () => ({ unconfined: "It reaches far" }), call: () => (ran.push("inner"), "ran") }),
    tool("outer", {
      async call(context) {
        await context.invoke("inner", {});
        return unwrap(await context.invoke("inner", {}));
      },
    }),
  ];
  return new Runtime({ tools, workspace: project.dir, home: project.home, driver: "model" });
}

Deno.test("waiting for an answer uses up no deadline, and abort ends the enclosing call", async () => {
  using project = new Project();
  const ran = [];
  await using runtime = nestedRuntime(project, ran);
  // Loads the code that asks, which a busy machine could not do within the deadline.
  await runtime.invoke("inner", {});
  const waits = [3100, 0];
  const slowly = () => new Promise((resolve) => setTimeout(() => resolve({ decision: "approved" }), waits.shift()));
  assert.equal((await runtime.invoke("outer", {}, { ask: slowly })).text, "ran");
  let asked = 0;
  const aborted = await runtime.invoke("outer", {}, { ask: () => (asked++, Promise.resolve({ decision: "abort" })) });
  assert.deepEqual([aborted.error.code, asked, ran.length], ["cancelled", 1, 2]);
});

Deno.test("each line typed into a job outside the sandbox needs approval", { ignore }, async () => {
  using project = projectWith({ rules: { allow: [{ command: "touch" }] } });
  await using server = await connectAsking(project, { args: ["--structured"] });
  server.replies.push("approved", "denied", "denied");
  const { id } = (await server.call("shell", { command: "sh", background: true, escalate: "It must" })).data;
  for (const input of ["mkdir ../outside", "touch ../outside"]) {
    assert.match((await server.call("ps", { id, input })).text, /permission_denied.*user denied/);
  }
  assert.deepEqual([server.forms.length, existsSync(project.path("../outside"))], [3, false]);
});

Deno.test("the documented host loop answers a question", async () => {
  using project = new Project();
  await using runtime = new Runtime({ tools: [AskQuestionTool], workspace: project.dir, home: project.home });
  const [example] = pageExamples("security.md", "ts");
  const printed = [];
  const given = {
    suspendOnQuestions,
    runtime,
    questions: [{ id: "go", kind: "confirm", prompt: "Go?" }],
    show: () => ({ go: true }),
    console: { log: (it) => printed.push(it.data.answers) },
  };
  await new Function(...Object.keys(given), `return (async () => {${example}})()`)(...Object.values(given));
  assert.deepEqual(printed, [{ go: true }]);
});
