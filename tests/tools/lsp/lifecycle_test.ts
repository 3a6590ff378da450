import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { trustWorkspace } from "../../../core/config/trust.ts";
import { openProject } from "../../support/code.ts";
import { lacks } from "../../support/needs.ts";
import { Project } from "../../support/project.ts";
import { isRunning, until } from "../../support/wait.ts";

const FILES = {
  "go.mod": "module shop\n\ngo 1.21\n",
  "a.go": 'package shop\n\nfunc Total(n int) int { return n }\n\nvar old int = "wrong"\n',
  "b.go": "package shop\n\nvar Sum = Total(1)\n",
};
const QUERY = { action: "definition", path: "b.go", symbol: "Total" };
const ignore = lacks("the language server life-cycle suite", "gopls", "go", "python3");

const running = ({ servers }) => servers.flatMap((it) => it.running);

Deno.test({ name: "a server's life under hanzo mcp", ignore }, async (t) => {
  // The real server behind a relay, which ends it on the first request for references while `armed` exists.
  const relay = `
import os, subprocess, sys, time
server = subprocess.Popen(["gopls"], stdin=subprocess.PIPE, bufsize=0)
while chunk := os.read(0, 1 << 16):
    if b'"textDocument/references"' in chunk and os.path.exists("armed"):
        os.remove("armed")
        server.kill()
        sys.exit("out of memory")
    while os.path.exists("held"):
        time.sleep(0.05)
    server.stdin.write(chunk)
`;
  const config = { lsp: { servers: { gopls: { command: ["python3", "-c", relay] } } } };
  await using code = await openProject({ ...FILES, ".secrets/x.go": "package x\n" }, config);
  const { project, ok, fails, places } = code;
  const pid = async () => running(await ok("lsp_status"))[0]?.pid;
  const edit = (old_string: string, new_string: string) => ok("edit", { path: "a.go", old_string, new_string });

  await t.step("neither an edit nor a bad question starts it", async () => {
    assert.doesNotMatch((await edit("return n", "return +n")).text, /gopls/);
    await fails("path_not_found", "lsp_query", { ...QUERY, path: "c.go" });
    await fails("permission_denied", "lsp_query", { ...QUERY, path: ".secrets/x.go" });
    await fails("invalid_input", "lsp_query", { action: "hover", path: "b.go", line: 1 });
    await fails("path_outside_workspace", "lsp_status", { path: "../x.go" });
    await fails("path_not_found", "lsp_diagnostics", { path: "c.go" });
    assert.equal(await pid(), undefined);
  });

  await t.step("calls at once share one server, which stays", async () => {
    for (const found of await Promise.all([1, 2, 3].map(() => places("definition", "b.go", QUERY)))) {
      assert.deepEqual(found, ["a.go:3"]);
    }
    const first = await pid();
    await fails("invalid_position", "lsp_query", { action: "hover", path: "b.go", line: 3, column: 99 });
    await fails("symbol_not_found", "lsp_query", { ...QUERY, symbol: "Absent" });
    assert.deepEqual(running(await ok("lsp_status")).map((it) => it.pid), [first]);
  });

  await t.step("an edit reports the errors that it introduced, in other files too, and not the old one", async () => {
    // A check that outlasts its time says so, and the edit is then made again.
    const checked = (from: string, to: string) =>
      until("a checked edit", async () => {
        const { text } = await edit(from, to);
        await edit(to, from);
        return !text.includes("not checked") && text;
      }, 300);
    assert.doesNotMatch(await checked("package shop\n", "package shop\n\n// Moves the old error.\n"), /error:/);
    const text = await checked("n int)", "n, tax int)");
    assert.match(text, /gopls reports 1 new error:\nb\.go:3:\d+: error: not enough arguments[^]*var Sum = Total\(1\)/);
    assert.deepEqual((await ok("lsp_diagnostics")).diagnostics.map((it) => it.path), ["a.go"]);
  });

  await t.step("a check that runs out of time reports with the next reply about the file, once", async () => {
    // Whatever the earlier checks left is taken first.
    await ok("lsp_diagnostics");
    project.write("held", "");
    assert.match((await edit("n int)", "n, tax int)")).text, /not checked in time/);
    Deno.removeSync(project.path("held"));
    assert.doesNotMatch((await ok("lsp_query", QUERY)).text, /new error/);
    assert.match((await ok("read", { path: "a.go" })).text, /earlier change to a\.go.*1 new error:\nb\.go:3:/);
    assert.doesNotMatch((await ok("read", { path: "a.go" })).text, /new error/);
    await edit("n, tax int)", "n int)");
  });

  await t.step("a crash in mid-query is an error, and the next call restarts it", async () => {
    project.write("armed", "");
    const text = await fails("server_crashed", "lsp_query", { ...QUERY, action: "references" });
    assert.match(text, /exited with 1[^]*out of memory/);
    assert.deepEqual(await places("references", "b.go", { symbol: "Total" }), ["a.go:3", "b.go:3"]);
  });

  await t.step("a change to the project's manifest restarts it", async () => {
    const before = await pid();
    project.write("go.mod", "module shop\n\ngo 1.22\n");
    await ok("lsp_query", QUERY);
    assert.notEqual(await pid(), before);
    assert.ok(!isRunning(before));
  });

  await t.step("it ends with hanzo", async () => {
    const last = await pid();
    await code.server.client.close();
    await until("the server to end", () => !isRunning(last));
  });
});

Deno.test(
  { name: "commands share a warm server, which checks their edits and ends with the keeper", ignore },
  async () => {
    using project = new Project(FILES);
    const env = { HANZO_KEEPER_IDLE: "600" };
    const status = async (...flags: string[]) =>
      running((await project.json(["lsp", "status", ...flags], { env })).data);
    const found = await project.run(["lsp", "query", "definition", "b.go", "Total"], { env });
    assert.equal(found.stdout, "a.go:3:6: func Total(n int) int { return n }\n");
    const [{ pid }] = await status();
    const preview = await project.json(["refactor", "rename", "b.go", "Sum", "All", "--preview"], { env });
    assert.match(preview.data.diff, /^\+var All = /m);
    assert.equal(project.read("b.go"), FILES["b.go"]);
    assert.deepEqual((await status()).map((it) => it.pid), [pid]);
    const checked = await until("a checked edit", async () => {
      project.write("a.go", FILES["a.go"]);
      const { stdout } = await project.run(["editor", "edit", "a.go", "Total", "func Total() int { return 0 }"], {
        env,
      });
      return !stdout.includes("not checked") && stdout;
    }, 300);
    assert.match(checked, /1 new error:\nb\.go:3:\d+: error: too many arguments/);
    await project.run(["keeper", "stop"]);
    await until("the server to end", () => !isRunning(pid));
  },
);

Deno.test("a server that is missing or broken is unavailable, with the way to get it", async () => {
  const servers = {
    gopls: { command: ["gopls-that-is-absent"] },
    zls: { command: ["sh", "-c", "echo no licence >&2; exit 3"], extensions: [".zig"] },
    chatty: { command: ["sh", "-c", "printf 'hello\\r\\n\\r\\n'; cat >/dev/null"], extensions: ["odin"] },
  };
  await using code = await openProject({ ...FILES, "a.zig": "a", "a.odin": "a", "a.txt": "a" }, { lsp: { servers } });
  const unavailable = (path: string) => code.fails("unavailable", "lsp_query", { ...QUERY, path });
  assert.match(await unavailable("b.go"), /go install golang\.org\/x\/tools\/gopls/);
  assert.match(await unavailable("a.zig"), /zls exited with 3\. no licence/);
  assert.match(await unavailable("a.odin"), /not LSP/);
  assert.match(await unavailable("a.txt"), /lsp\.servers/);
  await code.fails("unavailable", "refactor_rename", { path: "b.go", symbol: "Sum", new_name: "All" });
  assert.match((await code.ok("lsp_status", { path: "b.go" })).text, /^gopls: missing \(go install/);
});

Deno.test("a folder that no server would check is not reported as free of problems", async () => {
  // That leaves Deno's server, which serves only below a deno.json.
  const servers = { "typescript-language-server": { enabled: false }, tsc: { enabled: false } };
  await using code = await openProject({ "a.ts": "const a: number = '';\n" }, { lsp: { servers } });
  await code.fails("no_source_files", "lsp_diagnostics", {});
});

Deno.test("a project's own server program is used unconfined only once the workspace is trusted", async () => {
  using project = new Project({ "a.go": "", "node_modules/.bin/own-server": "#!/bin/sh\n" });
  chmodSync(project.path("node_modules/.bin/own-server"), 0o755);
  project.configure({ lsp: { servers: { gopls: { command: ["own-server"] } } } });
  const status = async () => (await project.json(["lsp", "status", "a.go"])).data.servers[0].status;
  assert.equal(await status(), "missing");
  await trustWorkspace(project.home, project.dir);
  assert.equal(await status(), "installed");
});
