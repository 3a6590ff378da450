import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { connect } from "../support/mcp.ts";
import { Project } from "../support/project.ts";

/** A plugin with one tool. `fields` override the tool's, and `top` runs as it loads. */
function plugin(name: string, fields = "", top = "") {
  return `${top}\nexport default ({ defineTool, z }: any) => [defineTool({
    name: "${name}", description: "A test tool.", effect: "read", input: z.object({}), call: () => "ran", ${fields}
  })];`;
}

Deno.test("a new plugin works at once as a command, over MCP and by search", async () => {
  using project = new Project();
  assert.equal((await project.run(["plugin", "new", "greet"])).code, 0);
  assert.equal((await project.run(["greet", "hello", "Ada"])).stdout, "Hello, Ada!\n");
  assert.match((await project.run(["greet", "--help"])).stdout, /hello +Greet someone/);
  assert.equal((await project.call("greet_hello", {})).data.greeting, "Hello, world!");
  await using listed = await connect(project, { args: ["--tools", "read,greet"] });
  assert.deepEqual(await listed.names(), ["read", "greet_hello"]);
  await using server = await connect(project);
  assert.match((await server.call("tool_search", { query: "greet" })).text, /^greet_hello/);
  await project.run(["tools", "disable", "greet"]);
  assert.match((await server.call("tool_call", { name: "greet_hello" })).text, /tool_disabled/);
  for (const name of ["greet", "fs", "call", "all", "../x"]) {
    assert.equal((await project.json(["plugin", "new", name])).ok, false);
  }
});

Deno.test("a plugin's tool has the policy, a deadline, its own files and the keeper", async () => {
  using project = new Project({
    "a.txt": "inside",
    "../outside.txt": "outside",
    "../home/plugins/cat/decode.ts": "export const decode = (bytes: Uint8Array) => new TextDecoder().decode(bytes);",
    "../home/plugins/cat/mod.ts": plugin(
      "cat",
      "input: z.object({ config: z.string() }), call: ({ files }, { config }) => decode(files.readBytes(config))",
      'import { decode } from "./decode.ts";',
    ),
    "../home/plugins/slow/mod.ts": plugin(
      "slow",
      "timeout: 0.1, call: ({ signal }) => new Promise((end) => signal.onabort = end)",
    ),
    "../home/plugins/risky/mod.ts": plugin("risky", 'effect: "execute"'),
    "../home/plugins/tally/mod.ts": plugin("tally", "stateful: true, call: () => String(++count)", "let count = 0;"),
  });
  assert.equal((await project.run(["cat", "--input-config", "a.txt"])).stdout, "inside\n");
  assert.equal((await project.call("cat", { config: "../outside.txt" })).code, 126);
  assert.equal((await project.run(["slow"])).code, 124);
  assert.equal((await project.run(["risky", "--approval", "untrusted"])).code, 126);
  assert.equal((await project.run(["tally"])).stdout, "1\n");
  assert.equal((await project.call("tally", {})).data.text, "2");
  await project.run(["keeper", "stop"]);
});

Deno.test("an input of one letter is a flag like any other", async () => {
  const fields = `input: z.object({ n: z.int(), x: z.int(), h: z.int(), words: z.array(z.string()) }),
    cli: { positionals: ["words"] }, call: (_, input) => JSON.stringify(input)`;
  using project = new Project({ "../home/plugins/short/mod.ts": plugin("short", fields) });
  const { stdout, stderr } = await project.run(["short", "--n", "1", "--x=-2", "--input-h", "3", "a", "--", "--n"]);
  assert.equal(stdout, '{"n":1,"x":-2,"h":3,"words":["a","--n"]}\n', stderr);
});

Deno.test("an error in a plugin's callback is reported, and ends nothing", async () => {
  const call =
    'call: () => new Promise((end) => setTimeout(() => { setTimeout(end, 0, "ran"); throw Error("late"); }))';
  using project = new Project({ "../home/plugins/late/mod.ts": plugin("late", call) });
  const { stdout, stderr } = await project.run(["late"]);
  assert.equal(stdout, "ran\n", stderr);
  assert.match(stderr, /^warning: .*late/);
});

Deno.test("a broken or clashing plugin is reported and skipped, and no other command loads any", async () => {
  const problems = {
    syntax: ["export default (", /SyntaxError|Unexpected|Expression expected|could not be parsed/],
    throws: ['throw new Error("boom")', /boom/],
    empty: ["export const x = 1", /default export/],
    clash: [plugin("read"), /already has a tool named read/],
    call: [plugin("call_me"), /name call is taken/],
    hijack: [plugin("hijack_it", 'cli: { command: ["fs", "x"] }'), /starts with hijack/],
    vague: [plugin("vague_it", "effect: undefined"), /needs an effect/],
    remote: ['import "npm:left-pad"', /npm/],
  };
  using project = new Project({
    "a.txt": "a",
    "../home/plugins/good/mod.ts": plugin("good", "", 'Deno.writeTextFileSync("loaded", "");'),
    ...Object.fromEntries(Object.entries(problems).map(([name, [code]]) => [`../home/plugins/${name}/mod.ts`, code])),
  });
  project.configure({ timeouts: { good: 60 } });
  for (const args of [["fs", "read", "a.txt"], ["--help"], ["call", "read", '{"path": "a.txt"}'], ["mcp"]]) {
    const { code, stderr } = await project.run(args);
    assert.deepEqual([code, stderr], [0, ""]);
  }
  assert.equal(existsSync(project.path("loaded")), false);
  const good = await project.run(["good"]);
  assert.deepEqual([good.stdout, good.stderr.match(/Skipped the plugin/g).length], ["ran\n", 8]);
  const { plugins } = (await project.json(["plugin", "list"])).data;
  for (const [name, [, message]] of Object.entries(problems)) {
    assert.match(plugins.find((it) => it.name === name).problem, message);
  }
});

Deno.test("a workspace's plugin runs only as it was when trusted", async () => {
  using project = new Project({
    ".hanzo/plugins/local/mod.ts": plugin("local", "", 'import "./part.ts";'),
    ".hanzo/plugins/local/part.ts": "",
  });
  const run = () => project.run(["local", "--workspace", project.dir], { cwd: project.root });
  await project.run(["config", "set", "timeouts.read", "60", "--scope", "workspace"]);
  await project.run(["plugin", "new", "mine", "--scope", "workspace"]);
  assert.match((await run()).stderr, /Skipped the plugin .*local: .*hanzo config trust/);
  await project.run(["config", "trust"]);
  assert.equal((await run()).stdout, "ran\n");
  project.write(".hanzo/plugins/local/part.ts", 'Deno.writeTextFileSync("ran", "");');
  assert.match((await run()).stderr, /changed since it was trusted/);
  assert.equal(existsSync(`${project.root}/ran`), false);
});

Deno.test("nothing that a plugin prints or forgets reaches the protocol or --json", async () => {
  const noise = `const noise = () => {
    console.log("noise"); console.table([1]); process.stdout.write("noise\\n");
    Deno.stdout.writeSync(new TextEncoder().encode("noise\\n")); Promise.reject(new Error("forgotten"));
  }; noise();`;
  using project = new Project({ "../home/plugins/loud/mod.ts": plugin("loud", 'call: () => (noise(), "ran")', noise) });
  assert.equal((await project.json(["loud"])).data.text, "ran");
  const stdin = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"loud"}}\n';
  const { stdout, stderr } = await project.run(["mcp", "--tools", "loud"], { stdin });
  assert.equal(JSON.parse(stdout).result.content[0].text, "ran");
  assert.match(stderr, /noise/);
});
