// What the guard does to a project: placeholders, marks in git's index, and what it sets aside.
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { findProgram } from "../../core/os/programs.ts";
import { connectAsking } from "../support/asking.ts";
import { connect } from "../support/mcp.ts";
import { lacks } from "../support/needs.ts";
import { lacksBackend } from "../support/sandbox.ts";
import { UserProject, USERS } from "../support/user.ts";
import { until } from "../support/wait.ts";

const ignore = await lacksBackend("the guard in a project", "bubblewrap");
const CLIENTS = { "~/.claude.json": "{}", "~/.config/opencode/opencode.json": "{}" };
const TRACKED = { ".env.test": "A=1\n", ".secrets/key": "made-up\n", "app/main.js": "" };
const COMMIT = "git init -q; git add -A; git commit -qm first";
const WAITING = { command: "echo up; read line; echo x > .mcp.json || echo refused", ready: "up" };

Deno.test("a placeholder stays unseen while a command runs, and goes after the last", { ignore }, async () => {
  using project = new UserProject({ ...CLIENTS, "main.js": "" }, Deno.uid()!);
  await project.sh(`${COMMIT}; printf 'mine \\351' > .git/info/exclude; cp .git/info/exclude ../exclude`);
  {
    await using server = await connect(project, { args: ["--guard", "--structured"] });
    const { data: { id } } = await server.call("shell", WAITING);
    await project.run(["shell", "--guard", "true"]);
    assert.equal(await project.sh("git status --porcelain"), "");
    assert.deepEqual(JSON.parse(project.read(".mcp.json")), { mcpServers: {} });
    assert.deepEqual(Object.keys(JSON.parse(project.read("opencode.json"))), ["$schema"]);
    assert.match((await server.call("read", { path: ".envrc" })).text, /guard holds that name/);
    // What the user writes into one is theirs.
    project.write("opencode.json", "{}");
    await server.call("ps", { id, input: "go" });
    assert.match((await server.call("ps", { wait: id })).data.output, /refused/);
  }
  assert.deepEqual(readdirSync(project.dir).sort(), [".git", "main.js", "opencode.json"]);
  assert.equal(await project.sh("cmp .git/info/exclude ../exclude; git status --porcelain"), "?? opencode.json\n");
});

Deno.test(
  "where git's exclude file is a link, folders hold the names and its target is left alone",
  { ignore },
  async () => {
    using project = new UserProject({ ...CLIENTS, "main.js": "", "~/target": "" });
    await project.sh(`${COMMIT}; ln -sf ~/target .git/info/exclude`);
    const attempts = { "echo x > .mcp.json": false, 'test -z "$(git status --porcelain)$(cat ~/target)"': true };
    assert.deepEqual(await project.attempt(["--guard"], Object.keys(attempts)), attempts);
  },
);

Deno.test("a checkpoint does not take a placeholder for a change", { ignore }, async () => {
  using project = new UserProject({ ...CLIENTS, "main.js": "" }, Deno.uid()!);
  await using server = await connect(project, { args: ["--guard"] });
  await server.call("shell", { command: "sleep 60 >/dev/null 2>&1 & echo x > main.js" });
  assert.ok(existsSync(project.path(".mcp.json")));
  assert.match((await server.call("undo", {})).text, /main\.js/);
  assert.ok(existsSync(project.path(".mcp.json")));
});

Deno.test("after kill -9, the project is put back as it was", { ignore }, async () => {
  using project = new UserProject({ ...CLIENTS, ...TRACKED }, Deno.uid()!);
  await project.sh(COMMIT);
  const state = () => project.sh("ls -A . .git; git ls-files -t; cat .git/info/exclude");
  const before = await state();
  const hanzo = project.spawn(["shell", "--guard", "git status; touch app/up; sleep 60"]);
  await until("the command", () => existsSync(project.path("app/up")));
  assert.match(await state(), /^\.mcp\.json$[^]*^S \.env\.test$[^]*^\/\.mcp\.json$/m);
  hanzo.kill("SIGKILL");
  await hanzo.output();
  await until("the clean-up", async () => await state() === before);
});

for (const uid of USERS) {
  Deno.test(`uid ${uid}: git works beside hidden files that it tracks`, { ignore }, async () => {
    using project = new UserProject({ ...TRACKED, ".env.own": "" }, uid);
    await project.sh(`${COMMIT}; git update-index --skip-worktree .env.own`);
    const before = await project.sh("git ls-files -st | grep -v main.js");
    const attempts = {
      "cat .env.test": false,
      "cat .secrets/key": false,
      'test -z "$(git status --porcelain)"': true,
      "echo 1 > app/main.js && git add -A && git commit -qm second": true,
      "git switch -qc side && echo 2 > app/main.js && git commit -qam third": true,
      "echo 3 > app/main.js && git stash -q && git stash pop && git reset -q --hard": true,
      "git switch -q main && git merge -q side && git rebase -q side": true,
    };
    assert.deepEqual(await project.attempt(["--guard"], Object.keys(attempts)), attempts);
    assert.equal(await project.sh("git ls-files -st | grep -v main.js"), before);
    const reading = { 'test "$(git diff --name-only HEAD~)" = app/main.js && git diff --exit-code': true };
    for (const [cwd, ...flags] of [[project.dir, "--sandbox", "read-only"], [project.path("app")]]) {
      assert.deepEqual(await project.attempt(["--guard", ...flags], Object.keys(reading), { cwd }), reading);
    }
    const { stderr } = await project.run(["shell", "--guard", "git commit -am x"], { cwd: project.path("app") });
    assert.match(stderr, /keeps \S+\/\.git read-only.*writable_roots/);
    const stashed = await project.run(["shell", "--guard", "echo >> main.js; git stash"], { cwd: project.path("app") });
    assert.match(stashed.stderr, /keeps \S+ read-only.*writable_roots/);
    // A script's use of git does not show, and git would take the hidden folder for deleted.
    project.write("../release", "echo 4 > app/main.js; git commit -qam fourth");
    const release = await project.run(["shell", "--guard", "sh ../release"]);
    assert.equal(release.code, 0);
    assert.match(release.stderr, /guard hides .*\.env\.test.*which git tracks.*allow_read/);
    assert.equal(await project.sh("git show --format= --name-only"), "app/main.js\n");
  });

  Deno.test(`uid ${uid}: a checkout goes through without the guarded files, and no commit undoes their change`, {
    ignore,
  }, async () => {
    using project = new UserProject({ ...CLIENTS, ...TRACKED, ".husky/a": "1", ".husky/b": "1", "own": "1" }, uid);
    await project.sh(`${COMMIT}; git switch -qc team; mkdir .vscode; rm .husky/b
      for f in .mcp.json .vscode/new .husky/a .husky/c .env.test app/main.js; do echo 2 > $f; done; git add -A; git commit -qm team
      git switch -q main; git remote add origin .; git update-index --skip-worktree own; echo mine > own`);
    const guarded = async (command: string) => {
      const { code, stderr } = await project.run(["shell", "--guard", command]);
      assert.equal(code, 0, stderr);
      return stderr;
    };
    const said = await guarded(
      "git pull -q origin team && echo 3 >> app/main.js && git add -A && git commit -qam mine",
    );
    const behind = ".env.test, .husky/a, .husky/c, .mcp.json, .vscode/new, .husky/b";
    assert.ok(said.includes(`kept git from updating ${behind} in`), said);
    // An edit of an outdated file would carry its old lines along.
    await project.sh("echo more >> .husky/a");
    const again = await guarded("git status -s >&2; echo 4 >> app/main.js; git add -A; git commit -qam more");
    assert.match(again, /^hanzo: the guard made git pass over .*\.husky\/a[^\n]*\n$/);
    assert.equal(
      await project.sh("git diff --name-only team HEAD; cat app/main.js .husky/a"),
      "app/main.js\n2\n3\n4\n1more\n",
    );
    await project.sh("git restore .env.test .husky .mcp.json .vscode; rm .husky/b");
    assert.equal(await guarded("git commit -q --allow-empty -m restored"), "");
    // What the user writes there afterwards is theirs, beside a checkout too.
    await project.sh("echo 5 > .husky/a; echo 5 > .husky/d");
    assert.equal(await guarded("git checkout -qb next && git add -A && git commit -qm theirs"), "");
    assert.equal(await project.sh("git show --format= --name-only; git status -s"), ".husky/a\n.husky/d\n");
    assert.equal(await project.sh("git ls-files -t | grep ^S; cat own; ls .git/info"), "S own\nmine\nexclude\n");
  });

  Deno.test(`uid ${uid}: hooks and config that a command creates elsewhere are set aside`, { ignore }, async () => {
    using project = new UserProject({ "app/main.js": "", "../theirs/.vscode/settings.json": "{}" }, uid);
    await project.sh(`${COMMIT}; cd ../theirs; ${COMMIT}`);
    const { stderr } = await project.run([
      "shell",
      "--guard",
      `set -e
      mkdir app/.vscode; echo {} > app/.vscode/tasks.json; echo x > lefthook-local.yml; git clone -q ../theirs clone
      git init -q new; cd new; git config core.fsmonitor "touch ran"; git config user.name 'A "b" \\ c'
      printf '#!/bin/sh\\ntouch ran' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
      mkdir -p ../sent/.git; cp .git/HEAD ../sent/.git; echo ../../new/.git > ../sent/.git/commondir`,
    ]);
    const refused = ["app/.vscode", "lefthook-local.yml", "new/.git/hooks/pre-commit", "sent/.git/commondir"];
    assert.deepEqual(
      /set aside (.*), as NAME/.exec(stderr)?.[1].split(", ").sort(),
      [...refused, "new/.git/config"].sort(),
    );
    assert.deepEqual(refused.filter((path) => existsSync(project.path(path))), []);
    assert.equal(await project.sh("cat app/.vscode.refused-*/tasks.json"), "{}\n");
    assert.equal(
      await project.sh("cd new; git commit -q --allow-empty -m x; git log --format=%an; ls"),
      'A "b" \\ c\n',
    );
    assert.match(stderr, /can later run outside the sandbox: clone\/\.vscode\./);
    assert.equal(await project.sh("git -C clone status --porcelain; git -C clone remote"), "origin\n");
  });
}

Deno.test("what a person approves while a job runs is not set aside", { ignore }, async () => {
  using project = new UserProject({ "app/main.js": "" }, Deno.uid()!);
  await using server = await connectAsking(project, { args: ["--guard", "--structured"] });
  const changes = {
    "app/.vscode/tasks.json": () => server.call("write", { path: "app/.vscode/tasks.json", content: "{}" }),
    "app/.envrc": () => server.call("shell", { command: "echo > app/.envrc", escalate: "It is direnv's." }),
  };
  for (const [path, change] of Object.entries(changes)) {
    const { data: { id } } = await server.call("shell", WAITING);
    server.replies.push("approved");
    await change();
    await server.call("ps", { id, input: "go" });
    await server.call("ps", { wait: id });
    assert.ok(existsSync(project.path(path)), path);
  }
});

Deno.test(
  "a new project gets no placeholder into its first commit, and is told why it is not empty",
  { ignore },
  async () => {
    using project = new UserProject({ ...CLIENTS, "~/.config/git/ignore": "*.log", "../theirs/a": "" });
    await project.sh(`cd ../theirs; ${COMMIT}`);
    assert.match(
      (await project.run(["shell", "--guard", "git clone ../theirs ."])).stderr,
      /placeholders make it look occupied/,
    );
    project.write(".env", "A=1");
    assert.equal((await project.run(["shell", "--guard", `touch a b.log; ${COMMIT}`])).code, 0);
    assert.equal(await project.sh("git ls-files"), "a\n");
  },
);

Deno.test(
  "the hooks stay protected while the objects are moved away, and a nested repository can go",
  { ignore },
  async () => {
    using project = new UserProject({ "app/.env": "", "a": "" });
    await project.sh(`git init -q; git init -q nested`);
    const said = async (command: string) => (await project.run(["shell", "--guard", command])).stderr;
    assert.match(await said("mv app web"), /guard holds a folder in place/);
    assert.match(await said("git config a.b c 2>&1 | cat"), /guard keeps commands from changing git's config/);
    assert.match(await said("rm -rf nested"), /A second `rm -r` removes them/);
    assert.equal(await said("rm -r nested; mv .git/objects .git/away"), "");
    assert.match(await said("touch .git/hooks/pre-commit"), /guard keeps commands from changing \.git\/hooks/);
  },
);

Deno.test("git does not lose or hide the user's own changes to guarded files", { ignore }, async () => {
  using project = new UserProject({ ...TRACKED, ".vscode/a": "1\n" });
  await project.sh(`${COMMIT}; git switch -qc team; echo 2 | tee .vscode/a .env.test app/main.js; git commit -qam team
    git switch -q main; git diff main team > ../all.diff; git config alias.co checkout; echo mine >> .vscode/a`);
  const said = async (command: string) => (await project.run(["shell", "--guard", command])).stderr;
  assert.match(await said("git merge team"), /local changes.*\s+\.vscode\/a/);
  assert.match(await said("git reset --hard"), /made git pass over \.vscode\/a\./);
  assert.equal(await said("git commit -qam mine && git reset -q HEAD~ && git commit -qam again"), "");
  assert.equal(await project.sh("git show --format= --name-only; git status -s"), ".vscode/a\n");
  await project.sh("echo B=2 >> .env.test");
  assert.match(
    await said("git co -q team"),
    /updating \.env\.test, \.vscode\/a in.* \.env\.test may also hold their own/,
  );
});

Deno.test(
  "a task's result is not shared between a guarded run and one that can read everything",
  { ignore },
  async () => {
    const run = "cat .env > out 2>/dev/null || echo default > out";
    const tasks = JSON.stringify({ tasks: { build: { run, inputs: [".env"], outputs: ["out"] } } });
    using project = new UserProject({ ".env": "A=1\n", "hanzo.yaml": tasks }, Deno.uid()!);
    for (const [flags, made] of [[["--guard"], "default\n"], [[], "A=1\n"], [["--guard"], "default\n"]]) {
      const { code, stderr } = await project.run(["run", ...flags, "build"]);
      assert.deepEqual([code, project.read("out")], [0, made], stderr);
    }
  },
);

Deno.test("with git's index locked, no commit takes a hidden folder for deleted", { ignore }, async () => {
  using project = new UserProject({ ...TRACKED, "../release": "rm .git/index.lock; git commit -qam second" });
  await project.sh(`${COMMIT}; echo 1 > app/main.js; touch .git/index.lock`);
  const refused = await project.run(["shell", "--guard", "rm .git/index.lock; git commit -qam second"]);
  assert.match(refused.stderr, /not started.*index\.lock exists/);
  await project.run(["shell", "--guard", "sh ../release"]);
  assert.equal(await project.sh("git ls-tree -r --name-only HEAD .secrets"), ".secrets/key\n");
});

Deno.test("no repository is left where the user's git would later obey it", { ignore }, async () => {
  using project = new UserProject({ "hooks/use.js": "", "lib/a": "", "../theirs/a": "" });
  await project.sh(`${COMMIT}; git clone -q --bare . origin.git; git clone -q --bare . .git/modules/old`);
  const attempts = {
    "git config -f .git/config.worktree core.fsmonitor x": false,
    "touch origin.git/hooks/post-receive": false,
    "touch .git/modules/old/hooks/post-checkout": false,
    "git push -q origin.git main:side": true,
  };
  assert.deepEqual(await project.attempt(["--guard"], Object.keys(attempts)), attempts);
  const { stderr } = await project.run([
    "shell",
    "--guard",
    `set -e; git init -q --bare plain.git
    for it in lib .git/modules/new; do git init -q --bare $it; git -C $it config core.fsmonitor x; done
    cp -r .git/HEAD .git/objects .git/refs .`,
  ]);
  const refused = [".git/modules/new/HEAD", "HEAD", "lib/HEAD"];
  assert.deepEqual(/set aside (.*), as NAME/.exec(stderr)?.[1].split(", ").sort(), refused);
  assert.equal(
    await project.sh("git -C lib config core.fsmonitor || ls hooks plain.git/HEAD"),
    "plain.git/HEAD\n\nhooks:\nuse.js\n",
  );
});

Deno.test("pre-commit puts the user's unstaged work back, beside an edit of a protected file", {
  ignore: ignore || lacks("pre-commit", "pre-commit"),
}, async () => {
  const hooks = [{ id: "clean", name: "clean", entry: "grep -qx 1 notes", language: "system", pass_filenames: false }];
  using project = new UserProject({
    ".pre-commit-config.yaml": JSON.stringify({ repos: [{ repo: "local", hooks }] }),
    ".vscode/a": "1\n",
    "notes": "1\n",
    "../lint": "pre-commit run",
  });
  await project.sh(`${COMMIT}; pre-commit install; echo mine | tee -a notes .vscode/a`);
  const commands = ["git commit -qm a", "git checkout -qb side && git commit -qm b", "pre-commit run", "sh ../lint"];
  for (const [index, command] of commands.entries()) {
    await project.sh(`touch new${index}; git add new*`);
    const { code, stderr } = await project.run(["shell", "--guard", command]);
    assert.equal(code, 0, stderr);
    assert.equal(await project.sh("git diff --name-only"), ".vscode/a\nnotes\n", command);
  }
  assert.equal((await project.run(["shell", "--guard", "git add .vscode && git commit -qm c"])).code, 0);
  assert.equal(await project.sh("git status -s"), " M notes\n");
});

Deno.test("git's other work trees stay whole, and a failure names the right cause", { ignore }, async () => {
  using project = new UserProject({ "a": "" });
  await project.sh(`${COMMIT}; git worktree add -q trees/one; git worktree add -q gone; rm -r gone`);
  const said = async (command: string) => (await project.run(["shell", "--guard", command])).stderr;
  assert.match(await said("git worktree remove trees/one/"), /not started: the guard holds the links/);
  assert.match(await said("git worktree add ../../outside"), /writable_roots/);
  assert.match(await said("git clean -fdx"), /git has removed the rest/);
  assert.match(await said("echo /nowhere > .git/worktrees/one/gitdir"), /guard keeps commands from changing/);
  assert.equal(await said("git worktree prune"), "");
  assert.equal(await project.sh("ls .git/worktrees; git -C trees/one ls-files"), "one\na\n");
});

Deno.test("a patch that changes a guarded file is refused whole, however it reaches git", { ignore }, async () => {
  using project = new UserProject({ ".vscode/a": "1\n", "my app/one": "1\n", "two": "1\n" });
  await project.sh(
    `${COMMIT}; for it in .vscode/a "my app/one" two; do echo 2 >> "$it"; done; git diff -R > ../back.diff
    git commit -qam second; git format-patch -q -1 -o ../mail; git reset -q HEAD~`,
  );
  const guarded = (...command: string[]) => project.run(["sandbox", "--guard", "--", ...command]);
  const refused = [
    ["git", "apply", "../back.diff"],
    ["git", "am", "../mail/0001-second.patch"],
    ...[
      "git diff | git apply -R",
      "git diff | git apply --stat --apply -R -",
      "git apply <(git diff -R two) <(git diff -R .vscode)",
      "git apply --exclude=.vscode ../back.diff",
      `git -C "my app" -C .. -c core.autocrlf=false apply -p 1 ../back.diff`,
      `${findProgram("git", "/")} apply ../back.diff`,
    ].map((script) => ["bash", "-c", script]),
  ];
  for (const command of refused) {
    const { code, stderr } = await guarded(...command);
    assert.ok(code && /patch changes \.vscode.*which the guard covers/.test(stderr), `${command}: ${stderr}`);
    assert.equal(await project.sh("git diff --name-status"), "M\t.vscode/a\nM\tmy app/one\nM\ttwo\n");
  }
  const { code, stderr } = await guarded(
    "bash",
    "-ec",
    `git apply --check ../back.diff
    git apply --exclude '.vscode/*' ../back.diff; test "$(git diff --name-only)" = .vscode/a
    git apply <(git diff HEAD HEAD@{1} two) <(git diff HEAD HEAD@{1} "my app")`,
  );
  assert.equal(code, 0, stderr);
  assert.equal(await project.sh(`cat two "my app/one"`), "1\n2\n1\n2\n");
});

Deno.test("a work tree of the user's bare clone leaves its hooks and config alone", { ignore }, async () => {
  using project = new UserProject({ "../theirs/a": "" });
  await project.sh(`(cd ../theirs; ${COMMIT}); git clone -q --bare ../theirs r.git; touch r.git/hooks/pre-push
    git -C r.git config core.editor vi`);
  const { code, stderr } = await project.run(["shell", "--guard", "git -C r.git worktree add -q -b side ../side"]);
  assert.deepEqual([code, stderr], [0, ""]);
});

Deno.test("hooks are not run where git cannot tell which protected files the user has edited", { ignore }, async () => {
  using project = new UserProject({ ".pre-commit-config.yaml": "" });
  await project.sh(`${COMMIT}; printf XXXX | dd of=.git/index conv=notrunc 2>/dev/null`);
  assert.match((await project.run(["shell", "--guard", "pre-commit run"])).stderr, /not started.*git cannot use/);
  assert.equal((await project.run(["shell", "--guard", "true"])).code, 0);
});
