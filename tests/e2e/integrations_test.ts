// What other programs install hanzo from: the skill, the Claude Code plugin, the bundle and the registry's entry.
import assert from "node:assert/strict";
import { unzipSync } from "fflate";
import { mcpbBundle, registryEntry } from "../../cli/build/mcpb.ts";
import { VERSION } from "../../core/base/version.ts";
import { connect } from "../support/mcp.ts";
import { codeBlocks } from "../support/page_example.ts";
import { Project, ROOT } from "../support/project.ts";

const text = (path: string) => Deno.readTextFileSync(`${ROOT}/${path}`);

Deno.test("each command and flag that the skill teaches exists", async () => {
  using project = new Project();
  const lines = codeBlocks(text(".agents/skills/hanzo/SKILL.md"), "sh").join("\n").split("\n").filter(Boolean);
  assert.ok(lines.length > 15);
  for (const line of lines) {
    const [, group, next] = line.split(" ");
    const isGroup = /^(fs|editor|lsp|refactor|browser|database|tools)$/.test(group);
    const command = isGroup ? [group, next] : [group];
    const { stdout } = await project.run([...command, "--help"]);
    for (const part of [`hanzo ${command.join(" ")} `, ...line.match(/--[a-z]+/g) ?? []]) {
      assert.ok(stdout.includes(part), `${part} in: ${line}`);
    }
  }
});

Deno.test("the plugin and the bundle start a server, and every manifest has this version", async () => {
  using project = new Project();
  const plugin = JSON.parse(text(".claude-plugin/plugin.json"));
  const files = unzipSync(mcpbBundle(Uint8Array.of(1), "linux", {}));
  const bundle = JSON.parse(new TextDecoder().decode(files["manifest.json"]));
  assert.deepEqual(files[bundle.server.entry_point], Uint8Array.of(1));
  for (const { args: [command, ...args] } of [plugin.mcpServers.hanzo, bundle.server.mcp_config]) {
    const filled = args.map((it) => it.replace("${user_config.workspace}", project.dir));
    await using server = await connect(project, { args: filled });
    assert.ok(command === "mcp" && (await server.names()).includes("read"));
  }
  const entries = [text("cli/build/server.json"), registryEntry("a/b", "c.mcpb", "0")].map((it) => JSON.parse(it));
  for (const { version } of [plugin, bundle, ...entries]) assert.equal(version, VERSION);
});
