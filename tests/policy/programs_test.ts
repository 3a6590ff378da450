// What stays possible in the sandbox, and what happens when there is none.
import assert from "node:assert/strict";
import { existsSync, mkdirSync } from "node:fs";
import * as z from "zod";
import { defineTool, Runtime } from "../../core/mod.ts";
import { connectAsking } from "../support/asking.ts";
import { serve } from "../support/http.ts";
import { connect } from "../support/mcp.ts";
import { lacks } from "../support/needs.ts";
import { Project } from "../support/project.ts";
import { lacksBackend, NO_TEMPORARY } from "../support/sandbox.ts";
import { KEYS, onTerminal } from "../support/terminal.ts";
import { until } from "../support/wait.ts";

const GIT = "git -c user.name=test -c user.email=test@example.com";
const sh = (project: Project, script: string, cwd?: string) =>
  project.run(["sandbox", "--", "sh", "-c", script], { cwd });

for (const sandbox_backend of ["bubblewrap", "landlock"]) {
  const missing = await lacksBackend(`programs under ${sandbox_backend}`, sandbox_backend);
  const test = (name: string, programs: string[], run: (project: Project) => Promise<void>) =>
    Deno.test(`${sandbox_backend}: ${name}`, { ignore: missing || lacks(name, ...programs) }, async () => {
      using project = new Project({ "../outside/HEAD": "", "../outside/objects/.keep": "" });
      project.configure({ sandbox_backend, sandbox_policy: NO_TEMPORARY });
      await run(project);
    });

  test("arguments, variables, stdin and the exit code pass through", [], async (project) => {
    const script = 'printf "%s|" "$@" "$LD_LIBRARY_PATH" "$PLAIN"; cat; exit 7';
    const args = ["sandbox", "--", "sh", "-c", script, "sh", "", "--json", "a 'b' $c"];
    const { code, stdout } = await project.run(args, { stdin: "in", env: { LD_LIBRARY_PATH: "/none", PLAIN: "é" } });
    assert.deepEqual([code, stdout], [7, "|--json|a 'b' $c|/none|é|in"]);
    assert.deepEqual((await project.json(["sandbox", "--", "echo", "hi"])).data, {
      exit_code: 0,
      stdout: "hi\n",
      stderr: "",
    });
    assert.equal((await project.json(["sandbox", "--", "no-such-program"])).error.code, "unavailable");
  });

  test("a command that handles a signal gets to finish", [], async (project) => {
    const script = "trap 'echo > cleaned; exit' TERM; echo > ready; while :; do sleep 0.05; done";
    const child = project.spawn(["sandbox", "--", "sh", "-c", script]);
    await until("the command", () => existsSync(project.path("ready")));
    child.kill("SIGTERM");
    await child.stdin.close();
    assert.equal((await child.output()).code, 143);
    assert.ok(existsSync(project.path("cleaned")));
  });

  test("a command has the terminal", ["script"], async (project) => {
    const script = 'echo name? >/dev/tty; read name; echo "hello $name"; echo more? >&2; read more';
    await using terminal = onTerminal(project, ["sandbox", "--", "sh", "-c", script]);
    await terminal.on("name?", "you", KEYS.enter);
    await terminal.on("more?", KEYS.interrupt);
    const { code, stdout } = await terminal.result();
    assert.deepEqual([code, stdout], [130, "hello you\n"]);
  });

  test("git works in a linked worktree, and a forged link opens nothing", ["git"], async (project) => {
    const setUp = `git init -q && ${GIT} commit -q --allow-empty -m first && git worktree add -q ../linked`;
    assert.equal((await project.run(["-c", setUp], {}, "sh")).code, 0);
    const linked = `${project.root}/linked`;
    const committed = await sh(project, `echo a > f && git add f && ${GIT} commit -qm second`, linked);
    assert.equal(committed.code, 0, committed.stderr);
    assert.notEqual((await sh(project, "touch ../work/f", linked)).code, 0);
    project.write("../linked/.git", `gitdir: ${project.root}/outside/worktrees/x\n`);
    assert.notEqual((await sh(project, "touch ../outside/f", linked)).code, 0);
  });

  test("npx has a cache that it can write", ["npx", "tar"], async (project) => {
    project.write("package/package.json", '{"name": "greet", "version": "1.0.0", "bin": {"greet": "greet.sh"}}');
    project.write("package/greet.sh", "#!/bin/sh\necho greeted\n");
    await project.run(["-czf", "greet.tgz", "package"], {}, "tar");
    await using registry = serve(() => new Response(Deno.readFileSync(project.path("greet.tgz"))));
    const npx = `npx --yes --no-audit --no-update-notifier --package ${registry.url}/greet.tgz greet`;
    const { stdout, stderr } = await sh(project, npx);
    assert.equal(stdout, "greeted\n", stderr);
  });

  test("a command with a terminal of its own is confined all the same", ["script"], async (project) => {
    await using server = await connect(project);
    const { text } = await server.call("shell", { command: "tty; touch in ../out", pty: true });
    assert.match(text, /\/dev\/pts\/\d/);
    assert.deepEqual(["in", "../out"].map((it) => existsSync(project.path(it))), [true, false]);
  });

  test("uv has a cache and a tool folder that it can write", ["uv"], async (project) => {
    const script = 'for it in "$(uv cache dir)" "$(uv tool dir)"; do mkdir -p "$it" && touch "$it/f" || exit; done';
    const { code, stderr } = await sh(project, script);
    assert.equal(code, 0, stderr);
  });

  test("a writable root that becomes a link is not followed", [], async (project) => {
    mkdirSync(project.path("a/out"), { recursive: true });
    project.configure({ sandbox_backend, sandbox_policy: { ...NO_TEMPORARY, writable_roots: ["a/out"] } });
    await using server = await connect(project);
    const swap = await server.call("shell", { command: "mv a b && mkdir a && ln -s ../../outside a/out" });
    assert.ok(!swap.isError, swap.text);
    assert.ok((await server.call("shell", { command: "touch a/out/f" })).isError);
  });

  test("a private folder takes files and sockets in a read-only sandbox", ["perl"], async (project) => {
    const own = `${project.home}/own`;
    mkdirSync(own);
    using listener = Deno.listen({ transport: "unix", path: `${own}/s` });
    const program =
      'open(F, ">$ARGV[0]/f") or die; open(G, ">g") and die; print {IO::Socket::UNIX->new("$ARGV[0]/s")} "hi"';
    const tool = defineTool({
      name: "kernel",
      description: "Starts a program with a folder of its own.",
      effect: "execute",
      input: z.strictObject({}),
      async call({ processes }) {
        const args = ["-MIO::Socket::UNIX", "-e", program, own];
        const { exitCode, stderr } = await processes.run({ program: "perl", args, writable: [own], unixSockets: true });
        return { text: stderr, data: { exitCode, ...await processes.sandbox() } };
      },
    });
    const config = { sandbox_backend, sandbox_policy: { mode: "read-only" } } as const;
    await using runtime = new Runtime({ tools: [tool], workspace: project.dir, home: project.home, config });
    const { text, data } = await runtime.invoke("kernel", {});
    assert.deepEqual([data.exitCode, data.backend, data.network], [0, sandbox_backend, false], text);
    assert.equal(await new Response((await listener.accept()).readable).text(), "hi");
  });
}

function withFakeBubblewrap(project: Project, script: string) {
  project.write("../bin/bwrap", `#!/bin/sh\n${script}\n`);
  Deno.chmodSync(project.path("../bin/bwrap"), 0o755);
  return { env: { PATH: `${project.root}/bin:${project.env.PATH}` } };
}

const ignore = await lacksBackend("falling back", "landlock");

Deno.test("a bubblewrap that fails, or that confines nothing, gives way to Landlock", { ignore }, async () => {
  const broken = {
    "echo no namespaces >&2; exit 1": /no namespaces/,
    'until [ "$1" = -- ]; do shift; done; shift; exec "$@"': /did not stop/,
  };
  for (const [script, reason] of Object.entries(broken)) {
    using project = new Project();
    project.configure({ sandbox_policy: NO_TEMPORARY });
    const options = withFakeBubblewrap(project, script);
    const { sandbox } = (await project.json(["doctor"], options)).data;
    assert.equal(sandbox.backend, "landlock");
    assert.match(sandbox.rejected.bubblewrap, reason);
    await project.run(["sandbox", "--", "touch", "in", "../out"], options);
    assert.deepEqual(["in", "../out"].map((it) => existsSync(project.path(it))), [true, false]);
  }
});

Deno.test("a bwrap in a folder that commands can write is never run", { ignore }, async () => {
  using project = new Project();
  project.configure({ sandbox_policy: { writable_roots: ["../bin"] } });
  await project.run(["doctor"], withFakeBubblewrap(project, `echo > ${project.root}/ran`));
  assert.ok(!existsSync(project.path("../ran")));
});

Deno.test("Landlock's exposure is in the server's log", { ignore }, async () => {
  using project = new Project();
  project.configure({ sandbox_backend: "landlock", sandbox_policy: { writable_roots: [project.root] } });
  await using server = await connect(project);
  await server.call("shell", { command: "true" });
  assert.match(project.read("../home/mcp/logs/calls.log"), /unprotected_state.*Landlock cannot protect/);
});

Deno.test("with no back end a command is asked about or refused, and never just run", async () => {
  using project = new Project();
  project.configure({ sandbox_backend: "bubblewrap", sandbox_policy: NO_TEMPORARY });
  const options = withFakeBubblewrap(project, "exit 1");
  const refused = await project.json(["sandbox", "--", "touch", "ran"], options);
  assert.equal(refused.code, 126);
  assert.match(refused.error.message, /no sandbox works here/);
  assert.match((await project.run(["doctor"], options)).stdout, /back end: none[^]*cannot run confined/);
  const never = await project.json(["shell", "touch ran", "--sandbox", "read-only", "--approval", "never"], options);
  assert.equal(never.error.code, "permission_denied");
  await using server = await connectAsking(project, options);
  assert.ok((await server.call("shell", { command: "touch ran" })).isError);
  assert.ok(!existsSync(project.path("ran")));
  server.replies.push("approved");
  await server.call("shell", { command: "touch ran" });
  assert.match(server.forms[1].message, /OUTSIDE the sandbox[^]*no sandbox works here/);
  assert.ok(existsSync(project.path("ran")));
});
