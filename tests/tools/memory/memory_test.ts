import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { pageExample } from "../../support/page_example.ts";
import { Project } from "../../support/project.ts";
import { connectTo, serveEmbeddings, testOnBothStores } from "../../support/retrieval.ts";
import { until } from "../../support/wait.ts";

const contents = ({ memories }: { memories: { content: string }[] }) => memories.map((it) => it.content);

testOnBothStores("memory", async (t, store) => {
  using project = new Project({ ".git/HEAD": "", "sub/file": "", "../other/.git/HEAD": "" });
  project.configure(store);
  await using server = await connectTo(project, "memory");
  const { ok, error } = server;
  const recall = async (query: string, more = {}) => contents(await ok("recall", { query, ...more }));
  const cli = (args: string[], cwd = ".") => project.json(["memory", ...args], { cwd: project.path(cwd) });

  await t.step("recalls by relevance, whatever the wording", async () => {
    const facts = [
      "tests run with pytest",
      "the server runs on port 80",
      "Café loadUserConfig 東京タワー",
      "we run nightly backups",
    ];
    for (const content of facts) await ok("store", { content });
    assert.equal((await recall("how to run tests"))[0], facts[0]);
    assert.equal((await recall("running backup"))[0], facts[3]);
    for (const query of ["cafe", "user config", "東京"]) assert.deepEqual(await recall(query), [facts[2]]);
    for (const query of ['"', "foo-bar* NEAR(x y) OR", "terms: ^x & !y | '; --", "\0"]) {
      assert.deepEqual(await recall(query), []);
    }
  });

  await t.step("tags, updates, lists and forgets", async () => {
    const { id } = await ok("store", { content: "deploy on fridays", tags: ["ops", "a%"] });
    await Promise.all(["x", "y", "z"].map((tag) => ok("update", { id, add_tags: [tag] })));
    const { tags } = await ok("update", { id, content: "deploy on mondays", remove_tags: ["ops"] });
    assert.deepEqual(tags.sort(), ["a%", "x", "y", "z"]);
    assert.deepEqual([await recall("friday"), await recall("monday", { tags: ["x", "y"] })], [[], [
      "deploy on mondays",
    ]]);
    assert.deepEqual(contents(await ok("list", { tags: ["a"] })), []);
    const page = await ok("list", { limit: 1 });
    assert.deepEqual([contents(page), page.total, page.next_offset], [["deploy on mondays"], 5, 1]);
    assert.match((await server.call("memory_list", { offset: 9 })).text, /past the end: there are 5/);
    assert.match(await error("forget", { ids: [id, "nope"] }), /not_found.*nope/);
    await ok("forget", { id });
    assert.deepEqual(await recall("deploy"), []);
    assert.match(await error("update", { id, content: "x" }), /not_found/);
    for (const content of [" ", "a\0b"]) assert.match(await error("store", { content }), /invalid_input/);
    assert.match(
      await error("recall", { query: "" }) + await error("list", { limit: 0 }),
      /invalid_input[^]*invalid_input/,
    );
  });

  await t.step("keeps the scopes apart", async () => {
    for (const scope of ["session", "project", "global"]) await ok("store", { content: `zebra ${scope}`, scope });
    assert.equal((await recall("zebra")).length, 3);
    assert.deepEqual(contents((await cli(["recall", "zebra"], "sub")).data).sort(), ["zebra global", "zebra project"]);
    assert.deepEqual(contents((await cli(["recall", "zebra"], "../other")).data), ["zebra global"]);
  });

  await t.step("export, then import, gives the same memories", async () => {
    await ok("store", { content: ' "quoted"\r\n😀 ', tags: ["é"] });
    const before = await ok("list");
    await ok("export", { path: "all.json" });
    await ok("forget", { ids: before.memories.map((it) => it.id) });
    project.write("all.json", `\ufeff// a backup\r\n${project.read("all.json").replaceAll("\n", "\r\n")}`);
    assert.equal((await ok("import", { path: "all.json" })).imported, before.total);
    assert.deepEqual(await ok("list"), before);
    const [first] = before.memories;
    const memories = [{ ...first, content: "newer", updated_at: "2999-01-01T00:00:00Z" }];
    assert.equal((await ok("import", { content: JSON.stringify({ version: 1, memories }) })).updated, 1);
    assert.deepEqual(await ok("import", { path: "all.json" }), { imported: 0, updated: 0, unchanged: before.total });
    assert.match(await error("import", { content: '{"version": 2}' }), /newer_format/);
    assert.match(
      await error("import", { content: '{"version": 1, "memories": [{"content": "a"}, {}]}' }),
      /memories.1.content/,
    );
    assert.match(await error("export", { path: "../out.json" }), /path_outside_workspace/);
    assert.equal((await ok("list")).total, before.total);
    assert.equal((await ok("import", { content: pageExample("memory.md", '"memories"') })).imported, 1);
  });

  await t.step("loses nothing acknowledged when writers race and are killed", async () => {
    const acknowledged: string[] = [];
    await Promise.all([1, 2, 3].map(async (writer) => {
      await using own = await connectTo(project, "memory");
      let count = 0;
      const writing = assert.rejects(async () => {
        for (;; count++) {
          acknowledged.push((await own.ok("store", { content: `${writer} ${count}`, tags: ["race"] })).id);
        }
      }, /closed|EPIPE|Not connected/i);
      await until("writes", () => count >= 15);
      Deno.kill(own.pid, "SIGKILL");
      await writing;
    }));
    const { data } = await cli(["export", "--tags", "race"]);
    assert.deepEqual(acknowledged.filter((id) => !data.memories.some((it) => it.id === id)), []);
  });

  await t.step("finds a word whatever particles are joined to it", async () => {
    const cases = [
      ["배포는 금요일에 하지 않는다", "배포", "배포를", "금요일", "언제 배포하나요"],
      ["책은 서랍에 있다", "책", "책을"],
      ["Redis를 캐시로 쓴다", "redis", "Redis는", "캐시"],
      ["قرأت الكتاب", "كتاب", "بالكتاب"],
      ["והשרת נפל", "שרת", "השרת"],
      ["На сервере нет места", "сервер"],
    ];
    for (const [content] of cases) await ok("store", { content });
    for (const [content, ...queries] of cases) {
      for (const query of queries) assert.deepEqual(await recall(query), [content], query);
    }
  });

  await t.step("uses embeddings once they are set up, and words when the model fails", async () => {
    await using model = serveEmbeddings();
    const { id } = await ok("store", { content: "the kitten sleeps" });
    assert.deepEqual(await recall("cat"), []);
    project.configure({ ...store, embeddings: model.config });
    assert.deepEqual(contents((await cli(["recall", "cat"])).data), ["the kitten sleeps"]);
    await ok("update", { id, content: "the truck sleeps" });
    assert.deepEqual(contents((await cli(["recall", "car"])).data), ["the truck sleeps"]);
    await ok("update", { id, add_tags: ["road"] });
    await ok("import", { content: JSON.stringify(await ok("export")) });
    model.inputs.length = 0;
    await cli(["recall", "car"]);
    assert.deepEqual(model.inputs, ["car"], "unchanged texts are not embedded again");
    model.before = () => new Response("no", { status: 401 });
    const { data } = await cli(["recall", "truck"]);
    assert.deepEqual([contents(data), data.mode], [["the truck sleeps"], "lexical"]);
    assert.match(data.note, /HTTP 401/);
  });

  if (!store.shared_store) return;
  await t.step("the config example of docs/memory.md shares a project by its name", async () => {
    using one = new Project();
    using two = new Project();
    const env = { TEAM_DB: store.shared_store! };
    for (const clone of [one, two]) clone.configure(JSON.parse(pageExample("memory.md", '"shared_store"')));
    await one.json(["memory", "store", "otter"], { env });
    assert.deepEqual(contents((await two.json(["memory", "recall", "otter"], { env })).data), ["otter"]);
    assert.deepEqual(await recall("otter"), []);
  });

  await t.step("teammates share a project through its git remote", async () => {
    using one = new Project();
    using two = new Project();
    for (
      const [clone, remote] of [[one, "git@example.com:team/app.git"], [
        two,
        "https://user:pw@example.com/team/app",
      ]] as const
    ) {
      clone.configure(store);
      await clone.run(["-c", `git init -q && git remote add origin ${remote}`], {}, "sh");
    }
    await one.json(["memory", "store", "walrus"]);
    assert.deepEqual(contents((await two.json(["memory", "recall", "walrus"])).data), ["walrus"]);
    assert.deepEqual(await recall("walrus"), []);
  });
});

Deno.test("the server answers while it waits for another writer, and an import that is stopped leaves nothing", async () => {
  const memories = Array.from({ length: 5000 }, (_, n) => ({ content: `fact ${n}` }));
  const plain = JSON.stringify({ version: 1, memories });
  using project = new Project({ "all.json": plain, "twice.json": plain.replace('"fact 7"', '"a","content":"b"') });
  await using server = await connectTo(project, "memory", { kind: "sdk1" });
  assert.match(await server.error("import", { path: "twice.json" }), /"content" is given twice/);
  await server.ok("store", { content: "first" });
  using other = new DatabaseSync(`${project.home}/memory/memory.db`);
  other.exec("BEGIN IMMEDIATE");
  const stop = new AbortController();
  const stopped = assert.rejects(server.call("memory_import", { path: "all.json" }, { signal: stop.signal }));
  const stored = server.ok("store", { content: "second" });
  for (let count = 0; count < 20; count++) await server.client.ping();
  stop.abort();
  await stopped;
  await server.client.ping();
  other.exec("ROLLBACK");
  await stored;
  assert.deepEqual(contents(await server.ok("list")), ["second", "first"]);
  assert.equal((await server.ok("import", { path: "all.json" })).imported, 5000);
});

Deno.test("a query with more words than are looked for says so", async () => {
  using project = new Project();
  const query = (words: number) => Array.from({ length: words }, (_, at) => `w${"x".repeat(at)}`).join(" ");
  const noteOf = async (words: number) => (await project.call("memory_recall", { query: query(words) })).data.note;
  assert.equal(await noteOf(64), undefined);
  assert.match(await noteOf(65), /first 64 of the query's 65 words/);
});
