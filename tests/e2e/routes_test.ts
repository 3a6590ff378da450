// Denial, timeout and disablement must hold alike, whichever way a call comes in.
import assert from "node:assert/strict";
import { connect } from "../support/mcp.ts";
import { Project } from "../support/project.ts";
import { isRunning, until } from "../support/wait.ts";

async function overMcp(project, env, name, input) {
  await using server = await connect(project, { env, args: ["--sandbox", "danger-full-access"] });
  const { isError, text } = await server.call(name, input);
  return { failed: isError, text };
}

async function overCli(project, env, args, stdin) {
  const { code, ok, ...rest } = await project.json(args, { env, stdin });
  return { failed: !ok, text: JSON.stringify(rest), code };
}

const ROUTES = {
  "the command line": (project, env, { words }) => overCli(project, env, words),
  "hanzo call": (project, env, { tool, input }) => overCli(project, env, ["call", tool, JSON.stringify(input)]),
  "MCP": (project, env, { tool, input }) => overMcp(project, env, tool, input),
  "tool_call": (project, env, { tool, input }) => overMcp(project, env, "tool_call", { name: tool, input }),
  "a DAG node on the command line": (project, env, { tool, input }) =>
    overCli(project, env, ["dag", "-f", "-"], JSON.stringify([{ tool, input }])),
  "a DAG node over MCP": (project, env, { tool, input }) =>
    overMcp(project, env, "dag", { commands: [{ tool, input }] }),
};

const read = (path) => ({ tool: "read", input: { path }, words: ["fs", "read", path] });

function assertRefused({ failed, text, code }, errorCode, exit) {
  assert.ok(failed && text.includes(errorCode), text);
  assert.doesNotMatch(text, /content-of/);
  if (code !== undefined) assert.equal(code, exit);
}

for (const [route, send] of Object.entries(ROUTES)) {
  Deno.test(`${route} allows, denies and disables`, async () => {
    using project = new Project({ "a.txt": "content-of-a", ".env": "content-of-env" });
    const allowed = await send(project, {}, read("a.txt"));
    assert.ok(!allowed.failed && allowed.text.includes("content-of-a"), allowed.text);
    assertRefused(await send(project, {}, read(".env")), "permission_denied", 126);
    project.configure({ tools: { fs: false } });
    assertRefused(await send(project, {}, read("a.txt")), "tool_disabled", 126);
    project.configure({});
    await project.run(["tools", "disable", "read"]);
    assertRefused(await send(project, {}, read("a.txt")), "tool_disabled", 126);
  });

  Deno.test(`${route} times out and stops the work`, async () => {
    using project = new Project({ pid: "" });
    project.configure({ timeouts: { shell: 600, dag: 0 } });
    const command = "sleep 600 & echo $! > pid; wait";
    const call = { tool: "shell", input: { command }, words: ["shell", command] };
    // `shell` names the package too, so the DAG around the call is given a deadline of its own.
    assertRefused(await send(project, { HANZO_TIMEOUT_SHELL: "3", HANZO_TIMEOUT_DAG: "600" }, call), "timeout", 124);
    assert.notEqual(project.read("pid"), "");
    await until("the process to end", () => !isRunning(Number(project.read("pid"))));
  });
}

Deno.test("disabling a tool reaches a running server's list, search and calls", async () => {
  using project = new Project();
  await using server = await connect(project);
  assert.match((await server.call("tool_search", { query: "jq" })).text, /^jq:/);
  await project.run(["tools", "disable", "jq"]);
  assert.ok(!(await server.names()).includes("jq"));
  assert.doesNotMatch((await server.call("tool_search", { query: "jq" })).text, /\bjq\b/);
  assert.match((await server.call("jq", { filter: "1", null_input: true })).text, /tool_disabled/);
});
