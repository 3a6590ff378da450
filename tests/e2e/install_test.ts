import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { parse } from "smol-toml";
import { parseJsonc } from "../../core/base/jsonc.ts";
import { Project } from "../support/project.ts";

const DATA = Deno.build.os === "darwin" ? "Library/Application Support" : ".config";
const FILES = {
  "claude-code": [".claude.json", ".mcp.json", "mcpServers"],
  "claude-desktop": [`${DATA}/Claude/claude_desktop_config.json`, undefined, "mcpServers"],
  cursor: [".cursor/mcp.json", ".cursor/mcp.json", "mcpServers"],
  vscode: [`${DATA}/Code/User/mcp.json`, ".vscode/mcp.json", "servers"],
  codex: [".codex/config.toml", ".codex/config.toml", "mcp_servers"],
  gemini: [".gemini/settings.json", ".gemini/settings.json", "mcpServers"],
};

function install(project: Project, ...args: string[]) {
  const env = { HOME: project.path("../user"), XDG_CONFIG_HOME: "", CODEX_HOME: "", CLAUDE_CONFIG_DIR: "" };
  return project.json(["mcp", "install", ...args], { env });
}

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
    const { command, args } = servers(file).hanzo;
    const expanded = args.map((arg) => arg.replace("${workspaceFolder}", project.dir));
    const listed = await project.run(expanded, { stdin: '{"jsonrpc":"2.0","id":1,"method":"ping"}\n' }, command);
    assert.match(listed.stdout, /"result"/);
    assert.equal((await install(project, client, "--tools", "fs")).data.changed, false);
    const shared = await install(project, client, "--scope", "workspace", "--no-network");
    if (projectFile) assert.equal(servers(projectFile).hanzo.args.at(-1), "--no-network");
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
