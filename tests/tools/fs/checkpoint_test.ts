import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import fc from "fast-check";
import { connect } from "../../support/mcp.ts";
import { lacks } from "../../support/needs.ts";
import { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";
import { open } from "./session.ts";
import { journalOf, snapshot } from "./tree.ts";

const path = fc.constantFrom("a", "b", "d", "d/a", "d/e", "d/e/f", "n", "n/m", "'sp ace'", ".env", "x.log");
const command = fc.oneof(
  fc.tuple(fc.constantFrom("echo $RANDOM >", "echo more >>", ": >", "rm -rf", "mkdir -p", "sed -i.bak s/1/2/"), path),
  fc.tuple(
    fc.constantFrom("chmod 700", "chmod 755", "chmod u+rw,go-r", "ln -sfn a", "ln -sfn d", "ln -s nowhere"),
    path,
  ),
  fc.tuple(fc.constantFrom("mv", "cp -R"), path, path),
).map((words) => `${words.join(" ")} 2>/dev/null`);
const plain = fc.constantFrom("a", "d", "d/a", "d/e", "n", "n/m");
const toolCall = fc.oneof(
  fc.record({ tool: fc.constant("write"), path: plain, content: fc.string() }),
  fc.record({ tool: fc.constantFrom("move", "copy"), path: plain, destination: plain }),
  fc.record({ tool: fc.constant("remove"), path: plain }),
).map(({ tool, ...input }) => ({ tool, input }));
const step = fc.oneof(fc.array(command, { minLength: 1, maxLength: 5 }), toolCall);

for (const [how, args] of [["watching", []], ["by file times", ["--tools", "fs,shell"]]]) {
  Deno.test(`random commands are undone one by one, and as a stretch, to the very tree (${how})`, async () => {
    await using fs = await open({}, undefined, args as string[]);
    const { dir } = fs.project;
    const property = fc.asyncProperty(
      fc.array(step, { minLength: 1, maxLength: 6 }),
      fc.boolean(),
      async (steps, atOnce) => {
        for (const name of readdirSync(dir)) Deno.removeSync(`${dir}/${name}`, { recursive: true });
        const files = { a: "1", b: "", "d/a": "11", "d/e/f": "1", ".env": "K=1", ".gitignore": "*.log\n!*.log/" };
        for (const [name, content] of Object.entries(files)) fs.project.write(name, content);
        const past: { id: string; before: object }[] = [];
        for (const it of steps) {
          const before = snapshot(dir);
          const { data } = await (Array.isArray(it)
            ? fs.server.call("bash", { command: `${it.join("; ")}; true` })
            : fs.server.call(it.tool, it.input));
          if (data?.change_id) {
            past.push({ id: data.change_id, before });
          } else assert.deepEqual(snapshot(dir), before);
        }
        if (past.length === 0) return;
        const after = snapshot(dir);
        if (atOnce) {
          const { change_id } = await fs.ok("undo", { since: past[0].id });
          assert.deepEqual(snapshot(dir), past[0].before);
          await fs.ok("undo", { id: change_id });
          assert.deepEqual(snapshot(dir), after);
        } else {
          for (const { id, before } of past.reverse()) {
            await fs.ok("undo", { id });
            assert.deepEqual(snapshot(dir), before);
          }
        }
      },
    );
    const [seed, numRuns] = [Number(Deno.env.get("PROPERTY_SEED") ?? 20), Number(Deno.env.get("PROPERTY_RUNS") ?? 15)];
    await fc.assert(property, { seed: seed + args.length, numRuns });
  });
}

Deno.test("a stretch is undone across the move and the copy of a folder that was edited later", async () => {
  await using fs = await open({ "a/f": "0", "a/g": "0" });
  const before = snapshot(fs.project.dir);
  await fs.ok("move", { path: "a", destination: "b" });
  await fs.ok("copy", { path: "b", destination: "c" });
  await fs.ok("bash", { command: "echo 1 | tee b/f c/f c/new; rm b/g; echo out > .gitignore; mkdir out" });
  fs.project.write("c/theirs", "");
  await fs.refuses("stale_file", "undo", { since: "1" });
  Deno.removeSync(fs.project.path("c/theirs"));
  await fs.ok("undo", { since: "1" });
  assert.deepEqual(snapshot(fs.project.dir), { ...before, out: "40755 " });
});

Deno.test("a bad command after a good edit: the reply gives its id, and a bare undo names it", async () => {
  await using fs = await open({ good: "1", f: "keep" });
  await fs.ok("edit", { path: "good", old_string: "1", new_string: "2" });
  assert.doesNotMatch((await fs.ok("bash", { command: "touch f" })).reply, /undo/);
  const failed = await fs.server.call("bash", { command: "echo ruined > f; echo > new; exit 3" });
  assert.ok(failed.isError);
  assert.match(failed.text, /changed 1 \(f\), created 1 \(new\)\. undo 2 /);
  assert.match((await fs.ok("undo")).reply, /Undid change 1[^]*change 2 \(echo ruined/);
  assert.match(await fs.refuses("nothing_to_undo", "undo"), /change 2/);
  fs.project.write("new", "the user's");
  await fs.refuses("stale_file", "undo", { id: "2" });
  fs.project.write("new", "\n");
  await fs.ok("undo", { id: "2" });
  assert.deepEqual(snapshot(fs.project.dir), { good: "100644 1", f: "100644 keep" });
  await fs.refuses("nothing_to_undo", "undo", { since: "1" });
});

Deno.test("what a person changes between commands is theirs, also for a new server", async () => {
  await using fs = await open({ mine: "0", f: "0" });
  await fs.ok("bash", { command: "echo 1 > f" });
  fs.project.write("mine", "1");
  await fs.ok("bash", { command: "echo 2 > f" });
  fs.project.write("mine", "2");
  await using next = await connect(fs.project);
  assert.match((await next.call("bash", { command: "echo 3 > f" })).text, /changed 1 \(f\)\. undo 3/);
  await fs.ok("undo", { since: "1" });
  assert.deepEqual([fs.project.read("mine"), fs.project.read("f")], ["2", "0"]);
});

Deno.test("ignored and denied files come back unseen, and what is not covered is never removed", async () => {
  const big = new Uint8Array(17 * 1024 * 1024);
  const files = {
    ".gitignore": "data/\n*.local\n",
    ".env": "KEY=madeup",
    "a.local": "madeup",
    "data/only": "1",
    "data/2": "2",
    big,
  };
  await using fs = await open(files);
  await fs.ok("bash", { command: "sleep 0.05; touch big" });
  const ran = await fs.ok("bash", { command: "rm .env a.local .gitignore; mv data/only .; echo >> big; mkdir data/x" });
  assert.match(ran.reply, /removed 3 \(\.gitignore, …\).*Could not save 2 \(big, only\)/);
  const replies = [ran, await fs.ok("undo", { id: ran.change_id, preview: true }), await fs.ok("undo", { list: true })];
  replies.push(await fs.ok("undo", { id: ran.change_id }));
  assert.doesNotMatch(JSON.stringify(replies).replaceAll("rm .env a.local", ""), /madeup|\.env|a\.local/);
  assert.deepEqual([".env", "a.local", "only", "data/2"].map((it) => fs.project.read(it)), [
    "KEY=madeup",
    "madeup",
    "1",
    "2",
  ]);
});

Deno.test({
  name: "a git checkout is undone without a touch to the repository",
  ignore: lacks("checkpoints in a repository", "git"),
  async fn() {
    await using fs = await open({ f: "committed" });
    await fs.project.run(["-c", "git init -q && git add f && echo unsaved > f"], {}, "sh");
    const { change_id } = await fs.ok("bash", { command: "git checkout f" });
    const repository = snapshot(fs.project.path(".git"));
    await fs.ok("undo", { id: change_id });
    assert.deepEqual([fs.project.read("f"), snapshot(fs.project.path(".git"))], ["unsaved\n", repository]);
  },
});

Deno.test("a cancelled command, and a graph with a file tool in it, are each one entry", async () => {
  await using fs = await open({ f: "0" });
  const stop = new AbortController();
  const running = fs.server.call("bash", { command: "echo 1 > f; sleep 30 > g" }, { signal: stop.signal });
  await until("the command", () => existsSync(fs.project.path("g")));
  stop.abort();
  await assert.rejects(running);
  await until("its entry", async () => (await fs.ok("undo", { list: true })).changes.length === 1);
  const middle = snapshot(fs.project.dir);
  const commands = ["echo 2 > f", { tool: "write", input: { path: "f", content: "3" } }, {
    tool: "bash",
    input: { command: "echo 4 >> f" },
  }];
  await fs.ok("undo", { id: (await fs.ok("dag", { commands })).change_id });
  assert.deepEqual(snapshot(fs.project.dir), middle);
  await fs.refuses("nothing_to_undo", "undo");
  await fs.ok("dag", { commands });
  await fs.ok("undo", { since: "1" });
  assert.deepEqual(snapshot(fs.project.dir), { f: "100644 0" });
});

for (const detach of [false, true]) {
  Deno.test(`a job is recorded when it ends, without other calls' changes (detach: ${detach})`, async () => {
    await using fs = await open({ early: "0", late: "0", edited: "0" });
    const before = snapshot(fs.project.dir);
    const command = "echo 1 > early; echo up; read line; echo job >> late; echo > made";
    const { id } = await fs.ok("bash", { command, ready: "up", detach });
    for (const path of ["early", "late", "edited"]) await fs.ok("write", { path, content: "tool" });
    await fs.ok("bash", { command: "echo > other" });
    await fs.ok("ps", { id, input: "go\n" });
    const ended = await fs.ok("ps", { id, wait: 20 });
    assert.match(ended.reply, /changed 2 \(early, late\), created 1 \(made\)\. undo 5/);
    assert.equal(ended.change_id, "5");
    await fs.ok("undo", { since: "1" });
    assert.deepEqual(snapshot(fs.project.dir), before);
  });
}

Deno.test("a person gets checkpoints by a flag, and the config turns a model's off", async () => {
  await using fs = await open({ f: "0" }, { checkpoints: false });
  assert.equal((await fs.ok("bash", { command: "echo 1 > f" })).change_id, undefined);
  fs.project.configure({});
  assert.equal((await fs.project.run(["shell", "echo 2 > f"])).stderr, "");
  const { stdout, stderr } = await fs.project.run(["shell", "--checkpoint", "echo 3 | tee f"]);
  assert.deepEqual([stdout, stderr], ["3\n", "Files changed 1 (f). undo 1 takes that back.\n"]);
  await fs.project.run(["fs", "undo", "1"]);
  assert.equal(fs.project.read("f"), "2\n");
});

Deno.test("a damaged store is made again, and a kill at any moment loses no earlier entry", async () => {
  const names = Array.from({ length: 400 }, (_, index) => `d/${index}`);
  using project = new Project({ f: "0", ...Object.fromEntries(names.map((name) => [name, name])) });
  const shell = (command: string) => project.run(["shell", "--checkpoint", command]);
  await shell("echo 1 > f");
  project.write(`${journalOf(project)}/checkpoints.db`, "not a database".repeat(100));
  assert.match((await shell("echo 2 > f")).stderr, /undo 2/);
  const child = project.spawn(["shell", "--checkpoint", "rm -r d"]);
  let ended = false;
  const output = child.output().finally(() => ended = true);
  while (!ended && !existsSync(`${journalOf(project)}/3/9`)) await new Promise((resolve) => setTimeout(resolve));
  await Promise.allSettled([Promise.try(() => child.kill("SIGKILL")), output, child.stdin.close()]);
  assert.equal((await project.run(["fs", "undo", "--since", "1"])).code, 0);
  assert.equal(project.read("f"), "0");
});

Deno.test("a tree past the limit turns checkpoints off with one note", async () => {
  await using fs = await open();
  for (let index = 0; index < 34; index++) {
    using file = Deno.createSync(fs.project.path(`sparse${index}`));
    file.truncateSync(16 * 1024 * 1024);
  }
  const note = async () => (await fs.ok("bash", { command: "echo >> f" })).changes;
  await until("the note", async () => /cannot be undone, since the workspace holds over/.test(await note()));
  assert.equal(await note(), undefined);
});

Deno.test("undo, its preview and its list wait for an entry that another process is recording", async () => {
  await using fs = await open({ a: "1" });
  const { change_id: id } = (await fs.server.call("bash", { command: "echo 2 >a" })).data;
  const journal = journalOf(fs.project);
  for (const input of [{ list: true }, { id, preview: true }, { id }]) {
    const lock = Deno.openSync(`${journal}/lock`);
    await lock.lock(true);
    Deno.symlinkSync(id, `${journal}/pending`);
    const reply = fs.server.call("undo", input);
    await fs.server.call("read", { path: "a" });
    await new Promise((resolve) => setTimeout(resolve, 100));
    Deno.removeSync(`${journal}/pending`);
    lock.close();
    assert.match((await reply).text, /echo 2|^-2$|Undid change/m);
  }
  assert.equal(fs.project.read("a"), "1");
});
