import assert from "node:assert/strict";
import { basename } from "node:path";
import { Project, ROOT } from "../../support/project.ts";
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
    const { indexed, skipped, left_out } = await ok("index", { collection: "code", path: "." });
    assert.deepEqual(left_out, { ignored: 1, denied: 1 });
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

  await t.step("a hit whose file has changed or gone gets its present lines, or is marked", async () => {
    project.write("src/app.py", `# new\n${CODE.replace("open(path)", "load(path)")}`);
    Deno.removeSync(project.path("old.txt"));
    const { data, text } = await server.call("vector_search", {
      collection: "code",
      query: "kitten walrus parse fuel",
    });
    assert.deepEqual(data.results.map((it) => [it.path, it.start_line, it.stale]).sort(), [
      ["old.txt", 1, "deleted"],
      ["src/app.py", 4, "changed"],
      ["src/app.py", 9, undefined],
      ["src2/guide.md", 5, undefined],
    ]);
    assert.match(text, /old.txt:1-1 {2}\[stale: the file is gone\][^]*Index again/);
  });

  await t.step("is found from a subfolder, where a model sees only what it may read", async () => {
    Deno.mkdirSync(project.path(".git"));
    project.configure({
      ...store,
      ...store.shared_store && { shared_store: { url: store.shared_store, project: basename(project.dir) } },
    });
    const below = (...args: string[]) => project.json(["vector", ...args], { cwd: project.path("src") });
    const paths = ({ results }) => results.map((it) => it.path).sort();
    assert.deepEqual(paths((await below("search", "code", "kitten fuel")).data), [
      project.path("src2/guide.md"),
      "app.py",
    ]);
    assert.deepEqual(paths((await below("search", "code", "kitten fuel", "--path", ".")).data), ["app.py"]);
    assert.equal((await below("collections")).data.collections[0].workspace, project.dir);
    assert.match((await below("delete", "code")).error.message, /belongs to the workspace/);
    await using inner = await connectTo(project, "vector", {
      args: ["--tools", "vector", "--structured", "--workspace", "src"],
    });
    const seen = await inner.ok("search", { collection: "code", query: "kitten fuel" });
    assert.deepEqual(paths(seen), ["app.py"]);
    assert.match(seen.note, /Only its files inside this workspace/);
    assert.match(
      (await inner.call("vector_index", { collection: "code", path: "." })).text,
      /new collection of this folder/,
    );
    await inner.ok("delete", { collection: "code" });
    Deno.removeSync(project.path(".git"));
  });

  await t.step("handles only what changed or was deleted", async () => {
    project.write("src/app.py", `# new\n${CODE}`);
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
    const { data } = await cli("search", "code", "fuel toast", "--mode", "lexical");
    assert.deepEqual([places(data), data.skipped], [["src/app.py:9-10 feed"], { denied: 1 }]);
    assert.equal((await cli("delete", "code", "--path", "src2")).data.removed, 1);
  });
});

Deno.test("documents and notebooks are indexed as their text, and nothing as Base64", async () => {
  const picture = "iVBORw0KGgo".repeat(600_000);
  const output = { output_type: "display_data", metadata: {}, data: { "image/png": picture } };
  const printed = { output_type: "stream", name: "stdout", text: ["walrus count 42\n"] };
  using project = new Project({
    "plot.ipynb": JSON.stringify({
      nbformat: 4,
      cells: [
        { cell_type: "markdown", source: ["# Herds\n", "Seen at sea."] },
        { cell_type: "code", source: "plot(herds)", outputs: [printed, output] },
      ],
    }),
    "broken.ipynb": "{",
    "page.md": `![logo](data:image/png;base64,${picture.slice(0, 50_000)})\n\n# Ice\n\nA narwhal.`,
  });
  for (const name of ["report.pdf", "plan.docx", "costs.xlsx", "locked.pdf"]) {
    Deno.copyFileSync(`${ROOT}/tests/fixtures/documents/${name}`, project.path(name));
  }
  const { data } = await project.json(["vector", "index", "all", "."]);
  assert.deepEqual(data.skipped, [{ path: "broken.ipynb", reason: "invalid_notebook" }, {
    path: "locked.pdf",
    reason: "unsupported",
  }]);
  assert.ok(data.chunks < 30, `${data.chunks} chunks`);
  const search = async (query: string) => (await project.json(["vector", "search", "all", query])).data.results;
  const [cell] = await search("walrus");
  assert.deepEqual([cell.title, cell.stale], ["Cell 2", undefined]);
  assert.match(cell.content, /^plot\(herds\)\nwalrus count 42\n\[image\/png[^\n]{0,60}$/);
  assert.equal((await search("narwhal"))[0].start_line, 3);
  for (const path of ["report.pdf", "plan.docx", "costs.xlsx"]) {
    const hits = (await search(path)).filter((it) => it.path === path);
    const { start_line, end_line, content } = hits.sort((a, b) => b.start_line - a.start_line)[0];
    const read = await project.call("read", { path, offset: start_line, limit: end_line - start_line + 1 });
    assert.equal(read.data.content.trimEnd(), content.trimEnd());
  }
});
