import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { serveHanzo } from "../support/http_server.ts";
import { Project } from "../support/project.ts";
import { isRunning, until } from "../support/wait.ts";

/** `fetch` will not send a Host or a length that is false. */
async function statusOf(url: string, headers: Record<string, string>, path = "/mcp") {
  const { hostname, port, host } = new URL(url);
  using connection = await Deno.connect({ hostname, port: Number(port) });
  const all = { host, "content-type": "application/json", "content-length": "0", ...headers };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  await connection.write(new TextEncoder().encode(`POST ${path} HTTP/1.1\r\n${lines.join("")}\r\n`));
  const reply = new Uint8Array(12);
  await connection.read(reply);
  return Number(new TextDecoder().decode(reply).slice(9));
}

Deno.test("the HTTP server checks the token, the Host, the Origin and the size", async () => {
  using project = new Project({ "a.txt": "over http" });
  await using server = await serveHanzo(project, ["--allow-host", "box.test"]);
  assert.match(server.url, /^http:\/\/127.0.0.1:\d+\/mcp$/);
  const token = project.read("../home/mcp/http_token").trim();
  assert.equal(statSync(`${project.home}/mcp/http_token`).mode & 0o777, 0o600);
  assert.ok(token.length >= 32 && !server.printed().includes(token));
  const authorization = `Bearer ${token}`;
  for (const mode of ["legacy", "auto"] as const) {
    await using client = await server.connect(mode, { authorization });
    assert.equal(client.getProtocolEra(), mode === "auto" ? "modern" : "legacy");
    assert.match((await client.callTool({ name: "read", arguments: { path: "a.txt" } })).content[0].text, /over http/);
  }
  assert.doesNotMatch(server.printed(), /Deno/);
  const accept = "application/json, text/event-stream";
  for (
    const [headers, status] of [
      [{}, 401],
      [{ authorization: `${authorization}0` }, 401],
      [{ authorization, host: "other.test" }, 403],
      [{ authorization, origin: "https://other.test" }, 403],
      [{ authorization, origin: "null" }, 403],
      [{ authorization, accept, "content-length": "20000000" }, 413],
      [{ authorization, "mcp-session-id": "gone" }, 404],
      // Past the checks, an empty body is the only fault.
      [{ authorization, accept, host: "box.test", origin: "http://box.test" }, 400],
    ]
  ) assert.equal(await statusOf(server.url, headers), status, JSON.stringify(headers));
  const taken = await project.run(["mcp", "--http", new URL(server.url).port]);
  assert.match(taken.stderr, /Cannot listen on 127.0.0.1/);
  for (const bad of [["--http", "70000"], ["--http", "box.test:1", "--no-auth"], ["--no-auth"]]) {
    assert.equal((await project.run(["mcp", ...bad])).code, 2);
  }
});

Deno.test("cancelling over HTTP stops the command, which never saw the token", async () => {
  using project = new Project({ "legacy": "", "auto": "" });
  project.configure({ inherit_environment: true });
  await using server = await serveHanzo(project, [], { env: { HANZO_MCP_TOKEN: "s3cret" } });
  for (const mode of ["legacy", "auto"] as const) {
    await using client = await server.connect(mode, { authorization: "Bearer s3cret" });
    const cancel = new AbortController();
    const command = `echo $$ $HANZO_MCP_TOKEN > ${mode}; exec sleep 300`;
    const call = client.callTool({ name: "shell", arguments: { command } }, { signal: cancel.signal });
    const written = await until("the command to start", () => project.read(mode));
    assert.match(written, /^\d+\n$/);
    cancel.abort();
    await assert.rejects(call);
    await until("the command to end", () => !isRunning(Number(written)));
  }
});

Deno.test("an HTTP client can approve a call, but never a wider policy", async () => {
  using project = new Project();
  await using server = await serveHanzo(project, ["--no-auth", "--approval", "untrusted"]);
  for (const mode of ["legacy", "auto"] as const) {
    await using client = await server.connect(mode, {}, { action: "accept", content: { decision: "approved" } });
    const call = async (name: string, input: object) =>
      (await client.callTool({ name, arguments: input })).content[0].text;
    await call("write", { path: mode, content: "approved" });
    assert.equal(project.read(mode), "approved");
    assert.match(await call("config_set", { key: "approval_policy", value: "never" }), /cannot be approved over HTTP/);
    assert.match(await call("shell", { command: "true", escalate: "a test" }), /cannot be approved over HTTP/);
  }
});

Deno.test("a client of 2025 whose stream drops gets the answer when it resumes, and no other session does", async () => {
  using project = new Project();
  await using server = await serveHanzo(project, ["--no-auth"]);
  await using first = await server.connect("legacy");
  await using second = await server.connect("legacy");
  const request = (client, more = {}, body?: object) => {
    const session = { "mcp-session-id": client.transport.sessionId, "mcp-protocol-version": "2025-11-25" };
    const headers = { accept: "application/json, text/event-stream", "content-type": "application/json" };
    const method = body ? "POST" : "GET";
    return fetch(server.url, { method, headers: { ...headers, ...session, ...more }, body: JSON.stringify(body) });
  };
  const firstMatch = async (response: Response, pattern: RegExp) => {
    let text = "";
    for await (const piece of response.body!.pipeThrough(new TextDecoderStream())) {
      if (pattern.test(text += piece)) return pattern.exec(text)!;
    }
    assert.fail(text);
  };
  const params = { name: "bash", arguments: { command: "until [ -e go ]; do sleep 0.05; done; echo late" } };
  const call = await request(first, {}, { jsonrpc: "2.0", id: "slow", method: "tools/call", params });
  const [, id] = await firstMatch(call, /^id: (.+)\n/m);
  project.write("go", "");
  const foreign = await request(second, { "last-event-id": id });
  assert.doesNotMatch(await foreign.text(), /late/);
  await firstMatch(await request(first, { "last-event-id": id }), /late/);
});
