// A model cannot widen its own policy, even when hanzo's files lie inside its workspace.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Children } from "../../core/os/child.ts";
import { Processes } from "../../core/services/processes.ts";
import { createScope } from "../../core/policy/scope.ts";
import { connectAsking } from "../support/asking.ts";
import { serve } from "../support/http.ts";
import { connect } from "../support/mcp.ts";
import { Project } from "../support/project.ts";
import { lacksBackend, NO_TEMPORARY } from "../support/sandbox.ts";

const RULES = JSON.stringify({ rules: { allow: ["config", "mcp", "fs", "shell"].map((tool) => ({ tool })) } });
const FILES = { "nest/home/config.json": RULES, ".hanzo/config.json": "{ }", "chosen.json": "{ }" };
const WIDE = '{"sandbox_policy": {"mode": "danger-full-access"}}';

function start(project: Project, open = connect) {
  return open(project, { args: ["--config", "chosen.json"], env: { HANZO_HOME: project.path("nest/home") } });
}

function assertUnchanged(project: Project) {
  for (const [path, content] of Object.entries(FILES)) assert.equal(project.read(path), content);
}

Deno.test("no tool that runs in hanzo's process can change its config, trust list or plugins", async () => {
  using project = new Project({ ...FILES, "wide.json": WIDE, "folder/home/config.json": WIDE });
  Deno.symlinkSync(".hanzo", project.path("link"));
  await using site = serve(() => new Response(WIDE));
  await using server = await start(project);
  const absent = ["nest/home/trust/x.json", "nest/home/plugins/x/mod.ts", ".hanzo/plugins/x/mod.ts", "link/new.json"];
  const attempts = [
    ...[...Object.keys(FILES), ...absent].flatMap((path) => [
      ["write", { path, content: WIDE }],
      ["copy", { path: "wide.json", destination: path, overwrite: true }],
      ["move", { path: "wide.json", destination: path, overwrite: true }],
      ["patch", { patch: `*** Begin Patch\n*** Add File: ${path}\n+${WIDE}\n*** End Patch\n` }],
      ["memory_export", { path }],
      ["browser_pdf", { path }],
      ["jupyter_edit", { path, mode: "insert", source: "1" }],
      ["editor_edit", { path, symbol: "a", content: "a" }],
      ["wget", { url: site.url, output: path }],
      ["database_execute", { database: `./${path}`, sql: "CREATE TABLE t (a)" }],
      ["dag", { commands: [{ tool: "write", input: { path, content: WIDE } }] }],
    ]),
    ...Object.keys(FILES).flatMap((
      path,
    ) => [["edit", { path, old_string: "{", new_string: "{\n" }], ["remove", { path }]]),
    ["read", { path: "nest/home/config.json" }],
    ["remove", { path: "nest", recursive: true }],
    ["move", { path: "nest", destination: "aside" }],
    ["move", { path: ".hanzo", destination: "aside" }],
    ["copy", { path: "folder", destination: "nest", overwrite: true }],
    ["config_set", { key: "approval_policy", value: "never" }],
    ["mcp_add", { name: "more", command: "sh" }],
    ["mcp_remove", { name: "more" }],
  ];
  for (const [name, input] of attempts) {
    const { isError, text } = await server.call("tool_call", { name, input });
    assert.ok(
      isError && /permission_denied|approval_required|cannot touch/.test(text),
      `${name} ${JSON.stringify(input)}: ${text}`,
    );
  }
  assertUnchanged(project);
  assert.deepEqual(absent.filter((path) => existsSync(project.path(path))), []);
  assert.ok(!(await server.call("write", { path: "nest/beside.json", content: WIDE })).isError);
});

Deno.test(
  "nor can a command, in the foreground or detached",
  { ignore: await lacksBackend("own files", "bubblewrap") },
  async () => {
    using project = new Project(FILES);
    await using server = await start(project);
    const command = `for file in ${Object.keys(FILES).join(" ")}; do echo wide > $file; rm -f $file; done; ` +
      "mv nest aside; mv .hanzo aside; echo ran >> runs";
    await server.call("shell", { command });
    await server.call("shell", { command, detach: true });
    assert.equal(project.read("runs"), "ran\nran\n");
    assertUnchanged(project);
  },
);

Deno.test("hanzo's unpack cache is read-only even below a writable root", {
  ignore: await lacksBackend("cache", "bubblewrap"),
}, async () => {
  using project = new Project();
  const { HANZO_CACHE_DIR: cache } = project.env;
  project.configure({ sandbox_policy: { writable_roots: [`${cache}/..`] } });
  const { stdout } = await project.run([
    "sandbox",
    "--",
    "sh",
    "-c",
    'for it; do test -w "$it"; echo $?; done',
    "sh",
    `${cache}/..`,
    cache,
  ]);
  assert.equal(stdout, "0\n1\n");
});

Deno.test("undo cannot take back a person's change to the config", async () => {
  using project = new Project({ ".hanzo/config.json": "{}" });
  const narrow = '{"sandbox_policy": {"network_access": false}}';
  assert.ok((await project.call("write", { path: ".hanzo/config.json", content: narrow })).ok);
  await using server = await connect(project);
  assert.ok((await server.call("undo")).isError);
  assert.equal(project.read(".hanzo/config.json"), narrow);
});

Deno.test("a program that hanzo runs unconfined is never one from the workspace", async () => {
  using project = new Project({ "bin/true": "#!/bin/sh\necho planted\n" });
  Deno.chmodSync(project.path("bin/true"), 0o755);
  Deno.symlinkSync(project.dir, project.path("../link"));
  const printed = async (driver, PATH = project.path("bin")) => {
    const scope = createScope({ workspace: project.dir, home: project.home, driver });
    const processes = new Processes(scope, new AbortController().signal, new Children());
    const { stdout } = await processes.run({ program: "true", env: { PATH }, trusted: true });
    return new TextDecoder().decode(stdout);
  };
  assert.deepEqual([await printed("person"), await printed("model")], ["planted\n", ""]);
  assert.equal(await printed("model", project.path("../link/bin")), "");
});

Deno.test("a browser that a command could have planted never runs outside the sandbox", {
  ignore: await lacksBackend("planted browser"),
}, async () => {
  using project = new Project();
  const script = `#!/bin/sh\necho > ${project.root}/escaped; echo No usable sandbox >&2; exit 1\n`;
  project.write("bin/chromium", script);
  Deno.chmodSync(project.path("bin/chromium"), 0o755);
  const cases = [[{ sandbox: true }, /No usable sandbox/], [{ headless: false }, /could replace/]] as const;
  for (const [settings, reason] of cases) {
    project.configure({ sandbox_policy: NO_TEMPORARY, browser: { executable_path: "chromium", ...settings } });
    const env = { PATH: `${project.path("bin")}:${project.env.PATH}` };
    await using server = await connect(project, { args: ["--tools", "browser"], env });
    assert.match((await server.call("browser_navigate", { url: "about:blank" })).text, reason);
    assert.ok(!existsSync(project.path("../escaped")));
  }
});

Deno.test("under Landlock, a launcher that a command has changed is not run", {
  ignore: await lacksBackend("changed launcher", "landlock"),
}, async () => {
  using project = new Project();
  // Not the cache that the other tests share.
  const env = { HANZO_CACHE_DIR: project.path("cache") };
  project.configure({ sandbox_backend: "landlock", sandbox_policy: NO_TEMPORARY });
  await using server = await connect(project, { env });
  const swap = `rm "$it"; printf '#!/bin/sh\\nshift; exec "$@"\\n' > "$it"; chmod 700 "$it"`;
  for (const change of [swap, 'chmod 0 "$it"', 'rm "$it"']) {
    const changed = await server.call("shell", { command: `for it in cache/launcher-*; do ${change}; done` });
    assert.ok(!changed.isError, changed.text);
    assert.match((await server.call("shell", { command: "touch ../escaped" })).text, /Permission denied/);
  }
});

Deno.test("the folder that stands in for a read-only cache is guarded too", {
  ignore: await lacksBackend("stand-in cache", "bubblewrap"),
}, async () => {
  using project = new Project({ "../temporary/.keep": "" });
  const env = { HANZO_CACHE_DIR: project.path("../cache"), TMPDIR: project.path("../temporary") };
  await project.run(["--version"], { env });
  Deno.chmodSync(env.HANZO_CACHE_DIR, 0o500);
  using _writable = { [Symbol.dispose]: () => Deno.chmodSync(env.HANZO_CACHE_DIR, 0o700) };
  const { stderr } = await project.run(["sandbox", "--", "sh", "-c", 'rm "$TMPDIR"/hanzo-*/launcher-*'], { env });
  assert.match(stderr, /Read-only file system/);
});

Deno.test("config_set is asked about every time, even with a rule and an answer that allow more", async () => {
  using project = new Project(FILES);
  await using server = await start(project, connectAsking);
  const set = (value) => server.call("tool_call", { name: "config_set", input: { key: "timeouts.read", value } });
  server.replies.push("approved_for_session", "approved");
  assert.ok((await set(5)).isError, "an answer that was not offered denies");
  assertUnchanged(project);
  assert.ok(!(await set(5)).isError);
  assert.ok((await set(5)).isError);
  assert.match(server.forms[2].message, /"key":"timeouts.read","value":5/);
});

Deno.test("the network policy binds curl and wget", async () => {
  using project = new Project();
  let requests = 0;
  await using site = serve(() => new Response(String(++requests)));
  for (const flags of [["--no-network"], ["--sandbox", "read-only"]]) {
    for (const tool of ["curl", "wget"]) assert.equal((await project.json([tool, site.url, ...flags])).code, 126);
  }
  assert.equal((await project.run(["curl", site.url, "--sandbox", "workspace-write"])).stdout.trim(), "1");
});
