// docs/data.md and docs/memory.md
import { DatabaseSync } from "node:sqlite";
import { notebookOf } from "../../../tools/jupyter/notebooks.ts";
import { pdf, png } from "../documents.ts";
import { databaseServer, withKernel } from "../programs.ts";
import { file, fresh, GB, many, MB, notebook, rows, text, x } from "../samples.ts";
import type { Call, Stage } from "../stage.ts";
import type { Limit } from "./limit.ts";

const query = (sql: string, limit?: number): Call => ["database_query", { database: ":memory:", sql, limit }];
const typed = (stage: Stage, sql: string) => () => stage.run(["database", "query", ":memory:", sql, "--json"]);
const TRUNCATED = { says: /"truncated":true/ };
const LEFT_OUT = { says: /Left out 1 value/ };
const SKIPPED = { says: /skipped/i };

function showing(stage: Stage, images: Uint8Array[]): Call {
  const book = notebookOf(["plot()"]);
  const output = (image: Uint8Array) => ({
    output_type: "display_data",
    metadata: {},
    data: { "image/png": image.toBase64() },
  });
  Object.assign(book.cells[0], { outputs: images.map(output) });
  return ["jupyter_read", { path: file(stage, JSON.stringify(book), ".ipynb") }];
}

function indexing(stage: Stage, content: string, ending: string): Call {
  const path = fresh();
  stage.project.write(`${path}/a${ending}`, content);
  stage.project.write(`${path}/b.txt`, "Other words.");
  return ["vector_index", { collection: path, path }];
}

export const DATA_LIMITS: Limit[] = [
  ["database_query, # rows for a model", 200, (n) => query(rows(n)), { says: /limit/ }],
  ["database_query, # rows for a person", 100_000, (n, it) => typed(it, rows(n)), TRUNCATED],
  ["database_query, # rows", 1_000_000, (n) => query(rows(n), 1_000_000), { says: /limit/ }],
  [
    "database_query, # bytes of rows",
    128 * MB,
    (n, it) => typed(it, `SELECT hex(zeroblob(${MB / 2})) FROM (${rows(n / MB)})`),
    {
      ...TRUNCATED,
      within: MB,
    },
  ],
  ["database_query, a value of # bytes for a model", MB, (n) => query(`SELECT zeroblob(${n})`), LEFT_OUT],
  ["database_query, a value of # bytes with a limit", 8 * MB, (n) => query(`SELECT zeroblob(${n})`, 1), LEFT_OUT],
  ["database_query, a value of # bytes", 128 * MB, (n, it) => typed(it, `SELECT zeroblob(${n})`), TRUNCATED],
  ["database_query, a row of # bytes from PostgreSQL", 16 * MB, async (n) => [
    "database_query",
    { database: await databaseServer("PostgreSQL"), sql: `SELECT repeat('x', ${n})` },
  ], { within: 200_000 }],
  ["database_query, a row of # bytes from MariaDB", 16 * MB, async (n) => [
    "database_query",
    { database: await databaseServer("MariaDB"), sql: `SELECT repeat('x', ${n / 2}), repeat('x', ${n / 2})` },
  ], { within: 200_000 }],
  ["database_schema, counting the rows in # bytes", GB, (n, it) => {
    const database = file(it, "", ".db");
    using made = new DatabaseSync(it.project.path(database));
    made.exec("CREATE TABLE t (a); INSERT INTO t VALUES (1); ANALYZE; INSERT INTO t VALUES (2)");
    Deno.truncateSync(it.project.path(database), n);
    return ["database_schema", { database }];
  }, { loses: /2 rows/ }],

  ["jupyter_read, a notebook of # bytes", 256 * MB, (n, it) => [
    "jupyter_read",
    { path: file(it, notebook(Math.floor(n / 1500)).padEnd(n), ".ipynb") },
  ]],
  ["jupyter_read, # images", 8, (n, it) => showing(it, many(n, () => png(1))), { says: /this cell alone/ }],
  ["jupyter_read, an image of # pixels a side", 8000, (n, it) => showing(it, [png(n)]), { says: /too large to show/ }],
  ["jupyter_execute, # characters of output", 20_000_000, (n, it) => {
    withKernel(it);
    return ["jupyter_execute", { code: `print("x" * ${n - 1})` }];
  }, { says: /was dropped/ }],
  ["jupyter_execute, # kernels", 16, async (n, it) => {
    withKernel(it);
    const run = (): Call => ["jupyter_execute", { path: file(it, JSON.stringify(notebookOf(["1"])), ".ipynb") }];
    await Promise.all(many(n - 1, () => it.call(...run())));
    return run();
  }, { slow: true }],

  ["memory_recall, # words of a query", 64, async (n, it) => {
    await it.call("memory_store", { content: "The otter swims." });
    return ["memory_recall", { query: `${many(n - 1, (at) => `absent${x(at)}`).join(" ")} otter` }];
  }, { says: /^No memory[^]*first 64/ }],
  ["vector_index, a chunk of # characters", 1000, (n) => [
    "vector_index",
    { collection: fresh(), documents: [{ content: x(n) }] },
  ], { says: /2 chunks/ }],
  ["vector_index, a file of # bytes", 4 * MB, (n, it) => indexing(it, text(n), ".txt"), SKIPPED],
  ["vector_index, a PDF of # bytes", 64 * MB, (n, it) => indexing(it, pdf(1, n), ".pdf"), SKIPPED],
];
