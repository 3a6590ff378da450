import assert from "node:assert/strict";
import * as z from "zod";
import { Runtime } from "../../core/call/runtime.ts";
import { PostgresStore } from "../../core/services/postgres_store.ts";
import { defineTool } from "../../core/tool/tool.ts";
import { lacksPostgres, POSTGRES_PASSWORD, startPostgres } from "../support/postgres.ts";
import { Project } from "../support/project.ts";
import { until } from "../support/wait.ts";

const SqlTool = defineTool({
  name: "sql",
  description: "Migrates a store, then runs a statement in a transaction.",
  effect: "write",
  input: z.object({ url: z.string(), steps: z.array(z.string()), sql: z.string() }),
  async call(context, { url, steps, sql }) {
    const store = await new PostgresStore(context, url).migrate(`test`, steps);
    return { text: "", data: { rows: await store.transaction((queries) => queries.query(sql)) } };
  },
});

Deno.test("a PostgreSQL store", { ignore: lacksPostgres("the PostgreSQL store") }, async (t) => {
  await using postgres = await startPostgres();
  using project = new Project();
  const steps = ["CREATE TABLE t (a int)", "INSERT INTO t VALUES (1)"];
  const call = async (input: object, signal?: AbortSignal) => {
    await using runtime = new Runtime({ tools: [SqlTool], workspace: project.dir, home: project.home });
    return await runtime.invoke("sql", { url: postgres.url, steps, sql: "SELECT a FROM t", ...input }, { signal });
  };

  await t.step("is migrated once by callers that race", async () => {
    for (const { data } of await Promise.all([{}, {}, {}, {}].map((it) => call(it)))) {
      assert.deepEqual(data, { rows: [{ a: 1 }] });
    }
  });

  await t.step("refuses a newer format", async () => {
    const outcome = await call({ steps: steps.slice(0, 1) });
    assert.equal(!outcome.ok && outcome.error.code, "newer_format");
  });

  await t.step("stops a cancelled statement on the server", async () => {
    const sleeping = () => postgres.query("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    const controller = new AbortController();
    const outcome = call({ sql: "SELECT pg_sleep(600)" }, controller.signal);
    await until("the statement to start", async () => (await sleeping()).length);
    controller.abort();
    assert.equal((await outcome).ok, false);
    await until("the statement to end", async () => !(await sleeping()).length);
  });

  await t.step("names a failed login without its password", async () => {
    const outcome = JSON.stringify(await call({ url: postgres.url.replace(POSTGRES_PASSWORD, "wrong-word") }));
    assert.match(outcome, /unavailable.*password authentication failed/);
    assert.doesNotMatch(outcome, /wrong-word/);
  });
});
