import assert from "node:assert/strict";
import { CLIENTS, connect } from "../support/mcp.ts";
import { Project } from "../support/project.ts";
import { schemaFaults } from "../support/schema_lint.ts";
import { isRunning, until } from "../support/wait.ts";

for (const kind of CLIENTS) {
  Deno.test(`a ${kind} client lists tools, reads a file and sees a failure's code`, async () => {
    using project = new Project({ "a.txt": "one\ntwo\n" });
    await using server = await connect(project, { kind });
    const { tools } = await server.client.listTools();
    assert.equal(tools.find((tool) => tool.name === "read").annotations.readOnlyHint, true);
    const read = await server.call("read", { file_path: "a.txt", limit: "1" });
    assert.match(read.text, /1\tone/);
    assert.doesNotMatch(read.text, /two/);
    assert.equal(read.data, undefined);
    const missing = await server.call("read", { path: "b.txt" });
    assert.equal(missing.isError, true);
    assert.match(missing.text, /path_not_found/);
  });
}

for (const kind of CLIENTS) {
  Deno.test(`a ${kind} client gets progress, concurrent answers, and a cancel that ends the processes`, async () => {
    using project = new Project({ "a.txt": "a", pid: "" });
    await using server = await connect(project, { kind, args: ["--sandbox", "danger-full-access"] });
    const cancel = new AbortController();
    const slow = server.call("shell", { command: "sleep 600 & echo $! > pid; wait" }, { signal: cancel.signal });
    const pid = Number(await until("the command", () => project.read("pid")));
    const progress = [];
    const quick = await server.call("dag", { commands: ["true", "true", "sleep 0.2"] }, {
      onprogress: (it) => progress.push(it),
    });
    assert.equal(quick.isError, false);
    assert.equal(progress[0].total, 3);
    cancel.abort();
    await assert.rejects(slow);
    await until("the process to end", () => !isRunning(pid));
    assert.match((await server.call("read", { path: "a.txt" })).text, /a/);
  });
}

Deno.test("the lists stay small, and every schema is one that clients accept", async () => {
  using project = new Project();
  await using server = await connect(project);
  const { tools } = await server.client.listTools();
  assert.deepEqual(tools.map(({ name }) => name).sort(), [
    ...["bash", "copy", "curl", "dag", "edit", "glob", "jq", "ls", "mkdir", "move", "npx", "open", "patch", "ps"],
    ...["read", "remove", "replace", "run", "search", "stat", "tool_call", "tool_search", "undo", "uvx", "wget"],
    "write",
  ]);
  assert.ok(JSON.stringify(tools).length <= 22_000, `${JSON.stringify(tools).length} bytes`);
  assert.ok(server.client.getInstructions().length < 600);

  await using whole = await connect(project, { args: ["--tools", "all"] });
  const all = (await whole.client.listTools()).tools;
  assert.ok(all.length > tools.length && all.length <= 100, `${all.length} tools`);
  assert.deepEqual(all.flatMap(({ name, inputSchema }) => schemaFaults(inputSchema, name)), []);
  assert.deepEqual(all.filter(({ title }) => !title).map(({ name }) => name), []);

  await using extras = await connect(project, { args: ["--tools", "extras"] });
  const names = await extras.names();
  const some = ["read", "edit", "search", "undo", "bash", "dag", "curl", "lsp_query", "todo_add", "browser_act"];
  assert.deepEqual(some.filter((name) => names.includes(name)), ["undo", "dag", "lsp_query", "browser_act"]);
});

Deno.test("--tools limits what is listed and what can be called, by any route", async () => {
  using project = new Project({ "a.txt": "a" });
  await using server = await connect(project, { args: ["--tools", "read,dag", "--structured"] });
  assert.deepEqual(await server.names(), ["read", "dag"]);
  assert.equal((await server.call("read", { path: "a.txt" })).data.end_line, 1);
  assert.match((await server.call("ls")).text, /tool_disabled/);
  assert.match((await server.call("dag", { commands: [{ tool: "ls", input: {} }] })).text, /tool_disabled|disabled/);
  assert.match((await project.run(["mcp", "--tools", "raed"])).stderr, /did you mean "read"/);
});

Deno.test("tool_search finds a tool that is not listed, and tool_call runs it", async () => {
  using project = new Project();
  await using server = await connect(project);
  assert.ok(!(await server.names()).includes("todo_add"));
  assert.match((await server.call("tool_search", { query: "add a todo" })).text, /^todo_add: .*\ninput: \{.*"content"/);
  assert.equal((await server.call("tool_call", { name: "todo_add", input: '{"content": "ship"}' })).isError, false);
  assert.match((await server.call("tool_call", { name: "todo_list" })).text, /ship/);
  assert.match((await server.call("tool_search", { query: "qqq" })).text, /No tool matches[^]*fs: read/);
  assert.match((await server.call("tool_search", {})).text, /invalid_input/);
  assert.match((await server.call("tool_call", { name: "qqq" })).text, /unknown_tool/);
});

Deno.test("a client's roots never widen the allowed folders, and / is no workspace unasked", async () => {
  using project = new Project({ "a.txt": "a", "../b/b.txt": "b" });
  const roots = [{ uri: `file://${project.root}/b` }];
  const prepare = (client) => client.setRequestHandler("roots/list", () => ({ roots }));
  await using server = await connect(project, { kind: "legacy", capabilities: { roots: {} }, prepare });
  assert.equal((await server.call("read", { path: "a.txt" })).isError, false);
  assert.match((await server.call("read", { path: "../b/b.txt" })).text, /path_outside_workspace.*--allow/);

  await using bare = await connect(project, { cwd: "/", env: { PATH: "/nowhere", SHELL: "" } });
  assert.match((await bare.call("read", { path: project.path("a.txt") })).text, /--workspace/);
});

Deno.test("bad lines are answered, and closing stdin ends the server with its children", async () => {
  using project = new Project({ pid: "" });
  const child = project.spawn(["mcp", "--sandbox", "danger-full-access"]);
  const output = child.output();
  const writer = child.stdin.getWriter();
  const request = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
  const lines = [
    "not json",
    request(1, "initialize", {
      protocolVersion: "2024-11-05",
      capabilities: {},
      clientInfo: { name: "t", version: "1" },
    }),
    "",
    "[1]",
    '{"id": 2}',
    request(3, "no/such", {}),
    request(4, "tools/call", { name: 5 }),
    `${request(5, "ping")}\r`,
    request(6, "tools/call", { name: "shell", arguments: { command: "echo noise; sleep 600 & echo $! > pid; wait" } }),
  ];
  await writer.write(new TextEncoder().encode(`${lines.join("\n")}\n`));
  const pid = Number(await until("the command", () => project.read("pid")));
  await writer.close();
  const { code, stdout } = await output;
  const replies = new TextDecoder().decode(stdout).trim().split("\n").map((line) => JSON.parse(line));
  const verdicts = replies.filter(({ id }) => id !== undefined && id !== 6).map(({ id, error }) =>
    `${id} ${error ? "error" : "ok"}`
  );
  assert.deepEqual(verdicts.sort(), ["1 ok", "2 error", "3 error", "4 error", "5 ok", "null error", "null error"]);
  assert.match(replies.find(({ id }) => id === 6).error.message, /input ended/);
  assert.equal(code, 0);
  assert.equal(isRunning(pid), false);
});

Deno.test("a read is logged although the server exits straight after its reply", async () => {
  using project = new Project({ "a.txt": "hello\n" });
  const clientInfo = { name: "hanzo-tests", version: "1" };
  const stdin = [
    { id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } },
    { id: 2, method: "tools/call", params: { name: "search", arguments: { pattern: "hello" } } },
  ].map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join("");
  await project.run(["mcp"], { stdin });
  assert.match(project.read("../home/mcp/logs/calls.log"), /"tool":"search"/);
});
