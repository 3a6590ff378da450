// Claude Code, Codex, Gemini CLI and opencode themselves. `make test` runs the first, and `make clients` all four.
import assert from "node:assert/strict";
import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { findProgram } from "../../core/os/programs.ts";
import { lacks, skipUnless } from "../support/needs.ts";
import { HANZO, Project, ROOT } from "../support/project.ts";
import { REAL_CLIENTS } from "./clients.ts";

const CHOSEN = Deno.env.get("CLIENTS")?.split(" ") ?? ["claude-code"];
const INSTALLED = `${Deno.env.get("TOOLS")}/clients`;
const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64"];
const SETTINGS = ["alternatives", "group", "hosts", "ld.so.cache", "passwd"].map((name) => `/etc/${name}`);
const SHORT_PNG = Uint8Array.fromBase64("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8Dw");

/** The client sees loopback, the system's programs and this project: no network, and none of the user's own files. */
async function session(project: Project, name: string, program: string) {
  const node = Deno.realPathSync(findProgram("node", "/")!);
  const shown = [...SYSTEM, ...SETTINGS, `${INSTALLED}/${name}`, `${ROOT}/tests`, HANZO, Deno.execPath(), node];
  const { HANZO_HOME, HANZO_CACHE_DIR } = project.env;
  const env = { HOME: `${project.root}/user`, PATH: `${dirname(node)}:/usr/bin:/bin`, HANZO_HOME, HANZO_CACHE_DIR };
  for (const folder of [env.HOME, HANZO_CACHE_DIR]) mkdirSync(folder, { recursive: true });
  const args = [
    ...["--unshare-net", "--unshare-pid", "--die-with-parent", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"],
    ...shown.flatMap((path) => ["--ro-bind-try", path, path]),
    ...[project.root, HANZO_CACHE_DIR].flatMap((path) => ["--bind", path, path]),
    ...["--chdir", project.dir, "--clearenv", ...Object.entries(env).flatMap((pair) => ["--setenv", ...pair])],
    ...[Deno.execPath(), "run", "-A", "--no-config", `${ROOT}/tests/clients/session.ts`, name, program, HANZO],
  ];
  const { code, stdout, stderr } = await project.run(args, {}, "bwrap");
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

for (const name of CHOSEN) {
  const program = `${INSTALLED}/${name}/node_modules/${REAL_CLIENTS[name].program}`;
  Deno.test({
    name: `a model reads, edits, runs, fails, pages and asks through ${name}`,
    ignore: Deno.build.os !== "linux" || lacks(name, "bwrap", "node") ||
      skipUnless(existsSync(program), name, "the client, which make clients installs"),
    async fn() {
      using project = new Project({ "a.txt": "one\ntwo\n", "private.txt": "hidden", "short.png": SHORT_PNG });
      project.configure({ deny_patterns: ["private.txt"] });
      // A slow start, for the clients that are given every tool and so wait for the plugins.
      project.write("../home/plugins/slow/mod.js", "await new Promise((resolve) => setTimeout(resolve, 2000));");
      const { printed, firstRequest, results } = await session(project, name, program);
      assert.ok(results.yes, `The script stopped after ${Object.keys(results)}: ${printed}`);
      assert.match(firstRequest, /hanzo is a coding toolkit/);
      assert.match(results.read, /1(\t|\\t)one/);
      assert.equal(project.read("a.txt"), "uno\ntwo\n");
      assert.match(results.denied, /Error \(permission_denied\)/);
      assert.match(results.graph, /left[^]*right[^]*(\n|\\n)bash/);
      assert.match(results.failure, /command_failed[^]*exited with 3[^]*why/);
      for (const long of [results.long, results.longFailure]) {
        assert.match(long.slice(0, 600), /page through all of it: \S+\.txt/);
        assert.match(long, /199999/);
      }
      assert.match(results.page, /100000(\t|\\t)100000[^]*use offset 10\d{4}/);
      assert.match(results.damaged, /damaged image/);
      assert.doesNotMatch(results.nobody, /user denied/);
      assert.match(results.nobody, /sandbox_policy/);
      // Only Claude Code has a way to answer a form with nobody there.
      const ran = ["nobody", "empty", "yes"].filter((file) => existsSync(project.path(file)));
      assert.deepEqual(ran, name === "claude-code" ? ["yes"] : []);
    },
  });
}
