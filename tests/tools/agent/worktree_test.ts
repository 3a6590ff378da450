import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { serveModels } from "../../support/models.ts";
import { lacksPostgres, startPostgres } from "../../support/postgres.ts";
import { Project } from "../../support/project.ts";
import { lacksBackend, NO_TEMPORARY } from "../../support/sandbox.ts";
import { until } from "../../support/wait.ts";
import { PostgresAgentBackend } from "../../../tools/agent/mod.ts";
import { call, confinedTest, obey, runtimeFor, script, UNCONFINABLE } from "./harness.ts";

const AS_ADA = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com", "-c", "commit.gpgsign=false"];
const write = (path: string, content: string) => call("write", { path, content });
const bash = (command: string) => call("bash", { command });

async function git(project: Project, ...args: string[]) {
  const { code, stdout, stderr } = await project.run([...AS_ADA, ...args], {}, "git");
  assert.equal(code, 0, stderr);
  return stdout;
}

async function repository(files: Record<string, string> = { "a.txt": "old\n" }) {
  const project = new Project(files);
  for (const args of [["init", "-b", "main"], ["add", "."], ["commit", "-m", "First"]]) await git(project, ...args);
  return project;
}

confinedTest("three agents in a graph try a task side by side, and the checkout stays as it was", async () => {
  const everyone = Promise.withResolvers<void>();
  await using models = serveModels(async (request) => {
    if (models.requests.length === 3) everyone.resolve();
    await everyone.promise;
    return obey(request);
  });
  using project = await repository();
  project.configure({ llm: models.llm, sandbox_policy: NO_TEMPORARY });
  project.write("a.txt", "the user's own edit\n");
  const before = await git(project, "status", "--porcelain", "--branch");
  const scripts = [
    script(call("edit", { path: "a.txt", old_string: "old", new_string: "new" }), { text: "Edited." }),
    script(bash(`git mv a.txt b.txt && git ${AS_ADA.join(" ")} commit -qm Move && printf '\\0\\377' > c.bin`), {
      text: "Moved.",
    }),
    script(write(project.path("a.txt"), "x"), bash(`echo x > ${project.path("a.txt")}`), { text: "$0|$1" }),
  ];
  const commands = scripts.map((prompt, id) => ({
    id: `try${id}`,
    after: [],
    tool: "agent_run",
    input: { prompt, worktree: true },
  }));
  const { ok, error } = await project.call("dag", { commands });
  assert(ok, error?.message);

  await using runtime = runtimeFor(project, {});
  const { agents } = (await runtime.invoke("agent_list", {})).data;
  const [edited, moved, idle] = await Promise.all(scripts.map(async (prompt) => {
    const { agent_id } = agents.find((it) => prompt.startsWith(it.description));
    return (await runtime.invoke("agent_get", { agent_id })).data;
  }));
  assert.match(edited.diff, /^-old\n\+new\n$/m);
  assert.match(edited.warnings[0], /uncommitted changes/);
  assert.equal(await git(project, "show", `${edited.branch}:a.txt`), "new\n");
  assert.match(await git(project, "log", "--format=%b", "-1", edited.branch), /^Edited\.\n\nAgent: agent:/);
  assert.match(await git(project, "log", "--format=%s", moved.branch), /^.*\nMove\nFirst\n$/);
  assert.match(idle.result, /path_outside_workspace[^]*\|.*command_failed/);
  assert.deepEqual([idle.branch, idle.worktree, idle.diff], [undefined, undefined, ""]);
  assert.equal((await git(project, "worktree", "list")).trimEnd().split("\n").length, 3);
  assert.equal((await git(project, "branch")).trimEnd().split("\n").length, 3);
  assert.deepEqual([await git(project, "status", "--porcelain", "--branch"), project.read("a.txt")], [
    before,
    "the user's own edit\n",
  ]);

  await git(project, "checkout", "a.txt");
  project.write("../moved.diff", moved.diff);
  await git(project, "apply", "--index", "../moved.diff");
  assert.equal(await git(project, "diff", moved.branch), "");
});

confinedTest("the work of an agent that was killed or failed is kept, and one that resumes it adds to it", async () => {
  const turns = [
    write("one.txt", "1"),
    { hold: new Promise(() => {}) },
    write("two.txt", "2"),
    { refusal: "key" },
    write("three.txt", "3"),
    { text: "ok" },
  ];
  await using models = serveModels(() => turns.shift());
  using project = await repository({ "app/a.txt": "old\n" });
  project.configure({ llm: models.llm });
  const child = project.spawn(["agent", "run", "Go", "--worktree"], { cwd: project.path("app") });
  await child.stdin.close();
  await until("the second step", () => models.requests.length === 2);
  child.kill("SIGKILL");
  await child.output();

  await using runtime = runtimeFor({ ...project, dir: project.path("app") }, { llm: models.llm });
  const [killed] = (await runtime.invoke("agent_list", {})).data.agents;
  const failed = (await runtime.invoke("agent_resume", { agent_id: killed.agent_id })).data;
  assert.deepEqual([failed.status, failed.branch], ["failed", killed.branch]);
  assert.match(await git(project, "log", "-1", failed.branch), /unfinished/);
  await git(project, "worktree", "remove", failed.worktree);
  const { branch } = (await runtime.invoke("agent_resume", { agent_id: failed.agent_id })).data;
  assert.equal(await git(project, "diff", "--name-only", "main", branch), "app/one.txt\napp/three.txt\napp/two.txt\n");
});

confinedTest("committing an agent's work runs nothing outside the sandbox, and moves no other branch", async () => {
  await using models = serveModels(obey);
  using project = await repository();
  await git(project, "branch", "release");
  await using runtime = runtimeFor(project, { llm: models.llm, sandbox_policy: NO_TEMPORARY });
  const marker = project.path("../ran");
  const command =
    `git switch -q release && git config filter.mark.clean 'touch ${marker}; cat' && echo '* filter=mark' > .gitattributes && touch $(git rev-parse --git-path index.lock)`;
  const { data, error } = await runtime.invoke("agent_run", {
    prompt: script(bash(command), { text: "ok" }),
    worktree: true,
  });
  assert.match(data.diff, /filter=mark/, error?.message);
  assert.deepEqual([existsSync(marker), await git(project, "diff", "main", "release")], [false, ""]);
});

confinedTest("a worktree shares its checkout's package cache", async () => {
  await using models = serveModels(obey);
  using project = await repository();
  await using runtime = runtimeFor(project, { llm: models.llm, sandbox_policy: NO_TEMPORARY });
  const prompt = script(bash("echo $GOCACHE"), { text: "$0" });
  const [inCheckout, inWorktree] = await Promise.all(
    [false, true].map(async (worktree) => (await runtime.invoke("agent_run", { prompt, worktree })).text),
  );
  assert.match(inCheckout, /package-cache/);
  assert.equal(inWorktree, inCheckout);
});

confinedTest("changes inside a submodule are reported, and are not removed with the worktree", async () => {
  await using models = serveModels(obey);
  using library = await repository();
  using project = await repository();
  await git(project, "-c", "protocol.file.allow=always", "submodule", "add", library.dir, "lib");
  await git(project, "commit", "-m", "Add lib");
  await using runtime = runtimeFor(project, { llm: models.llm });
  const run = async (more: string) => {
    const prompt = script(bash(`git -c protocol.file.allow=always submodule update --init && ${more}`), { text: "$0" });
    return (await runtime.invoke("agent_run", { prompt, worktree: true })).data;
  };
  const { warnings, worktree } = await run("echo new > lib/a.txt");
  assert.match(warnings[0], /^lib is a repository of its own/);
  assert.equal(project.read(`${worktree}/lib/a.txt`), "new\n");
  const idle = await run("true");
  assert.deepEqual([idle.status, idle.warnings, idle.worktree], ["completed", undefined, undefined]);
});

Deno.test("under the guard, an agent sees its whole worktree and none of the checkout's secrets", {
  ignore: await lacksBackend("the guard in a worktree", "bubblewrap"),
}, async () => {
  await using models = serveModels(obey);
  using project = await repository({ "top.txt": "from the top", "app/a.txt": "" });
  project.write("app/.env", "made-up secret");
  await using runtime = runtimeFor({ ...project, dir: project.path("app") }, { llm: models.llm, guard: true });
  const prompt = script(bash(`cat ../top.txt ${project.path("app/.env")}; echo x > a.txt`), { text: "$0" });
  const { result, branch } = (await runtime.invoke("agent_run", { prompt, worktree: true })).data;
  assert.match(result, /from the top/);
  assert.doesNotMatch(result, /made-up/);
  assert.equal(await git(project, "diff", "--name-only", "main", branch), "app/a.txt\n");
});

Deno.test("a worktree can be had while a guarded command runs in the checkout", {
  ignore: await lacksBackend("the guard beside a worktree", "bubblewrap"),
}, async () => {
  await using models = serveModels(obey);
  using project = await repository();
  await using runtime = runtimeFor(project, { llm: models.llm, guard: true });
  await runtime.invoke("bash", { command: "sleep 60", background: true });
  assert.ok(existsSync(project.path(".git/commondir")));
  const prompt = script(write("a.txt", "new\n"), { text: "ok" });
  const { data, error } = await runtime.invoke("agent_run", { prompt, worktree: true });
  assert.match(data?.diff ?? error.message, /^\+new$/m);
});

confinedTest("the diff keeps the bytes of text that is not UTF-8", async () => {
  await using models = serveModels(obey);
  using project = await repository({ ".gitattributes": "*.java diff=java\n" });
  await using runtime = runtimeFor(project, { llm: models.llm });
  const prompt = script(bash("printf 'caf\\351\\n' | tee a.txt > A.java"), { text: "ok" });
  const { diff, branch } = (await runtime.invoke("agent_run", { prompt, worktree: true })).data;
  project.write("../work.diff", diff);
  await git(project, "apply", "--index", "../work.diff");
  assert.equal(await git(project, "diff", branch), "");
});

confinedTest("a worktree that cannot be had is refused before the model is asked", async () => {
  await using models = serveModels(obey);
  using project = new Project();
  await using runtime = runtimeFor(project, { llm: models.llm });
  const refusal = async (input = {}) =>
    (await runtime.invoke("agent_run", { prompt: "Go", worktree: true, ...input })).error.message;
  assert.match(await refusal(), /needs a git repository/);
  await git(project, "init");
  assert.match(await refusal(), /has none yet/);
  assert.match(await refusal({ read_only: true }), /read-only/);
  assert.equal(models.requests.length, 0);
});

Deno.test("on shared workers an agent's worktree, schema and transcript go on in another clone", {
  ignore: UNCONFINABLE || lacksPostgres("worktrees on shared workers"),
}, async () => {
  const turns = [write("one.txt", "1"), { text: "1" }, write("two.txt", "2"), { text: "two" }, { text: "2" }];
  await using models = serveModels(() => turns.shift());
  await using postgres = await startPostgres();
  using first = await repository({ "AGENTS.md": "Always whistle." });
  using second = new Project();
  using submitter = new Project();
  await git(second, "clone", first.dir, ".");
  await using queue = runtimeFor(submitter, { agent: { queue_url: postgres.url } });
  const onWorker = async (machine: Project, tool: string, input: object) => {
    await using runtime = runtimeFor(machine, { llm: models.llm });
    await new PostgresAgentBackend(runtime, { url: postgres.url }).work();
    return (await queue.invoke(tool, input)).data;
  };
  const { agent_id } = await onWorker(first, "agent_run", {
    prompt: "Go",
    worktree: true,
    schema: { type: "integer" },
  });
  const { value, branch, diff } = await onWorker(second, "agent_resume", { agent_id });
  assert.equal(value, 2);
  assert.match(diff, /one\.txt[^]*two\.txt/);
  assert.equal(await git(second, "diff", "--name-only", "main", branch), "one.txt\ntwo.txt\n");
  assert.match(models.requests.at(-1)!.body.messages[0].content, /Always whistle/);
});
