import assert from "node:assert/strict";
import { serve } from "../../support/http.ts";
import { lacksPostgres, startPostgres } from "../../support/postgres.ts";
import { Project } from "../../support/project.ts";
import { connectTo } from "../../support/retrieval.ts";
import { until } from "../../support/wait.ts";

const DIMENSIONS = 100;

/** The embedding of the number in a text. Like a real model's, they lie in clusters, and all to one side of zero. */
function embeddingOf(text: string) {
  const noise = (seed: number) => {
    const random = () => (seed = seed * 48_271 % 2_147_483_647) / 2_147_483_647;
    return Array.from({ length: DIMENSIONS + 5 }, () => random() - 0.5).slice(5);
  };
  const number = Number(/\d+/.exec(text)![0]);
  const [side, topic, own] = [noise(77), noise(number % 30 * 104_729 + 1), noise(number * number % 1_000_003 + 999)];
  return own.map((value, at) => 2 * side[at] + topic[at] + value);
}

async function checkRecall(t: Deno.TestContext, config: object, count: number) {
  await using model = serve(async (request) =>
    Response.json({ data: (await request.json()).input.map((text) => ({ embedding: embeddingOf(text) })) })
  );
  using project = new Project();
  project.configure({ ...config, embeddings: { base_url: model.url, model: "it's \\ a módel" } });
  await using server = await connectTo(project, "vector");
  const note = (id: string, numbers: number[], metadata = {}) => ({
    id,
    metadata,
    content: numbers.map((it) => `# ${it}\nnote${it % 10 ? "" : " tenth"}${it % 50 ? "" : " rare"}\n`).join(""),
  });
  const range = (from: number, length: number) => Array.from({ length }, (_, index) => from + index);
  const documents = range(0, count / 100).map((it) => note(`d${it}`, range(it * 100, 100), { odd: it % 2, own: it }));
  await server.ok("index", { collection: "other", documents: [note("alien", [900_001])] });
  await server.ok("index", { collection: "all", documents });
  const search = async (query: string, more = {}) =>
    (await server.ok("search", { collection: "all", query, mode: "semantic", ...more })).results.map((it) => it.title);

  await t.step("finds 95% of what the exact search does, with a filter too", async () => {
    for (const filter of [{}, { odd: 1 }, { own: 3 }]) {
      let found = 0;
      for (const query of range(500_000, 10).map(String)) {
        const exact = await search(query, { filter });
        found += (await search(query, { filter, approximate: true })).filter((it) => exact.includes(it)).length;
      }
      assert.ok(found >= 95, `${found} of 100 with ${JSON.stringify(filter)}`);
    }
    assert.equal((await search("1", { approximate: true, limit: 200 })).length, 200);
  });

  await t.step("follows additions and deletions, and stays within its collection", async () => {
    assert.notEqual((await search("900001", { approximate: true }))[0], "900001");
    await server.ok("index", { collection: "all", documents: [note("new", [900_002])] });
    assert.equal((await search("900002", { approximate: true }))[0], "900002");
    // In SQLite the next chunk takes the serial of the deleted one.
    await server.ok("delete", { collection: "all", ids: ["new"] });
    await server.ok("index", { collection: "all", documents: [note("newer", [900_003])] });
    assert.notEqual((await search("900002", { approximate: true }))[0], "900002");
    assert.equal((await search("900003", { approximate: true }))[0], "900003");
  });

  await t.step("common words still count where the rare ones find too little", async () => {
    for (const approximate of [false, true]) {
      const lexical = (query: string) => search(query, { mode: "lexical", approximate });
      assert.ok((await lexical("note tenth rare")).every((title) => title % 50 === 0));
      const few = await lexical("note 1234");
      assert.deepEqual([few[0], few.length], ["1234", 10]);
    }
  });
}

Deno.test("approximate search, on SQLite", (t) => checkRecall(t, {}, 6000));

Deno.test("approximate search, on PostgreSQL", {
  ignore: lacksPostgres("approximate search on PostgreSQL", { pgvector: true }),
}, async (t) => {
  await using postgres = await startPostgres();
  // The planner prefers the index by itself only in a table that is too large for a test.
  await postgres.query("ALTER DATABASE postgres SET enable_sort = off");
  await checkRecall(t, { shared_store: postgres.url }, 2000);
  const scanned = "SELECT FROM pg_stat_user_indexes WHERE indexrelname LIKE 'hanzo_chunks_nearest%' AND idx_scan > 0";
  await until("a scan of the index to be counted", async () => (await postgres.query(scanned)).length === 1);
});
