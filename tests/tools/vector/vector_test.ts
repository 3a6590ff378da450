import assert from "node:assert/strict";
import { Project } from "../../support/project.ts";
import { connectTo, serveEmbeddings, testOnBothStores } from "../../support/retrieval.ts";

const CODE =
  `import os\n\n\ndef parseConfig(path):\n    return open(path).read()\n\n\ndef feed():\n    return "kitten"\n`;

testOnBothStores("vector", async (t, store) => {
  using project = new Project({
    "src/app.py": CODE,
    "src2/guide.md": "# Guide\r\n\r\nIntro.\r\n\r\n## Driving\r\n\r\nThe truck needs fuel.\r\n",
    "old.txt": "walrus",
    "image.bin": new Uint8Array([0, 1, 2, 0, 255, 0, 0, 0]),
    ".gitignore": "built/\n",
    "built/out.txt": "hunter",
    ".env": "KEY=hunter",
  });
  project.configure(store);
  await using server = await connectTo(project, "vector");
  await using model = serveEmbeddings();
  const { ok, error } = server;
  const places = ({ results }) =>
    results.map((it) => `${it.path ?? it.id}:${it.start_line}-${it.end_line} ${it.title}`.trim());
  const search = async (query: string, more = {}) => places(await ok("search", { collection: "code", query, ...more }));
  const cli = (...args: string[]) => project.json(["vector", ...args]);

  await t.step("indexes on symbols and headings, without what is ignored or denied", async () => {
    const { indexed, skipped } = await ok("index", { collection: "code", path: "." });
    assert.deepEqual([indexed, skipped], [4, [{ path: "image.bin", reason: "binary_file" }]]);
    assert.deepEqual(await search("parse config"), ["src/app.py:4-5 parseConfig"]);
    assert.deepEqual(await search("fuel"), ["src2/guide.md:5-7 Guide > Driving"]);
    assert.deepEqual(await search("fuel kitten", { path: "src" }), ["src/app.py:8-9 feed"]);
    for (const query of ["hunter", '"', "x-y* NEAR(", "terms:z & !'", "???"]) assert.deepEqual(await search(query), []);
    assert.match(
      (await server.call("vector_search", { collection: "code", query: "fuel" })).text,
      /Lexical search only/,
    );
    assert.match(await error("search", { collection: "code", query: "fuel", mode: "semantic" }), /unavailable/);
    assert.match(await error("search", { collection: "cod", query: "fuel" }), /not_found.*code/);
    assert.match(await error("index", { collection: "none", path: "missing" }), /path_not_found/);
    assert.match(await error("index", { collection: "none", path: ".." }), /path_outside_workspace/);
  });

  await t.step("handles only what changed or was deleted", async () => {
    project.write("src/app.py", `# new\n${CODE}`);
    Deno.removeSync(project.path("old.txt"));
    assert.equal((await ok("index", { collection: "code", path: ".", glob: ["*.md"] })).removed, 1);
    const { indexed, unchanged, removed } = await ok("index", { collection: "code", path: "." });
    assert.deepEqual([indexed, unchanged, removed], [1, 2, 0]);
    assert.deepEqual(await search("kitten walrus"), ["src/app.py:9-10 feed"]);
  });

  await t.step("filters and deletes documents", async () => {
    const documents = [
      { id: "a", content: "bread one", metadata: { year: 2025, tags: ["x", "y"] } },
      { id: "b", content: "bread \0 two", metadata: { year: 2026, "we'ird.key": true } },
    ];
    await ok("index", { collection: "notes", documents, metadata: { team: "web" } });
    const found = async (filter: object) =>
      (await search("bread", { collection: "notes", filter })).map((it) => it[0]).sort().join("");
    const filters = [{ team: "web" }, { year: 2026 }, { tags: "y", year: [2025, 2026] }, { "we'ird.key": true }, {
      year: 202,
    }, { year: [] }];
    assert.deepEqual(await Promise.all(filters.map(found)), ["ab", "b", "a", "b", "", ""]);
    assert.match(await error("delete", { collection: "notes", ids: ["a", "c"] }), /not_found/);
    await ok("delete", { collection: "notes", ids: ["a"] });
    assert.equal(await found({}), "b");
    await ok("delete", { collection: "notes" });
    assert.deepEqual((await ok("collections")).collections.map((it) => [it.name, it.sources]), [["code", 3]]);
    assert.match(await error("collections", { name: "x" }), /invalid_input/);
  });

  await t.step("deletes by the same path that indexed", async () => {
    const run = (...args: string[]) => project.json(["vector", ...args], { env: { HOME: project.dir } });
    assert.equal((await run("index", "home", "~/src")).data.indexed, 1);
    assert.equal((await run("delete", "home", "--path", "~/src")).data.removed, 1);
  });

  await t.step("embeds once a model is set up, and then only changed chunks", async () => {
    project.configure({ ...store, embeddings: model.config });
    const refusals = [new Response("slow down", { status: 429, headers: { "retry-after": "0" } })];
    model.before = () => refusals.pop();
    assert.equal((await cli("index", "code", ".")).data.embedded, 6);
    const { data } = await cli("search", "code", "cat", "--limit", "1");
    assert.deepEqual([places(data), data.mode, data.results[0].similarity], [["src/app.py:9-10 feed"], "hybrid", 1]);
    project.write("src/app.py", `# new\n${CODE.replace("kitten", "toast")}`);
    model.inputs.length = 0;
    await cli("index", "code", ".");
    assert.deepEqual(model.inputs, ['feed def feed():\n    return "toast"']);
  });

  await t.step("carries on after being killed", async () => {
    for (let n = 0; n < 100; n++) project.write(`many/${n}.txt`, `note ${n}`);
    model.inputs.length = 0;
    const child = project.spawn(["vector", "index", "many", "many"]);
    model.before = () => model.inputs.length ? (child.kill("SIGKILL"), new Response(null, { status: 500 })) : undefined;
    await child.stdin.close();
    assert.equal((await child.output()).signal, "SIGKILL");
    model.before = () => undefined;
    assert.match((await cli("search", "many", "note")).data.note, /36 chunks are not embedded/);
    const { data } = await cli("index", "many", "many");
    assert.deepEqual([data.unchanged, data.embedded], [100, 36]);
  });

  await t.step("refuses another model, and hides a file that has since been denied", async () => {
    project.configure({ ...store, embeddings: { ...model.config, model: "other" }, deny_patterns: ["*.md"] });
    for (const args of [["index", "code", "."], ["search", "code", "cat"]]) {
      assert.equal((await cli(...args)).error.code, "model_mismatch");
    }
    assert.deepEqual(places((await cli("search", "code", "fuel toast", "--mode", "lexical")).data), [
      "src/app.py:9-10 feed",
    ]);
    assert.equal((await cli("delete", "code", "--path", "src2")).data.removed, 1);
  });
});
