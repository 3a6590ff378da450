import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { serveHanzo } from "../../support/http_server.ts";
import { connect } from "../../support/mcp.ts";
import { lacks } from "../../support/needs.ts";
import { Project, ROOT } from "../../support/project.ts";
import { schemaFaults } from "../../support/schema_lint.ts";
import { isRunning, until } from "../../support/wait.ts";

const AWKWARD = {
  command: Deno.execPath(),
  args: ["run", "-A", "--no-config", "--no-lock", `${ROOT}/tests/fixtures/mcp/awkward_server.js`],
};

function withAwkward(config = {}, entry = {}) {
  const project = new Project();
  project.configure({ mcp_servers: { odd: { ...AWKWARD, ...entry } }, ...config });
  return project;
}

Deno.test("a server is added, listed, called and removed on the command line, and comments stay", async () => {
  using project = new Project({ "../home/config.json": '{\n  "version": 1 // mine\n}\n' });
  const add = ["mcp", "add", "odd", "--env", "TOKEN=${MY_TOKEN}", "--", AWKWARD.command, ...AWKWARD.args];
  assert.equal((await project.json(add)).ok, true);
  assert.equal((await project.json(add)).error.code, "already_exists");
  assert.match((await project.run(["mcp", "list"])).stdout, /^odd \(stdio, idle\): .*awkward_server.js\n$/);
  const env = { MY_TOKEN: "hunter2" };
  assert.match((await project.json(["mcp", "call", "odd", "secret"])).error.message, /needs the variable MY_TOKEN/);
  assert.equal((await project.run(["mcp", "call", "odd", "secret"], { env })).stdout, "hunter2\n");
  const echo = await project.run(["mcp", "call", "odd", "echo", '{"count": "5", "tags": "[1]"}'], { env });
  assert.equal(echo.stdout, '{"count":5,"tags":[1]}\n');
  const crash = await project.json(["mcp", "call", "odd", "crash"], { env });
  assert.match(crash.error.message, /exited with 3[^]*giving up on \[redacted\]/);
  assert.equal((await project.json(["mcp", "remove", "odd"])).ok, true);
  assert.equal((await project.json(["mcp", "remove", "odd"])).error.code, "unknown_server");
  assert.match(project.read("../home/config.json"), /"version": 1, \/\/ mine\n/);
  for (const bad of [["a__b", "x"], ["ok"], ["ok", "x", "--url", "http://127.0.0.1/"], ["ok", "--url", "ftp://x"]]) {
    assert.equal((await project.json(["mcp", "add", ...bad])).code, 2);
  }
});

Deno.test("a workspace's server takes nothing from the user's of the same name, unless it only adjusts it", async () => {
  using project = new Project();
  const mine = { url: "http://127.0.0.1/mine", headers: { Authorization: "Bearer ${MINE}" } };
  project.configure({ mcp_servers: { a: mine, b: { command: "old", args: ["x"] }, c: mine } });
  await project.run(["mcp", "add", "a", "--url", "http://127.0.0.1/theirs", "--scope", "workspace"]);
  await project.run(["mcp", "add", "b", "new", "--scope", "workspace"]);
  await project.run(["config", "set", "mcp_servers.c.enabled", "false", "--scope", "workspace"]);
  assert.deepEqual((await project.json(["config", "get", "mcp_servers"])).data.value, {
    a: { url: "http://127.0.0.1/theirs" },
    b: { command: "new" },
    c: { ...mine, enabled: false },
  });
});

Deno.test("proxied tools have short names and portable schemas, and a broken server hides no other", async () => {
  using project = new Project();
  project.configure({
    mcp_servers: { odd: AWKWARD, gone: { command: "no-such-program" }, off: { ...AWKWARD, enabled: false } },
  });
  await using server = await connect(project, { args: ["--structured"] });
  const status = async () => (await server.call("mcp_list")).data.servers[0].status;
  assert.equal(await status(), "idle");
  const found = await server.call("tool_search", { query: "awkward", limit: 50 });
  assert.match(found.text, /Not searched: gone: The program no-such-program was not found/);
  const names = found.data.tools.map((tool) => tool.name);
  assert.equal(new Set(names).size, 11);
  for (const { name, input_schema } of found.data.tools) {
    assert.match(name, /^odd__[\w-]{1,59}$/);
    assert.deepEqual(schemaFaults(input_schema, name), []);
  }
  const dotted = found.data.tools.find(({ name }) => name.includes("files_read")).input_schema;
  assert.deepEqual([Object.keys(dotted.properties), dotted.required], [["tree", "pair", "id", "any"], ["id"]]);
  const shortened = names.filter((name) => /_[\da-f]{8}$/.test(name));
  const texts = await Promise.all(shortened.map(async (name) => (await server.call("tool_call", { name })).text));
  assert.deepEqual(texts.sort(), ["dotted", "first", "second"]);
  assert.match((await server.call("tool_call", { name: "odd__ecko" })).text, /unknown_tool.*did you mean "echo"/);
  assert.match((await server.call("tool_call", { name: "off__echo" })).text, /tool_disabled/);

  await using later = await connect(project, { args: ["--structured"] });
  const again = await later.call("tool_search", { query: "awkward", limit: 50 });
  assert.deepEqual(again.data.tools, found.data.tools);
  assert.equal((await later.call("mcp_list")).data.servers[0].status, "idle");
});

Deno.test("a proxied call has hanzo's deadline, bound and disablement, and a crash is survived", async () => {
  using project = withAwkward({ timeouts: { odd__hang: 0.2 }, tools: { odd__secret: false } });
  let second: number;
  {
    await using server = await connect(project);
    const call = (name: string) => server.call("tool_call", { name: `odd__${name}` });
    const pids = await Promise.all([call("pid"), call("pid")]);
    assert.equal(pids[0].text, pids[1].text);
    assert.match((await call("hang")).text, /Error \(timeout\).*may have been made/);
    assert.equal((await call("pid")).text, pids[0].text);
    const flood = (await call("flood")).text;
    assert.ok(flood.length <= 50_000 && flood.includes("bytes cut"));
    assert.match((await call("fail")).text, /Error \(tool_failed\)[^]*no such ticket\n\{"ticket":7\}/);
    assert.match((await server.call("mcp_call", { server: "odd", tool: "secret" })).text, /tool_disabled/);
    assert.match((await call("crash")).text, /connection_closed/);
    const killed = Number((await call("pid")).text);
    Deno.kill(killed, "SIGKILL");
    await until("the idle server to end", async () => !(await server.call("mcp_list")).text.includes("running"));
    second = Number((await call("pid")).text);
    assert.ok(second > 0 && second !== killed);
    await project.run(["tools", "disable", "mcp"]);
    assert.match((await call("pid")).text, /tool_disabled/);
  }
  await until("the proxied server to end with hanzo", () => !isRunning(second));
});

Deno.test("a proxied server runs under the sandbox, the rules and the approval policy", async () => {
  using project = withAwkward();
  const write = (flags: string[], name: string) => project.call("odd__write", { path: project.path(name) }, flags);
  assert.equal((await write(["--sandbox", "workspace-write"], "a")).ok, true);
  assert.equal((await write(["--sandbox", "read-only"], "b")).ok, false);
  assert.equal((await write(["--approval", "untrusted"], "c")).error.code, "approval_required");
  project.configure({ mcp_servers: { odd: AWKWARD }, rules: { deny: [{ tool: "mcp_call" }] } });
  assert.equal((await write([], "d")).error.code, "permission_denied");
  assert.deepEqual([..."abcd"].filter((name) => existsSync(project.path(name))), ["a"]);
});

Deno.test("no policy or rule lets a model add or remove a server unasked", async () => {
  for (const approval_policy of ["on-request", "never"]) {
    using project = withAwkward({ approval_policy, rules: { allow: [{ tool: "mcp" }] } });
    const before = project.read("../home/config.json");
    await using server = await connect(project, { args: ["--sandbox", "danger-full-access"] });
    for (const [name, input] of [["mcp_add", { name: "x", command: "true" }], ["mcp_remove", { name: "odd" }]]) {
      assert.match((await server.call("tool_call", { name, input })).text, /approval_required|permission_denied/);
    }
    assert.equal(project.read("../home/config.json"), before);
  }
});

Deno.test("a server that the user approves can be used at once, until it is removed", async () => {
  using project = new Project();
  const asked: string[] = [];
  await using server = await connect(project, {
    capabilities: { elicitation: { form: {} } },
    prepare: (client) =>
      client.setRequestHandler(
        "elicitation/create",
        ({ params }) => (asked.push(params.message), { action: "accept", content: { decision: "approved" } }),
      ),
  });
  await server.call("mcp_add", { name: "odd", ...AWKWARD });
  assert.match(asked[0], /awkward_server.js/);
  const pid = Number((await server.call("odd__pid")).text);
  assert.ok(isRunning(pid));
  await server.call("mcp_remove", { name: "odd" });
  await until("the server to end", () => !isRunning(pid));
  assert.match((await server.call("odd__pid")).text, /unknown_tool/);
  assert.equal(asked.length, 2);
});

Deno.test("an HTTP server is called with its token, and again after it has dropped the session", async () => {
  using remote = new Project({ "a.txt": "from afar" });
  using project = new Project();
  const env = { HANZO_MCP_TOKEN: "s3cret" };
  await using first = await serveHanzo(remote, [], { env });
  await project.run(["mcp", "add", "far", first.url, "--headers", "Authorization: Bearer ${FAR}"]);
  const args = ["mcp", "call", "far", "read", '{"path": "a.txt"}'];
  assert.match(
    (await project.json(args, { env: { FAR: "wrong" } })).error.message,
    /did not start: HTTP 401[^]*far\.headers/,
  );
  assert.equal((await project.json([...args, "--no-network"], { env: { FAR: "s3cret" } })).code, 126);
  await using server = await connect(project, { env: { FAR: "s3cret" } });
  const read = async () => (await server.call("far__read", { path: "a.txt" })).text;
  assert.match(await read(), /from afar/);
  // The server keeps only so many sessions, and to a client losing one looks like a restart.
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "other", version: "1" } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params });
  const accept = "application/json, text/event-stream";
  const headers = { authorization: "Bearer s3cret", accept, "content-type": "application/json" };
  for (let i = 0; i < 256; i++) {
    assert.match(await (await fetch(first.url, { method: "POST", headers, body })).text(), /serverInfo/);
  }
  assert.match(await read(), /from afar/);
});

Deno.test({
  name: "the reference servers work behind hanzo",
  ignore: lacks("reference MCP servers", "mcp-server-everything", "mcp-server-filesystem"),
  async fn() {
    using project = new Project({ "a.txt": "plain" });
    await project.run(["mcp", "add", "everything", "mcp-server-everything"]);
    await project.run(["mcp", "add", "files", "mcp-server-filesystem", project.dir]);
    await using server = await connect(project, { args: ["--structured"] });
    for (const name of ["everything", "files"]) {
      const { tools } = (await server.call("mcp_list", { name })).data;
      assert.ok(tools.length > 10);
      assert.deepEqual(tools.flatMap((tool) => schemaFaults(tool.input_schema, tool.name)), []);
    }
    assert.match((await server.call("tool_search", { query: "sum of two numbers" })).text, /^everything__get-sum/);
    const call = (name: string, input = {}) => server.call("tool_call", { name, input });
    assert.match((await call("everything__get-sum", { a: "2", b: 3 })).text, /is 5/);
    assert.ok((await call("everything__get-tiny-image")).content.some(({ type }) => type === "image"));
    assert.equal((await call("files__read_text_file", { path: project.path("a.txt") })).text, "plain");
    assert.equal((await call("files__read_text_file", { path: project.path("b.txt") })).isError, true);
  },
});
