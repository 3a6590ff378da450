// The examples of the pages on agents, code, the hub, MCP, plugins and the shell that take more than an empty workspace.
import assert from "node:assert/strict";
import { serveModels } from "../support/models.ts";
import { lacks } from "../support/needs.ts";
import { pageExamples, runExample } from "../support/page_example.ts";
import { Project, ROOT } from "../support/project.ts";

async function runScript(project: Project, script: string) {
  try {
    return await runExample(project, script);
  } finally {
    await project.run(["keeper", "stop"]);
  }
}

Deno.test("the manual's config examples are valid", async () => {
  for (const [page, section] of [["agents.md", "llm"], ["code.md", "lsp"]]) {
    using project = new Project({ "../home/config.json": pageExamples(page, "jsonc")[0] });
    assert.equal((await project.json(["config", "get", section])).data.source, `${project.home}/config.json`);
  }
});

Deno.test("the manual's client entry starts a server", async () => {
  using project = new Project();
  const { args } = JSON.parse(pageExamples("mcp.md", "json")[0]).mcpServers.hanzo;
  const stdin = '{"jsonrpc":"2.0","id":1,"method":"ping"}\n';
  const { stdout } = await project.run(args.map((it) => it.replace("/path/to/project", project.dir)), { stdin });
  assert.deepEqual(JSON.parse(stdout).result, {});
});

Deno.test("the manual's library project pins the versions that hanzo does", () => {
  const { imports } = JSON.parse(Deno.readTextFileSync(`${ROOT}/deno.json`));
  for (const [name, version] of Object.entries(JSON.parse(pageExamples("plugins.md", "json")[0]).imports)) {
    assert.equal(version, imports[name]);
  }
});

Deno.test("the manual's graph of agents runs, and an agent that no step waits for ends with it", async () => {
  await using models = serveModels(({ prompt }) => ({
    text: "a bug",
    hold: prompt === "linger" ? new Promise(() => {}) : undefined,
  }));
  using project = new Project({
    "graph.yaml": pageExamples("agents.md", "yaml")[0],
    Makefile: "test:\n\t@echo tested\n",
  });
  project.configure({ llm: models.llm });
  assert.match(await runScript(project, "hanzo dag -f graph.yaml"), /tested/);
  assert.match(models.requests[1].prompt, /^Fix these bugs\s+<input>\na bug\n/);

  const start = (prompt: string) => ({ id: prompt, tool: "agent_run", input: { prompt, background: true } });
  const wait = { tool: "agent_wait", input: { agent_id: { $from: "finish", field: "agent_id" } } };
  assert.equal((await project.call("dag", { commands: [start("linger"), start("finish"), wait] })).ok, true);
  const [awaited, left] = (await project.json(["agent", "list"])).data.agents;
  assert.deepEqual([awaited.status, left.error.code], ["completed", "child_host_error"]);
});

Deno.test("the manual's lsp example runs", { ignore: lacks("the lsp example", "pyright-langserver") }, async () => {
  using project = new Project();
  const [editor, lsp] = pageExamples("code.md", "sh");
  assert.match(await runScript(project, editor + lsp), /^cart\.py:3:9: def total[^]*pyright: running/m);
});

Deno.test("the manual's refactor example runs", { ignore: lacks("the refactor example", "deno") }, async () => {
  using project = new Project({
    "deno.json": "{}",
    "src/cart.ts":
      "export class Cart {\n  total(price: number, count: number) {\n    return price * count + 1;\n  }\n}\n",
    "src/tax.ts": "export const tax = 2;\n",
    "src/main.ts": 'import { Cart } from "./cart.ts";\n\nconsole.log(new Cart().total(tax, 3));\n',
  });
  await runScript(project, pageExamples("code.md", "sh")[2]);
  assert.equal((await project.run(["run", "src/main.ts"], {}, "deno")).stdout, "7\n");
  assert.match(project.read("src/shop/cart.ts"), /sum\(/);
});

Deno.test("the manual's hub example runs", { ignore: lacks("the hub example", "mcp-server-everything") }, async () => {
  using project = new Project();
  project.configure({ mcp_servers: { everything: { command: "mcp-server-everything" } } });
  assert.match(await runScript(project, pageExamples("hub.md", "sh")[1]), /everything__echo[^]*hello/);
});

Deno.test("the manual's npx and uvx examples hand their arguments on", async () => {
  const show = '#!/bin/sh\necho "${0##*/} $*"\n';
  using project = new Project({ "../bin/npx": show, "../bin/uvx": show });
  for (const name of ["npx", "uvx"]) Deno.chmodSync(project.path(`../bin/${name}`), 0o755);
  project.env.PATH = `${project.root}/bin:${project.env.PATH}`;
  const printed = await runScript(project, pageExamples("shell.md", "sh").at(-1)!);
  assert.match(printed, /^npx .*prettier --check \.\nuvx .*--python.3\.12 .*ruff check --fix\n$/);
});
