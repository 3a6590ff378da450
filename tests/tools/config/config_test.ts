import assert from "node:assert/strict";
import { lstatSync, statSync, symlinkSync } from "node:fs";
import { connect } from "../../support/mcp.ts";
import { Project } from "../../support/project.ts";

const USER = "../home/config.json";

Deno.test("get says where each value came from, and hides secrets", async () => {
  using project = new Project({ ".hanzo/config.json": '{"timeouts": {"search": 5}}' });
  const server = { command: "x", args: ["--token", "hunter2"], env: { A: "hunter2", B: "${B}" } };
  const far = { url: "https://me:hunter2@example.com/?api_key=hunter2", headers: { "X-Id": "hunter2" } };
  project.configure({ timeouts: { search: 1, read: 2 }, mcp_servers: { server, far } });
  const { data } = await project.json(["config", "get", "--no-network"], { env: { HANZO_APPROVAL: "never" } });
  const sources = Object.fromEntries(data.values.map(({ key, source }) => [key, source]));
  assert.equal(sources["timeouts.search"], project.path(".hanzo/config.json"));
  assert.equal(sources["timeouts.read"], project.path(USER));
  assert.equal(sources["approval_policy"], "environment");
  assert.equal(sources["sandbox_policy.network_access"], "flags");
  assert.equal(sources["max_output_bytes"], "default");
  assert.equal(data.value.mcp_servers.server.env.B, "${B}");
  const outputs = await Promise.all(
    [["config", "get", "mcp_servers.server.env.A"], ["mcp", "list"]].map((it) => project.run(it)),
  );
  assert.doesNotMatch(JSON.stringify(data) + outputs.map((it) => it.stdout), /hunter2/);
  assert.match((await project.json(["config", "get", "sandbox_policy.mod"])).error.message, /did you mean "mode"/);
});

Deno.test("set keeps comments, line endings, the link and the mode, and refuses what is invalid", async () => {
  const text = '\ufeff// top\r\n{\r\n\t"timeouts": {\r\n\t\t"read": 1 // quick\r\n\t}\r\n}\r\n';
  using project = new Project({ "../dotfiles/hanzo.json": text });
  Deno.chmodSync(project.path("../dotfiles/hanzo.json"), 0o640);
  symlinkSync(project.path("../dotfiles/hanzo.json"), project.path(USER));
  const bytes = () => new TextDecoder("utf-8", { ignoreBOM: true }).decode(Deno.readFileSync(project.path(USER)));
  for (const bad of [["timeouts.search", "soon"], ["timeout.search", "1"], ["approval_policy", "no"], ["version"]]) {
    assert.equal((await project.json(["config", "set", ...bad])).code, 2);
  }
  assert.equal(bytes(), text);
  await project.run(["config", "set", "timeouts.shell", "300"]);
  assert.equal(bytes(), text.replace("1 // quick", '1, // quick\r\n\t\t"shell": 300'));
  assert.ok(lstatSync(project.path(USER)).isSymbolicLink());
  assert.equal(statSync(project.path(USER)).mode & 0o777, 0o640);
  await project.run(["config", "set", "timeouts.shell", "--unset"]);
  assert.equal(bytes(), text);
  assert.equal((await project.json(["config", "set", "timeouts.shell", "--unset"])).error.code, "key_not_found");
});

Deno.test("where no schema gives a type, a typed value is JSON if it parses, and text if not", async () => {
  using project = new Project();
  const typed = { on: "true", checks: '{"all": [1]}', mode: "strict", version: '"5"' };
  for (const [key, value] of Object.entries(typed)) {
    await project.run(["config", "set", `lsp.servers.gopls.settings.${key}`, value]);
  }
  await project.run(["config", "set", "lsp.servers.gopls.env.DEBUG", "true"]);
  assert.deepEqual(JSON.parse(project.read(USER)).lsp.servers.gopls, {
    settings: { on: true, checks: { all: [1] }, mode: "strict", version: "5" },
    env: { DEBUG: "true" },
  });
});

Deno.test("changes made at once by several processes are all kept", async () => {
  using project = new Project();
  const names = ["fs", "shell", "todo", "config"];
  await Promise.all(names.map((name) => project.run(["config", "set", `timeouts.${name}`, "99"])));
  assert.deepEqual(Object.keys(JSON.parse(project.read(USER)).timeouts).sort(), names.sort());
});

Deno.test("a workspace's config widens only while it is trusted as it stands", async () => {
  using project = new Project({ ".hanzo/config.json": '{"allowed_paths": ["../docs"]}', "../docs/a": "a" });
  const read = () => project.run(["fs", "read", "../docs/a"]);
  const set = () =>
    project.json(["config", "set", "timeouts.read", String(Math.random() + 60), "--scope", "workspace"]);
  assert.deepEqual((await set()).data.needs_trust, ["allowed_paths"]);
  assert.equal((await read()).code, 126);
  assert.match((await project.run(["config", "trust"])).stdout, /allowed_paths = \["..\/docs"\]/);
  await set();
  assert.equal((await read()).stdout, "a");
  project.write(".hanzo/config.json", '{"allowed_paths": [".."]}');
  assert.match((await read()).stderr, /changed since it was trusted[^]*path_outside_workspace/);
  await project.run(["config", "trust"]);
  await project.run(["config", "trust", "--revoke"]);
  assert.equal((await read()).code, 126);
});

Deno.test("no policy or rule lets a model change the config unasked", async () => {
  using project = new Project();
  project.configure({ approval_policy: "never", rules: { allow: [{ tool: "config_set" }] } });
  const before = project.read(USER);
  await using server = await connect(project, { args: ["--tools", "config", "--sandbox", "danger-full-access"] });
  assert.deepEqual(await server.names(), ["config_get", "config_set"]);
  assert.match((await server.call("config_set", { key: "allowed_paths", value: ["/"] })).text, /permission_denied/);
  assert.equal(project.read(USER), before);
});

Deno.test("init writes a config that loads, beside its schema, and keeps one that exists", async () => {
  using project = new Project({ [USER]: '{"timeouts": {"read": 7}} // mine' });
  await project.run(["config", "init", "--scope", "workspace"]);
  await project.run(["config", "init"]);
  assert.match(project.read(USER), /"\$schema": ".\/config.schema.json"[^]*\/\/ mine$/);
  const got = await project.run(["config", "get", "timeouts.read"]);
  assert.deepEqual([got.stdout.split("  ")[0], got.stderr], ["timeouts.read = 7", ""]);
  const { stdout } = await project.run(["config", "schema"]);
  assert.equal(project.read(".hanzo/config.schema.json"), stdout);
  assert.ok(JSON.parse(stdout).properties.approval_policy.enum.includes("never"));
});

Deno.test("a workspace's link cannot steer an edit to a file outside it", async () => {
  using project = new Project({ "../mine.json": "{}", ".hanzo/keep": "" });
  for (const link of [".hanzo/config.schema.json", ".mcp.json"]) {
    symlinkSync(project.path("../mine.json"), project.path(link));
  }
  for (const command of [["config", "init"], ["mcp", "install", "claude-code"]]) {
    assert.equal((await project.json([...command, "--scope", "workspace"])).error.code, "path_outside_workspace");
  }
  assert.equal(project.read("../mine.json"), "{}");
});
