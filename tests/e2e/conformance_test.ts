import assert from "node:assert/strict";
import { cpSync, globSync } from "node:fs";
import { serveHanzo } from "../support/http_server.ts";
import { lacks } from "../support/needs.ts";
import { HANZO, Project, ROOT } from "../support/project.ts";

/** The scenarios that docs/hub.md gives a reason for. */
const EXCUSED = [
  ...Deno.readTextFileSync(`${ROOT}/docs/hub.md`).split("## Conformance")[1].matchAll(/^\| (`.*?) +\|/gm),
]
  .flatMap(([, cell]) => cell.replaceAll("`", "").split(", "))
  .map((pattern) => new RegExp(`^${pattern.replace("*", ".*")}$`));

Deno.test({
  name: "MCP's conformance suite passes, but for the scenarios that the docs list",
  ignore: lacks("MCP conformance", "mcp-conformance"),
  async fn() {
    using project = new Project();
    cpSync(`${ROOT}/tests/fixtures/conformance`, `${project.home}/plugins/fixtures`, { recursive: true });
    await using server = await serveHanzo(project, ["--no-auth", "--tools", "default,fixtures"]);
    const run = async (...choice: string[]) => {
      const folder = crypto.randomUUID();
      await project.run(["server", "--url", server.url, ...choice, "-o", folder], {}, "mcp-conformance");
      return globSync(`${folder}/*/checks.json`, { cwd: project.dir }).map((file) => ({
        scenario: /\/server-(.*)-\d{4}-\d\d-\d\dT/.exec(file)![1],
        failures: JSON.parse(project.read(file)).filter(({ status }) => status === "FAILURE"),
      }));
    };
    const results = [...await run("--requirements", "2025-11-25"), ...await run("--requirements", "2026-07-28")];
    // This scenario gives a reply only half a second, which a loaded machine can miss.
    const hasty = results.find(({ scenario }) => scenario === "server-stateless")!;
    for (let tries = 0; hasty.failures.length && tries < 5; tries++) {
      Object.assign(hasty, ...await run("--scenario", hasty.scenario, "--spec-version", "2026-07-28"));
    }
    const failed = results.filter(({ failures }) => failures.length);
    assert.ok(results.length - failed.length > 70, `Only ${results.length} scenarios ran.`);
    assert.deepEqual(failed.filter(({ scenario }) => !EXCUSED.some((it) => it.test(scenario))), []);
    assert.deepEqual(EXCUSED.filter((it) => !failed.some(({ scenario }) => it.test(scenario))), []);
  },
});

Deno.test({
  name: "the Inspector's strict check finds no error in any tool's schema",
  ignore: lacks("MCP Inspector", "mcp-inspector"),
  async fn() {
    using project = new Project();
    const env = { ...project.env, HANZO_MCP_ALL_SHELLS: "1" };
    const hanzo = { command: HANZO, args: ["mcp", "--tools", "all"], env };
    project.write("servers.json", JSON.stringify({ mcpServers: { hanzo } }));
    const args = ["--cli", "--config", "servers.json", "--server", "hanzo", "--method", "tools/list", "--strict"];
    const { code, stdout, stderr } = await project.run(args, { env: { HOME: project.root } }, "mcp-inspector");
    assert.equal(code, 0, stderr);
    assert.ok(JSON.parse(stdout).tools.length > 30);
  },
});
