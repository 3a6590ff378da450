import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { parse } from "smol-toml";
import { parseJsonc } from "../../core/base/jsonc.ts";
import { HANZO, Project } from "../support/project.ts";

const DATA = Deno.build.os === "darwin" ? "Library/Application Support" : ".config";
const FILES = {
  "claude-code": [".claude.json", ".mcp.json", "mcpServers"],
  "claude-desktop": [`${DATA}/Claude/claude_desktop_config.json`, undefined, "mcpServers"],
  cursor: [".cursor/mcp.json", ".cursor/mcp.json", "mcpServers"],
  vscode: [`${DATA}/Code/User/mcp.json`, ".vscode/mcp.json", "servers"],
  codex: [".codex/config.toml", ".codex/config.toml", "mcp_servers"],
  gemini: [".gemini/settings.json", ".gemini/settings.json", "mcpServers"],
  opencode: [".config/opencode/opencode.jsonc", "opencode.json", "mcp"],
};

function asUser(project: Project, args: string[], more = {}) {
  const env = { HOME: project.path("../user"), XDG_CONFIG_HOME: "", CODEX_HOME: "", CLAUDE_CONFIG_DIR: "", ...more };
  return project.json(args, { env });
}

const install = (project: Project, ...args: string[]) => asUser(project, ["mcp", "install", ...args]);
const wordsOf = ({ command, args = [] }) => [command, args].flat();

for (const [client, [userFile, projectFile, section]] of Object.entries(FILES)) {
  Deno.test(`install adds an entry that starts to ${client}'s config, and keeps the rest`, async () => {
    const toml = userFile.endsWith(".toml");
    const old = toml
      ? `# mine\n[${section}.other]\ncommand = "x" # kept\n`
      : `{\n  // mine\n  "${section}": {\n    "other": { "command": "x" }, // kept\n  },\n}\n`;
    const file = `../user/${userFile}`;
    using project = new Project({ [file]: old });
    const servers = (name: string) =>
      (toml ? parse(project.read(name)) : parseJsonc(project.read(name), name))[section];
    assert.match((await install(project, client, "--print")).data.diff, /^\+.*hanzo/m);
    assert.equal(project.read(file), old);
    await install(project, client, "--tools", "fs");
    for (const line of old.split("\n")) assert.ok(project.read(file).includes(line));
    const [command, ...args] = wordsOf(servers(file).hanzo);
    const expanded = args.map((arg) => arg.replace("${workspaceFolder}", project.dir));
    const listed = await project.run(expanded, { stdin: '{"jsonrpc":"2.0","id":1,"method":"ping"}\n' }, command);
    assert.match(listed.stdout, /"result"/);
    assert.equal((await install(project, client, "--tools", "fs")).data.changed, false);
    const shared = await install(project, client, "--scope", "workspace", "--no-network");
    if (projectFile) assert.equal(wordsOf(servers(projectFile).hanzo).at(-1), "--no-network");
    else assert.deepEqual([shared.code, args.slice(1, 3)], [2, ["--workspace", project.dir]]);
  });
}

Deno.test("install keeps the user's own keys, and leaves a broken file alone", async () => {
  const entry = '{"mcpServers": {"hanzo": {"command": "old", "env": {"A": "1"}}}}';
  using project = new Project({ ".mcp.json": entry, ".cursor/mcp.json": "{oops" });
  await install(project, "claude-code", "--scope", "workspace");
  const { env, args } = JSON.parse(project.read(".mcp.json")).mcpServers.hanzo;
  assert.deepEqual([env, args], [{ A: "1" }, ["mcp"]]);
  assert.match((await install(project, "cursor", "--scope", "workspace")).error.message, /mcp.json:1:2/);
  assert.equal(project.read(".cursor/mcp.json"), "{oops");
  assert.equal((await install(project, "emacs")).code, 2);
  assert.equal((await install(project, "gemini", "--tools", "nonsense")).code, 2);
  await install(project, "gemini", "--print");
  assert.equal(existsSync(project.path("../user/.gemini")), false);
});

Deno.test("install adds no command to an entry that has a URL", async () => {
  const files = {
    ".codex/config.toml": '[mcp_servers.hanzo]\nurl = "http://127.0.0.1:8080/mcp"\n',
    ".gemini/settings.json": '{"mcpServers": {"hanzo": {"httpUrl": "http://127.0.0.1:8080/mcp"}}}',
  };
  using project = new Project(files);
  for (const client of ["codex", "gemini"]) {
    assert.equal((await install(project, client, "--scope", "workspace")).error.code, "already_exists");
  }
  for (const [name, text] of Object.entries(files)) assert.equal(project.read(name), text);
});

Deno.test("each client gets the variables and the patience that it needs", async () => {
  using project = new Project();
  project.configure({ timeouts: { wget: 5000 }, mcp_servers: { x: { command: "x", env: { A: "${MY_TOKEN}" } } } });
  const entry = async (client) =>
    (await asUser(project, ["mcp", "install", client], { MY_TOKEN: "made-up" })).data.entry;
  const codex = await entry("codex");
  assert.deepEqual([codex.required, codex.tool_timeout_sec, codex.env], [true, 10_000, { HANZO_MCP_SHELL: "bash" }]);
  assert.ok(["HANZO_HOME", "MY_TOKEN", "HTTPS_PROXY"].every((name) => codex.env_vars.includes(name)));
  assert.deepEqual(codex.args.slice(0, 3), ["mcp", "--tools", "all"]);
  const gemini = await entry("gemini");
  assert.deepEqual([gemini.timeout, gemini.env.MY_TOKEN, gemini.args.includes("--tools")], [1e7, "${MY_TOKEN}", false]);
  const desktop = await entry("claude-desktop");
  assert.deepEqual(desktop.env, { HANZO_MCP_SHELL: "bash", HANZO_HOME: project.home });
});

Deno.test("reinstalling keeps what the user changed, adds what Codex lacks, and --reset starts afresh", async () => {
  const old = '[mcp_servers.hanzo]\ncommand = "nice"\nargs = ["hanzo", "mcp", "--tools=fs", "--approval", "never"]\n' +
    'tool_timeout_sec = 5 # mine\nenv_vars = ["MINE"]\n\n[mcp_servers.hanzo.env]\nA = "1"\n';
  using project = new Project({ "../user/.codex/config.toml": old });
  const entry = () => structuredClone(parse(project.read("../user/.codex/config.toml")).mcp_servers.hanzo);
  await install(project, "codex", "--approval", "untrusted");
  assert.deepEqual(entry(), {
    command: "nice",
    args: ["hanzo", "mcp", "--tools=fs", "--approval", "untrusted"],
    required: true,
    startup_timeout_sec: 60,
    tool_timeout_sec: 5,
    env_vars: ["MINE", "HANZO_HOME", "HANZO_SANDBOX", "HANZO_APPROVAL"],
    env: { A: "1" },
  });
  assert.equal((await install(project, "codex")).data.changed, false);
  await install(project, "codex", "--reset");
  assert.deepEqual([entry().args.slice(0, 3), entry().tool_timeout_sec], [["mcp", "--tools", "all"], 7200]);
  assert.match(project.read("../user/.codex/config.toml"), /7200 # mine/);
});

Deno.test("doctor starts each installed entry, but no program that a project's file chose", async () => {
  using project = new Project({
    ".mcp.json": '{"mcpServers": {"hanzo": {"command": "touch", "args": ["ran"]}}}',
    "../user/.gemini/settings.json": JSON.stringify({
      mcpServers: { hanzo: { command: HANZO, args: ["mcp", "--tools", "raed"] } },
    }),
    "../user/.codex/config.toml": `[mcp_servers.hanzo]\ncommand = "${HANZO}"\nargs = ["mcp", "--tools", "read"]\n`,
    "../user/.cursor/mcp.json": '{"mcpServers": {"hanzo": {"command": "/gone/hanzo"}}}',
  });
  await install(project, "opencode", "--scope", "workspace", "--tools", "read,ls");
  const { clients } = (await asUser(project, ["doctor"])).data;
  const of = (name) => clients.find(({ client }) => client === name);
  assert.deepEqual([of("opencode").tools, of("opencode").warnings, of("codex").tools], [2, [], 1]);
  assert.match(of("codex").warnings.join(), /without your HANZO_HOME.*lacks required/);
  assert.match(of("gemini").problem, /does not answer.*did you mean "read"/);
  assert.match(of("cursor").problem, /was not found/);
  assert.deepEqual([of("claude-code").ok, existsSync(project.path("ran"))], [false, false]);
});

Deno.test("a fresh entry has the guard where a sandbox can enforce it, unless the user turned that off", async () => {
  using project = new Project();
  const enforced = (await project.run(["sandbox", "--guard", "--", "true"])).code === 0;
  const { entry, notes } = (await install(project, "gemini")).data;
  assert.deepEqual([entry.args.includes("--guard"), notes.length], [enforced, enforced ? 0 : 1]);
  const unconfined = await install(project, "cursor", "--sandbox", "danger-full-access");
  project.configure({ guard: false });
  for (const { data } of [unconfined, await install(project, "codex")]) assert.ok(!data.entry.args.includes("--guard"));
});
