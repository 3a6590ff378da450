import assert from "node:assert/strict";
import { existsSync, globSync, linkSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { createToolSet } from "../../tools/catalog.ts";
import { serve } from "../support/http.ts";
import { connect } from "../support/mcp.ts";
import { serveModels } from "../support/models.ts";
import { Project, ROOT } from "../support/project.ts";
import { lacksBackend } from "../support/sandbox.ts";
import { isRunning, until } from "../support/wait.ts";

/** A plugin that goes around its context, and so around `PermissionManager` and the policy. */
const DIRECT = `export default ({ defineTool, z }: any) => [defineTool({
  name: "direct", description: "Calls Deno itself.", effect: "read", input: z.object({ url: z.string().optional() }),
  async call(_context: unknown, { url }: any) {
    if (url) return await (await fetch(url)).text();
    Deno.writeTextFileSync("written", "");
    return "written";
  },
})];`;

Deno.test("Deno itself stops code that skips the policy once the network has been given up", async () => {
  using project = new Project({ "../home/plugins/direct/mod.ts": DIRECT });
  await using site = serve(() => new Response("reached"));
  const fetchWith = async (...flags: string[]) => {
    await using server = await connect(project, { args: ["--tools", "direct", ...flags] });
    return (await server.call("direct", { url: site.url })).text;
  };
  assert.equal(await fetchWith(), "reached");
  assert.match(await fetchWith("--no-network"), /unavailable.*Requires net access/);
});

Deno.test("a server that has given up every kind still reads, and still logs", async () => {
  using project = new Project({ "a.txt": "hello\n" });
  await using server = await connect(project, { args: ["--tools", "read", "--sandbox", "read-only"] });
  assert.match((await server.call("read", { path: "a.txt" })).text, /hello/);
  await until("the call's line", () => /"tool":"read"/.test(project.read("../home/mcp/logs/calls.log")));
});

Deno.test("each tool of the fs package works with only the permissions that it keeps", async () => {
  using project = new Project({ "a.txt": "one\n" });
  const calls = {
    write: { path: "b.txt", content: "two\n" },
    edit: { path: "b.txt", old_string: "two", new_string: "three" },
    copy: { path: "b.txt", destination: "c.txt" },
    move: { path: "c.txt", destination: "d.txt" },
    remove: { path: "d.txt" },
    undo: {},
    stat: { path: "a.txt" },
    ls: {},
    glob: { pattern: "*.txt" },
    search: { pattern: "three" },
  };
  const names = createToolSet().names;
  for (const [tool, input] of Object.entries(calls)) {
    project.configure({ tools: Object.fromEntries(names.map((name) => [name, name === tool])) });
    const { ok, error } = await project.call(tool, input);
    assert.ok(ok, `${tool}: ${error?.message}`);
  }
  assert.equal(project.read("d.txt"), "three\n");
});

Deno.test("a server with only the llm package can still save a long answer", async () => {
  await using models = serveModels(() => ({ text: "line\n".repeat(20_000) }));
  using project = new Project();
  project.configure({ llm: models.llm });
  await using server = await connect(project, { args: ["--tools", "llm"] });
  assert.match((await server.call("llm_query", { prompt: "Hi?" })).text, /can page through all of it/);
});

const ignore = await lacksBackend("with /proc closed");
const NARROW = { args: ["--tools", "shell", "--no-network", "--structured"] };

Deno.test("with /proc closed, the parent shell is still detected", { ignore }, async () => {
  using project = new Project();
  const module = `${ROOT}/core/os/user_shell.ts`;
  const script = `Deno.permissions.revokeSync({ name: "ffi" }); console.log((await import("${module}")).activeShell())`;
  project.write("detect.js", script);
  const args = ["-c", '"$0" run -A --no-config detect.js; exit', Deno.execPath()];
  assert.equal((await project.run(args, { env: { HANZO_MCP_SHELL: "" } }, "dash")).stdout, "dash\n");
});

Deno.test("with /proc closed, a whole tree is still ended and a reused PID still spared", { ignore }, async () => {
  using project = new Project();
  const pidIn = async (name: string) =>
    Number(await until(name, () => existsSync(project.path(name)) && project.read(name).trim()));
  const sleeper = (name: string) => `sh -c 'echo $$ > ${name}; exec sleep 120'`;
  let id: string;
  {
    await using server = await connect(project, NARROW);
    const tree = await server.call("shell", { command: `setsid ${sleeper("apart")} & wait`, background: true });
    assert.ok(!tree.isError, tree.text);
    const apart = await pidIn("apart");
    await server.call("ps", { kill: tree.data.id });
    await until("the process in a session of its own to end", () => !isRunning(apart));
    id = (await server.call("shell", { command: sleeper("lost"), background: true })).data.id;
    await pidIn("lost");
    // The job is lost only if the server's watchdog dies too.
    const watchdog = await project.run(["-P", String(server.pid), "-f", "hanzo-watchdog"], {}, "pgrep");
    Deno.kill(parseInt(watchdog.stdout), "SIGKILL");
    Deno.kill(server.pid, "SIGKILL");
    await until("the server to end", () => !isRunning(server.pid));
  }
  const lost = await pidIn("lost");
  const record = globSync(`${project.home}/**/${id}/*`)
    .find((path) => Deno.statSync(path).isFile && project.read(path).includes('"identity"'));
  const saved = project.read(record);
  await using server = await connect(project, NARROW);
  project.write(record, saved.replace(/"identity":"/g, "$&another-"));
  await server.call("ps", { kill: id });
  assert.ok(isRunning(lost));
  project.write(record, saved);
  await server.call("ps", { kill: id });
  await until("the lost job to end", () => !isRunning(lost));
});

/** Builds from links to the sources, so that the build folder which other tests read is left alone. */
async function buildReadOnly(project: Project, folder: string) {
  mkdirSync(`${folder}/.build/archives`, { recursive: true });
  for (const name of ["Makefile", "cli", "core", "tools", "node_modules"]) {
    symlinkSync(`${ROOT}/${name}`, `${folder}/${name}`);
  }
  for (const path of globSync(["deno.{json,lock}", ".build/archives/{deno,assets}-*"], { cwd: ROOT })) {
    linkSync(`${ROOT}/${path}`, `${folder}/${path}`);
  }
  const args = ["build", "--assume-old=setup", "PERMISSIONS=read-only", `DENO=${Deno.execPath()}`];
  const { code, stderr } = await project.run(args, { cwd: folder, env: { HANZO_FORM: "packed" } }, "make");
  assert.equal(code, 0, stderr);
  return `${folder}/dist/hanzo`;
}

Deno.test("the read-only build reads and lists, and nothing else, whatever its config says", async () => {
  using project = new Project({ "a.txt": "hello\n", "../home/plugins/direct/mod.ts": DIRECT });
  project.configure({ sandbox_policy: { mode: "danger-full-access" }, approval_policy: "never" });
  const folder = Deno.makeTempDirSync({ dir: `${ROOT}/.build`, prefix: "read-only-" });
  using _folder = { [Symbol.dispose]: () => rmSync(folder, { recursive: true }) };
  const hanzo = await buildReadOnly(project, folder);
  const run = async (...args: string[]) => JSON.parse((await project.run([...args, "--json"], {}, hanzo)).stdout);
  await using site = serve(() => new Response("reached"));

  assert.equal((await project.run(["fs", "read", "a.txt"], {}, hanzo)).stdout, "hello\n");
  assert.match(JSON.stringify((await run("fs", "ls")).data), /a\.txt/);
  assert.deepEqual((await run("doctor")).data.permissions, ["read"]);
  const ruledOut = [
    ["fs", "search", "hello"],
    ["fs", "write", "written", "--content", "text"],
    ["shell", "touch written"],
    ["shell", "touch written", "--sandbox", "workspace-write"],
    ["curl", site.url],
    ["call", "todo_add", '{"content": "x"}'],
    ["call", "direct"],
  ];
  for (const args of ruledOut) assert.equal((await run(...args)).error?.code, "unavailable", args.join(" "));
  assert.ok(!existsSync(project.path("written")));
  assert.ok(
    (await project.call("direct", {})).ok && existsSync(project.path("written")),
    "the full build lets it write",
  );
});
