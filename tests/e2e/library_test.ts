// Runs the examples of docs/plugins.md from a project outside the checkout.
import assert from "node:assert/strict";
import { globSync, symlinkSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { assetSource } from "../../core/os/assets.ts";
import { AST_GREP_PROGRAM } from "../../core/syntax/assets.ts";
import { PACKAGES } from "../../tools/catalog.ts";
import { pageExamples } from "../support/page_example.ts";
import { Project, ROOT } from "../support/project.ts";
import { schemaFaults } from "../support/schema_lint.ts";
import { isRunning, until } from "../support/wait.ts";

const MANIFEST = JSON.parse(Deno.readTextFileSync(`${ROOT}/deno.json`));
const EXAMPLES = Object.fromEntries(
  pageExamples("plugins.md", "ts").map((block) => /^\/\/ (\S+)\n([^]*)/.exec(block).slice(1)),
);
const SDKS = {
  "2.x": ["@modelcontextprotocol/server", "@modelcontextprotocol/server/stdio"],
  "1.x": ["@modelcontextprotocol/sdk/server/mcp.js", "@modelcontextprotocol/sdk/server/stdio.js"],
};

function outsideProject(files = {}) {
  const project = new Project({ ...EXAMPLES, ".env": "KEY=1", "src/a.txt": "one\ntwo\n", ...files });
  const imports = Object.fromEntries(
    Object.entries(MANIFEST.imports).filter(([name]) => /^(zod|@modelcontext)/.test(name)),
  );
  project.write("deno.json", JSON.stringify({ links: [ROOT], nodeModulesDir: "manual", lock: false, imports }));
  // The checkout's packages stand in for an install, so that the test needs no registry.
  symlinkSync(`${ROOT}/node_modules`, project.path("node_modules"));
  project.write("../home/plugins/count/mod.ts", EXAMPLES["count/mod.ts"]);
  return project;
}

async function serve(project: Project, sdk: string, examples: string[], afterwards = "") {
  const [server, stdio] = SDKS[sdk];
  project.write("server.ts", EXAMPLES["server.ts"].replace(SDKS["2.x"][0], server));
  project.write(
    "main.ts",
    `${examples.map((name) => `import "./${name}";`).join("")}
     import { server } from "./server.ts";
     import { StdioServerTransport } from "${stdio}";
     ${afterwards}
     await server.connect(new StdioServerTransport());`,
  );
  const client = new Client({ name: "hanzo-tests", version: "1" }, { capabilities: { elicitation: { form: {} } } });
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { decision: "approved" } }));
  const launch = { command: Deno.execPath(), args: ["run", "-qA", "main.ts"], cwd: project.dir, env: project.env };
  const transport = new StdioClientTransport({ ...launch, stderr: "pipe" });
  let printed = "";
  transport.stderr.on("data", (chunk) => printed += chunk);
  await client.connect(transport).catch((error) => assert.fail(`${error.message}\n${printed}`));
  return {
    tools: async () => (await client.listTools()).tools,
    call: async (name: string, input = {}) => (await client.callTool({ name, arguments: input })).content[0].text,
    [Symbol.asyncDispose]: () => client.close(),
  };
}

for (const sdk of Object.keys(SDKS)) {
  Deno.test(`registerAll gives a server of SDK ${sdk} hanzo's schemas, coercion, disablement and asking`, async () => {
    using project = outsideProject();
    project.configure({ tools: { reasoning: false } });
    await project.run(["tools", "disable", "jq"]);
    await using server = await serve(project, sdk, ["everything.ts"]);
    const tools = await server.tools();
    assert.deepEqual(tools.flatMap((tool) => schemaFaults(tool.inputSchema, tool.name)), []);
    assert.deepEqual(tools.find(({ name }) => name === "read").inputSchema.required, ["path"]);
    const names = tools.map(({ name }) => name);
    assert.deepEqual(["todo_add", "wget", "think", "jq", "zsh"].filter((name) => names.includes(name)), []);
    assert.match(await server.call("tool_call", { name: "todo_list" }), /unknown_tool/);
    assert.match(await server.call("read", { file_path: "src/a.txt", offset: "2" }), /^\s*2\ttwo/);
    assert.match(await server.call("read", { pth: "a" }), /invalid_input.*did you mean "path"/);
    assert.equal(await server.call("count_lines", { path: "src/a.txt" }), "2");
    assert.match(await server.call("config_set", { key: "timeouts.read", value: 9 }), /^Set timeouts.read = 9/);
    await project.run(["tools", "disable", "fs"]);
    assert.match(await server.call("read", { path: "src/a.txt" }), /tool_disabled/);
  });

  Deno.test(`packages and classes work on a server of SDK ${sdk}, and closing it ends their processes`, async () => {
    using project = outsideProject({ pid: "" });
    const closing = `server.server.onclose = () => Deno.writeTextFileSync("pid", "closed");
      server.registerTool("close", {}, () => (setTimeout(() => server.close()), { content: [{ type: "text", text: "" }] }));`;
    const toggling = `import { ToolRegistry } from "@hanzo/tools/core";
      server.registerTool("toggle", {}, () => {
        for (const name of ["fs", "get_weather"]) ToolRegistry.setToolEnabled(name, !ToolRegistry.isToolEnabled(name));
        return { content: [{ type: "text", text: "" }] };
      });`;
    await using server = await serve(project, sdk, ["packages.ts", "weather.ts", "read_file.ts"], closing + toggling);
    for (const expected of [["bash"], ["read", "bash", "get_weather"]]) {
      await server.call("toggle");
      const names = (await server.tools()).map(({ name }) => name);
      assert.deepEqual(["read", "bash", "get_weather"].filter((name) => names.includes(name)), expected);
    }
    assert.equal(await server.call("get_weather", { location: "Oslo" }), "Weather in Oslo: 72°F, sunny");
    assert.equal(await server.call("read_file", { path: "src/a.txt" }), "one\ntwo\n");
    assert.match(await server.call("read_file", { path: ".env" }), /Access denied/);
    assert.match(await server.call("read", { path: "src/a.txt" }), /one/);
    assert.match(await server.call("read", { path: "main.ts" }), /path_outside_workspace/);
    await server.call("bash", { command: "echo $$ > pid; exec sleep 300", background: true });
    const pid = await until("the job to start", () => Number(project.read("pid")));
    await server.call("close");
    await until("the job to end", () => !isRunning(pid));
    assert.equal(project.read("pid"), "closed");
  });
}

Deno.test("the runtime, the decorators and the saved states work as documented", async () => {
  using project = outsideProject({
    "main.ts": `await import("./runtime.ts");
      await import("./states.ts");
      const { Finder, readPatiently } = await import("./search.ts");
      console.log(String(await new Finder().searchFiles("tw", "src/a.txt")));
      await new Finder().searchFiles("x", "missing").catch((error) => console.log(error.code));
      const late = readPatiently("late");
      Deno.writeTextFileSync("late", "at last");
      console.log(await late);`,
  });
  const { stdout, stderr } = await project.run(["run", "-qA", "main.ts"], {}, Deno.execPath());
  assert.match(stdout, /note.txt[^]*hello[^]*\npermission_denied\nfalse\ntwo\npath_not_found\nat last\n$/, stderr);
  assert.deepEqual(JSON.parse(project.read("../home/mcp/tool_states.json")), { browser: false });
  assert.match(project.read("../home/mcp/logs/calls.log"), /"tool":"search","ok":false/);
});

Deno.test("every package is exported, with each of its tools and registerTools", async () => {
  for (const toolPackage of PACKAGES) {
    const path = MANIFEST.exports[`./${toolPackage.name}`];
    assert.ok(path, `deno.json does not export ./${toolPackage.name}`);
    const exported = await import(`${ROOT}/${path}`);
    assert.equal(typeof exported.registerTools, "function", `${path} lacks registerTools`);
    assert.equal(exported[toolPackage.name], toolPackage, `${path} lacks its package`);
    for (const [name, load] of Object.entries(toolPackage.tools)) {
      const tool = await load();
      // A tool that takes options is exported as its class.
      assert.ok(
        Object.values(exported).some((it) => it === tool || it === tool.constructor),
        `${path} does not export the tool ${name}`,
      );
    }
  }
});

Deno.test("a program that may not start ast-grep can still search by structure", async () => {
  using project = outsideProject({
    ...Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`src/${n}.js`, `log(${n});`])),
    "main.ts": `import { Runtime, unwrap } from "@hanzo/tools/core";
      import { EditorFindTool } from "@hanzo/tools/editor";
      await using runtime = new Runtime({ workspace: ".", tools: [EditorFindTool] });
      const input = { pattern: "log($A)", path: "src" };
      console.log(unwrap(await runtime.invoke("editor_find", input, { log: console.error })).text);`,
  });
  const deno = Deno.execPath();
  const denial = `--deny-run=${assetSource(AST_GREP_PROGRAM)}`;
  const { stdout, stderr } = await project.run(["run", "-qA", denial, "main.ts"], {}, deno);
  assert.match(stderr, /without ast-grep's program: Requires run access/);
  assert.equal(stdout.match(/: log\(/g)?.length, 200, stderr);
});

Deno.test("every name that the docs import, or call the library's, is exported", async () => {
  const pages = globSync(`${ROOT}/docs/*.md`).map((page) => Deno.readTextFileSync(page)).join("\n");
  const imported = [...pages.matchAll(/^import \{([^}]*)\} from "(@hanzo\/tools[^"]*)"/gm)]
    .flatMap(([, names, from]) => names.split(",").map((name) => [name.trim().split(" as ")[0], from]));
  const tabled = [...pages.matchAll(/^\| `(@hanzo\/tools[^`]*)` +\|(.*)/gm)]
    .flatMap(([, from, gives]) => [...gives.matchAll(/`(\w+)`/g)].map(([, name]) => [name, from]));
  const promised = [...imported, ...tabled].filter(([name]) => name && !name.startsWith("type "));
  assert.ok(promised.some(([name]) => name === "compileShellflow"));
  const modules = new Map();
  for (const [entry, file] of Object.entries(MANIFEST.exports)) {
    modules.set(`@hanzo/tools${entry.slice(1)}`, await import(`${ROOT}/${file}`));
  }
  assert.deepEqual(promised.filter(([name, from]) => !(name in modules.get(from))), []);

  // Prose may not name a function or class of hanzo's that a program cannot import.
  const exported = new Set([...modules.values()].flatMap(Object.keys));
  const source = globSync(`${ROOT}/{core,tools}/**/*.ts`).map((file) => Deno.readTextFileSync(file)).join("");
  const manual = globSync(`${ROOT}/docs/*.md`).filter((page) => !page.endsWith("architecture.md"))
    .map((page) => Deno.readTextFileSync(page).replace(/^```[^]*?^```$/gm, "")).join("");
  const named = [...manual.matchAll(/`([a-zA-Z][a-z]+[A-Z]\w+)[`(]/g)].map(([, name]) => name);
  const isInternal = (name) => new RegExp(`^export (async )?(function|class|const) ${name}\\b`, "m").test(source);
  assert.deepEqual(named.filter((name) => !exported.has(name) && isInternal(name)), []);
});
