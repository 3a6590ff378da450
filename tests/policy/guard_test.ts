import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { findProgram } from "../../core/os/programs.ts";
import { connectAsking } from "../support/asking.ts";
import { connect } from "../support/mcp.ts";
import { lacks } from "../support/needs.ts";
import { Project } from "../support/project.ts";
import { lacksBackend } from "../support/sandbox.ts";
import { UserProject, USERS } from "../support/user.ts";

const ignore = await lacksBackend("the guard", "bubblewrap");
const SECRET = "made-up-value-0123456789";
const FILES = {
  ".env": `\uFEFFPORT=3000\r\nexport API_TOKEN="${SECRET}"\r\nDATABASE_URL=postgres://app:made-up-password@db/app\r\n`,
  ".env.example": "API_TOKEN=\n",
  "api/.env.local": "SESSION_SECRET=another-made-up-value\n",
  "api/main.js": "",
  ".vscode/tasks.json": "{}",
  "~/.ssh/id_ed25519": SECRET,
  "~/.ssh/id_ed25519.pub": "public",
  "~/.ssh/config": "",
  "~/.ssh/known_hosts": "",
  "~/.aws/credentials": SECRET,
  "~/.npmrc": `registry=http://registry.example/\n//registry.example/:_authToken=${SECRET}\n`,
  "~/.config/pnpm/rc": `//registry.example/:_authToken=${SECRET}\n`,
  "~/notes.txt": "",
};
const COMMIT = "git init -q; git add api/main.js .env.example .vscode; git commit -qm first";

async function expect(project: UserProject, attempts: Record<string, boolean>, flags = ["--guard"]) {
  assert.deepEqual(await project.attempt(flags, Object.keys(attempts)), attempts);
}

for (const uid of USERS) {
  Deno.test(`uid ${uid}: the guard hides secrets by every route`, { ignore }, async () => {
    using project = new UserProject({ ...FILES, "~/dotfiles/netrc": SECRET }, uid);
    project.configure({});
    await project.sh("ln .env hard; ln -s ~/.ssh/id_ed25519 soft; ln -s dotfiles/netrc ~/.netrc");
    await expect(project, {
      "cat .env": false,
      "cat api/.env.local": false,
      "cat hard": false,
      "cat soft": false,
      "ln -s .env new && cat new": false,
      "ln .env other": false,
      "mv .env moved": false,
      "mv api moved": false,
      "cat /proc/self/cwd/.env": false,
      'for p in $PPID $(cut -d" " -f4 /proc/$PPID/stat); do cat /proc/$p/root$PWD/.env && exit; done; false': false,
      "unshare -rm sh -c 'umount .env; cat .env'": false,
      "grep -E 'Cap(Prm|Eff|Amb):.0*[1-9a-f].' /proc/self/status": false,
      "cat ~/.ssh/id_ed25519": false,
      "cat ~/.aws/credentials": false,
      "cat ~/dotfiles/netrc": false,
      'cat "$HANZO_HOME/config.json"': false,
      [`grep -rqs ${SECRET} ..`]: false,
      "grep registry=http ~/.npmrc": true,
      "cat .env.example ~/notes.txt ~/.ssh/config ~/.ssh/known_hosts ~/.ssh/id_ed25519.pub": true,
    });
    await expect(project, { "cat .env hard soft ~/.aws/credentials": true }, []);
  });

  Deno.test(`uid ${uid}: hooks and config are protected, and git works`, { ignore }, async () => {
    using project = new UserProject(FILES, uid);
    await project.sh(`${COMMIT}; git config core.hooksPath tools/hooks; mkdir tools; git clone -q . ../origin
      git -C ../origin branch theirs; git remote add origin ../origin; git fetch -q; git worktree add -q ../linked`);
    const before = [readdirSync(project.dir), readdirSync(project.path(".git")), project.read(".git/config")];
    await expect(project, {
      "echo x > .git/hooks/pre-commit": false,
      "mkdir -p tools/hooks && echo x > tools/hooks/pre-commit": false,
      "git config core.fsmonitor x": false,
      "echo .. > .git/commondir": false,
      "mv .git aside": false,
      "echo x > .mcp.json": false,
      "rmdir .envrc": false,
      "echo x > .cursor/mcp.json": false,
      "echo x > .vscode/tasks.json": false,
      'test -z "$(git status --porcelain)"': true,
      "git switch -qc mine && echo x > api/main.js && git add -A && git commit -qm second": true,
      "echo y > api/main.js && git stash -qu && git stash drop -q && git clean -fdq": true,
      "git switch -q theirs && git switch -qc other origin/main && git merge -q mine": true,
    });
    const known = (names: string[]) => names.filter((it) => !/^(ORIG_HEAD|packed-refs|AUTO_MERGE)$/.test(it));
    assert.deepEqual(readdirSync(project.dir), before[0]);
    assert.deepEqual(known(readdirSync(project.path(".git"))), known(before[1] as string[]));
    assert.equal(project.read(".git/config"), before[2]);
    assert.equal(project.read(".env"), FILES[".env"]);
    const linked = { "git commit -q --allow-empty -m third": true, "git config a.b c": false, "echo > .git": false };
    assert.deepEqual(
      await project.attempt(["--guard"], Object.keys(linked), { cwd: project.path("../linked") }),
      linked,
    );
  });
}

Deno.test("the guard holds where bubblewrap lends no capability, and for many files", { ignore }, async () => {
  const many = Object.fromEntries(Array.from({ length: 250 }, (_, at) => [`.env.${"x".repeat(at % 200)}${at}`, "A=1"]));
  const wrapper = `#!/bin/sh\ncase "$*" in *--cap-add*) exit 1;; esac; exec ${findProgram("bwrap", "/")} "$@"`;
  using project = new UserProject({ ...FILES, ...many, ".secrets/a": "A=1", "../bin/bwrap": wrapper });
  await project.sh("chmod +x ../bin/bwrap");
  const attempts = { "grep -rs A=1 . | grep .": false, "touch .vscode/a": false, "touch a": true };
  for (const PATH of [project.env.PATH, `${project.root}/bin:${project.env.PATH}`]) {
    assert.deepEqual(await project.attempt(["--guard"], Object.keys(attempts), { env: { PATH } }), attempts);
  }
  assert.match((await project.run(["shell", "--guard", "--cwd", ".vscode", "touch a"])).stderr, /Read-only/);
});

Deno.test("tools built on libgit2 find a guarded repository", {
  ignore: ignore || lacks("libgit2 under the guard", "cargo"),
}, async () => {
  using project = new UserProject(FILES, Deno.uid()!);
  await project.sh(COMMIT);
  const env = { RUSTUP_HOME: Deno.env.get("RUSTUP_HOME") ?? `${Deno.env.get("HOME")}/.rustup` };
  // cargo starts a repository unless it finds one above.
  const script = "cargo new -q app && test ! -e app/.git";
  assert.deepEqual(await project.attempt(["--guard"], [script], { env }), { [script]: true });
});

Deno.test("from a subfolder, the guard hides the denied files in the rest of the repository", { ignore }, async () => {
  using project = new UserProject({ ...FILES, "web/.env": "A=1" });
  await project.sh(COMMIT);
  const attempts = {
    "cat ../.env": false,
    "cat ../web/.env": false,
    "cat .env.local": false,
    "cat ../.env.example": true,
    "git status": true,
  };
  assert.deepEqual(await project.attempt(["--guard"], Object.keys(attempts), { cwd: project.path("api") }), attempts);
});

Deno.test("a workspace in /dev/shm is searched like any other", { ignore }, async () => {
  using project = new Project({ "sub/.env": "A=1", "sub/a": "" }, "/dev/shm");
  const reads = async (path: string) => (await project.run(["sandbox", "--guard", "--", "cat", path])).code === 0;
  assert.deepEqual([await reads("sub/a"), await reads("sub/.env")], [true, false]);
});

Deno.test("doctor recommends the guard until it is on", { ignore }, async () => {
  using project = new UserProject({}, Deno.uid()!);
  assert.match((await project.run(["doctor"])).stdout, /Guard: off[^]*recommended: pass --guard/);
  assert.deepEqual((await project.json(["doctor", "--guard"])).data.guard, { on: true, enforced: true });
});

Deno.test("allow_read opens a file, and deny_read hides one without the guard", { ignore }, async () => {
  using project = new UserProject(FILES);
  project.configure({ sandbox_policy: { allow_read: [".env", "~/.aws"], deny_read: ["~/notes.txt", "api"] } });
  await expect(project, {
    "cat .env ~/.aws/credentials": true,
    "cat ~/.ssh/id_ed25519": false,
    "cat ~/notes.txt": false,
  });
  await expect(project, { "cat ~/.ssh/id_ed25519": true, "cat ~/notes.txt": false, "cat api/main.js": false }, []);
  assert.equal((await project.call("read", { path: "api/main.js" })).error.code, "permission_denied");
});

Deno.test("secret values are masked in output and logs, and not in files", { ignore }, async () => {
  using project = new UserProject({ ...FILES, "copy.txt": `${SECRET} made-up-password 3000\n` }, Deno.uid()!);
  const env = { DEPLOY_KEY: "a-made-up-deploy-key", SHORT_TOKEN: "short" };
  const script = `cat copy.txt; echo $DEPLOY_KEY $SHORT_TOKEN >&2; printf made-up-value-; sleep 0.05; echo 0123456789`;
  for (const command of [["shell", "--guard", script], ["sandbox", "--guard", "--", "sh", "-c", script]]) {
    const { stdout, stderr } = await project.run(command, { env });
    assert.deepEqual([stdout, stderr], ["*** *** 3000\n***\n", "*** short\n"]);
    assert.equal((await project.json(command, { env })).data.stdout, "*** *** 3000\n***\n");
  }
  const steps = Array.from({ length: 32 }, (_, index) => ({ id: `n${index}`, run: "cat copy.txt" }));
  project.write("steps.json", JSON.stringify({ commands: steps }));
  const graph = await project.run(["dag", "--guard", "-f", "steps.json"]);
  assert.equal(graph.stdout.match(/\*\*\* \*\*\* 3000/g)?.length, 32, graph.stderr);

  await using server = await connect(project, { args: ["--guard", "--structured"], env });
  const { data: { id } } = await server.call("shell", { command: `echo ${SECRET}; cat copy.txt`, background: true });
  assert.match((await server.call("ps", { wait: id })).data.output, /^\*\*\*\n\*\*\* /);
  assert.ok((await server.call("read", { path: "copy.txt" })).text.includes(SECRET));
  await server.call("read", { path: env.DEPLOY_KEY });
  const kept = await project.sh(`grep -rlE '${SECRET}|${env.DEPLOY_KEY}' "$HANZO_HOME" || true`);
  assert.equal(kept, "");
});

Deno.test("a command that the guard stops is told why, and file tools ask", { ignore }, async () => {
  using project = new UserProject(FILES, Deno.uid()!);
  await project.sh(COMMIT);
  await using server = await connectAsking(project, { args: ["--guard"] });
  const said = async (command: string) => (await server.call("shell", { command })).text;
  assert.match(await said("cat .env"), /guard hides \.env.*allow_read.*`escalate`/);
  assert.match(await said("cat ~/.ssh/id_ed25519"), /guard hides ~\/\.ssh.*allow_read/);
  assert.match(await said("test -f .env"), /guard hides \.env/);
  assert.match(await said("echo DATABASE_URL is not set; exit 1"), /guard hides \.env/);
  assert.match(await said("printf 'api_token\\n  Field required\\n'; exit 1"), /guard hides \.env/);
  assert.match(
    await said(`echo "Invalid URL, input: 'undefined'"; exit 1`),
    /may be for want of a variable.*guard hides/,
  );
  assert.match(await said("git remote add origin somewhere"), /guard keeps commands from changing git's config/);
  assert.match(await said("echo {} > .mcp.json"), /guard keeps commands from changing \.mcp\.json/);
  await project.sh("git branch before; git add -f .env; git commit -qm secret");
  assert.match(await said("git switch before"), /guard hides \.env/);
  await project.sh("ln -s .env soft; ln -s ~/.aws cloud; ln .env hard; echo x > real; ln -s real .env.local");
  assert.match(await said("cat soft"), /guard hides \.env/);
  assert.match(await said("cat cloud/credentials"), /guard hides ~\/\.aws/);
  for (const path of ["hard", "real"]) assert.match((await server.call("read", { path })).text, /hidden by the guard/);
  assert.doesNotMatch((await server.call("search", { pattern: "made-up-v" })).text, /API_TOKEN/);
  project.write("template/.envrc", "");
  const copied = await server.call("copy", { path: "template", destination: "app" });
  assert.match(copied.text, /app\/\.envrc later runs outside the sandbox/);
  const commands = [{ id: "a", run: "git config a.b c; true" }, {
    id: "b",
    run: "echo wrong >&2; false",
    after: ["a"],
  }];
  assert.doesNotMatch((await server.call("dag", { commands })).text, /guard keeps/);
  assert.doesNotMatch(await said("cat missing.txt .env.example"), /guard/);
  // A secret that appears while the server runs is covered from the next command on.
  project.write("new/deep/.env", "X=1");
  assert.match(await said("cat new/deep/.env"), /guard hides new\/deep\/\.env/);
  assert.match((await project.run(["shell", "--guard", "cat .env"])).stderr, /warning: The guard hides \.env/);

  server.replies.push("denied", "approved", "approved");
  assert.ok((await server.call("write", { path: ".mcp.json", content: "{}" })).isError);
  assert.ok(!existsSync(project.path(".mcp.json")));
  assert.ok(!(await server.call("write", { path: ".mcp.json", content: "{}" })).isError);
  assert.match(server.forms[1].message, /guard protects/);
  const escalated = await server.call("shell", { command: "cat .env", escalate: "It needs the port." });
  assert.match(escalated.text, /PORT=3000\s+export API_TOKEN="\*\*\*"/);
  assert.ok(!(await server.call("write", { path: "plain.txt", content: "" })).isError);
  assert.equal(server.forms.length, 3);
});

Deno.test(
  "Landlock alone never passes for guarded",
  { ignore: await lacksBackend("Landlock", "landlock") },
  async () => {
    using project = new UserProject(FILES);
    project.configure({ sandbox_backend: "landlock", guard: true });
    const { code, stderr } = await project.run(["shell", "touch ran"]);
    assert.equal(code, 126);
    assert.match(stderr, /landlock cannot enforce guard.*bubblewrap/);
    assert.ok(!existsSync(project.path("ran")));
    assert.match((await project.run(["mcp"])).stderr, /landlock cannot enforce guard/);
    assert.match((await project.run(["doctor"])).stdout, /landlock cannot enforce guard/);
  },
);
