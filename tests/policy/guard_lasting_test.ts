// The guard around processes that last: jobs, and what a command leaves behind.
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { connect } from "../support/mcp.ts";
import { lacksBackend } from "../support/sandbox.ts";
import { UserProject, USERS } from "../support/user.ts";
import { until } from "../support/wait.ts";

const ignore = await lacksBackend("the guard around lasting processes", "bubblewrap");
const COMMIT = "git init -q; git add -A; git commit -qm first";
const waitFor = (name: string) => `until test -e ${name}; do sleep 0.02; done`;

for (const uid of USERS) {
  Deno.test(`uid ${uid}: what the user replaces is covered again for a running command`, { ignore }, async () => {
    const files = { ".env": "A=1", ".secrets/key": "1", ".vscode/a": "1", "~/.netrc": "1", ".gitignore": "*" };
    using project = new UserProject(files, uid);
    await project.sh("git init -q");
    // Each is tried until it fails, since the guard needs a moment.
    const attempts = ["cat .env", "cat .secrets/key", "cat ~/.netrc", "touch .vscode/a", "touch .git/config"];
    const round = (name: string) =>
      `touch up.${name}; ${waitFor(name)}; ` +
      attempts.map((it) => `while ${it} >/dev/null 2>&1; do sleep 0.02; done; `).join("");
    // The second round comes once the guard waits for events.
    const script = `${round("first")} sleep 1.3; ${round("second")} echo x > plain && git config a.b`;
    const hanzo = project.spawn(["sandbox", "--guard", "--", "timeout", "20", "sh", "-c", script]);
    for (const name of ["first", "second"]) {
      await until("the command", () => existsSync(project.path(`up.${name}`)));
      await project.sh(`git config a.b ${name}; sed -i s/1/1/ .env ~/.netrc
        for it in .secrets .vscode; do cp -r $it copy; rm -r $it; mv copy $it; done; touch ${name}`);
    }
    await hanzo.stdin.close();
    const { code, stdout, stderr } = await hanzo.output();
    assert.deepEqual([code, new TextDecoder().decode(stdout)], [0, "second\n"], new TextDecoder().decode(stderr));
  });

  Deno.test(`uid ${uid}: a guarded daemon ends with hanzo, and what it made is set aside`, { ignore }, async () => {
    using project = new UserProject({ "app/main.js": "" }, uid);
    const daemon = "trap 'mkdir app/.vscode; exit' TERM; echo $$ > pid; while :; do sleep 0.05; done";
    project.write("daemon", daemon);
    const start = `setsid sh daemon >/dev/null 2>&1 & ${waitFor("pid")}`;
    const { code, stderr } = await project.run(["shell", "--guard", start]);
    assert.equal(code, 0);
    assert.match(stderr, /set aside app\/\.vscode,[^]*guard has ended .*\bsh\b.*background job/);
    assert.equal(await project.sh("cat /proc/$(cat pid)/mountinfo 2>/dev/null || true"), "");
    assert.deepEqual(readdirSync(project.dir).sort(), ["app", "daemon", "pid"]);
  });
}

Deno.test("what a process creates after its command has ended is set aside by the next", { ignore }, async () => {
  using project = new UserProject({ "app/main.js": "" }, Deno.uid()!);
  await using server = await connect(project, { args: ["--guard"] });
  await server.call("shell", { command: `(${waitFor("go")}; touch app/.envrc; sleep 60) >/dev/null 2>&1 &` });
  project.write("go", "");
  await until("the file", () => existsSync(project.path("app/.envrc")));
  assert.match((await server.call("shell", { command: "true" })).text, /set aside app\/\.envrc,/);
  assert.ok(!existsSync(project.path("app/.envrc")));
});

Deno.test("the placeholders go when the last process that a command left has ended", { ignore }, async () => {
  using project = new UserProject({}, Deno.uid()!);
  await using server = await connect(project, { args: ["--guard"] });
  await server.call("shell", { command: `(${waitFor("go")}) >/dev/null 2>&1 &` });
  assert.ok(existsSync(project.path(".vscode")));
  project.write("go", "");
  await until("the clean-up", () => readdirSync(project.dir).length === 1);
});

Deno.test("a name that the user has freed is reported when it comes back", { ignore }, async () => {
  using project = new UserProject({ "main.js": "" }, Deno.uid()!);
  await project.sh(COMMIT);
  await using server = await connect(project, { args: ["--guard", "--structured"] });
  const command = "echo up; read line; sleep 0.3; echo x > .envrc";
  const { data: { id } } = await server.call("shell", { command, ready: "up" });
  await project.sh("git clean -fdq");
  await server.call("ps", { id, input: "go" });
  assert.match((await server.call("ps", { wait: id })).data.output, /can later run outside the sandbox: \.envrc\./);
});

Deno.test("a burst of replacements does not end a command", { ignore }, async () => {
  using project = new UserProject({}, Deno.uid()!);
  await project.sh("git init -q");
  const hanzo = project.run(["shell", "--guard", `sleep 1.2; touch up; ${waitFor("done")}`]);
  await project.sh(`${waitFor("up")}; for it in $(seq 200); do git config a.b $it; done; touch done`);
  assert.equal((await hanzo).code, 0);
});

Deno.test(
  "a job that began with git neither blinds the user's git nor shelters another command",
  { ignore },
  async () => {
    using project = new UserProject({ ".env.test": "A=1", ".vscode/a": "1" }, Deno.uid()!);
    await project.sh(COMMIT);
    await using server = await connect(project, { args: ["--guard"] });
    await server.call("shell", { command: "cd . && git checkout -qb side && echo up; sleep 60", ready: "up" });
    await until("the marks to go", async () => !/^S/m.test(await project.sh("git ls-files -t")));
    const changed = await project.sh(
      "echo 2 | tee .env.test > .vscode/a; git commit -qam mine; git show --format= --name-only",
    );
    assert.equal(changed, ".env.test\n.vscode/a\n");
    const { text } = await server.call("shell", { command: "git init -q new; touch new/.git/hooks/pre-commit" });
    assert.match(text, /set aside new\/\.git\/hooks\/pre-commit,/);
  },
);

Deno.test("a program that watches a hidden file hears nothing of writes to /dev/null", { ignore }, async () => {
  using project = new UserProject({ ".env": "A=1" });
  assert.deepEqual(Object.values(await project.attempt(["--guard"], ["test .env -ef /dev/null", "cat .env"])), [
    false,
    false,
  ]);
});

Deno.test("a command is held while its replaced secret is covered again, and then goes on", { ignore }, async () => {
  using project = new UserProject({ ".env": "A=1" }, Deno.uid()!);
  const hanzo = project.run(["shell", "--guard", `trap 'touch continued' CONT; ${waitFor("continued")}; echo done`]);
  await until(
    "a pause",
    async () => (await project.sh("sed -i s/1/1/ .env; sleep 0.1"), existsSync(project.path("continued"))),
  );
  assert.equal((await hanzo).stdout, "done\n");
});

Deno.test(
  "a job says at once what its checkout left behind, and a new secret is hidden from it",
  { ignore },
  async () => {
    using project = new UserProject({ ".vscode/a": "1" }, Deno.uid()!);
    await project.sh(`${COMMIT}; git switch -qc team; echo 2 > .vscode/a; git commit -qam team; git switch -q main`);
    project.configure({ sandbox_policy: { allow_read: [".env.open"] } });
    await using server = await connect(project, { args: ["--guard", "--structured"] });
    const command = `git merge -q team && echo A=own > .env && sleep 5.2 && touch up && ${waitFor(".env.local")}
    while cat .env.local >/dev/null 2>&1; do sleep 0.02; done; cat .env .env.open`;
    const { data: { id } } = await server.call("shell", { command, ready: "kept git from updating .vscode/a" });
    assert.match((await server.call("shell", { command: "git status -s" })).text, /pass over \.vscode\/a/);
    await until("the job", () => existsSync(project.path("up")));
    await project.sh("echo B=open > .env.open; echo C=secret > .env.local");
    assert.match((await server.call("ps", { wait: id })).data.output, /A=own\nB=open\n/);
  },
);
