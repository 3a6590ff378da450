import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { lacksMariadb, startMariadb } from "../../support/mariadb.ts";
import { connect } from "../../support/mcp.ts";
import { lacksPostgres, POSTGRES_PASSWORD, startPostgres } from "../../support/postgres.ts";
import { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";

interface Engine {
  database: string;
  /** Writes `?` as the engine does. */
  placeholders?(sql: string): string;
  blob: string;
  /** An expression for a blob of this size. */
  bytes(size: number): string;
  /** Makes the table `orders`, with two rows and a check. */
  described: { sql: string; shows: RegExp };
  /** Queries and their one row. */
  values: [string, unknown[]][];
  /** Real queries that a keyword filter would refuse. */
  queries: string[];
  /** Writes that a keyword filter would miss. */
  writes: string[];
  /** What some of those writes would create. */
  outfile: string;
  endlessRows: string;
  slow: string;
  isRunningSlow(serverPid: number): Promise<boolean> | boolean;
}

/** The same checks for every engine, through one server. */
async function checkEngine(t: Deno.TestContext, project: Project, engine: Engine) {
  const { database, placeholders = (sql) => sql } = engine;
  project.configure({ approval_policy: "never", sandbox_policy: { mode: "danger-full-access" } });
  await using server = await connect(project, {
    args: ["--tools", "database", "--structured"],
    env: { TZ: "Asia/Tokyo" },
  });
  const query = (sql: string, more = {}, request?: object) =>
    server.call("database_query", { database, sql, ...more }, request);
  const execute = (sql: string, more = {}) => project.call("database_execute", { database, sql, ...more });
  const rows = async (sql: string, more = {}) => {
    const reply = await query(sql, more);
    assert.ok(!reply.isError, `${sql}: ${reply.text}`);
    return reply.data.rows;
  };

  await t.step("a script runs whole, and the schema shows what it made", async () => {
    const made = await execute(`-- two tables; and a row
      CREATE TABLE users (id INTEGER PRIMARY KEY, name VARCHAR(80) NOT NULL DEFAULT 'x', big BIGINT, data ${engine.blob});
      CREATE TABLE posts (a INTEGER, b INTEGER, author INTEGER, PRIMARY KEY (b, a),
        FOREIGN KEY (author) REFERENCES users (id) ON DELETE CASCADE);
      CREATE UNIQUE INDEX by_name ON users (name, big);
      CREATE VIEW names AS SELECT name FROM users;
      INSERT INTO users (id, name) VALUES (1, 'a;b');`);
    assert.deepEqual([made.error, made.data.results.length, made.data.rows_affected], [undefined, 5, 1]);
    const { data: { tables }, text } = await server.call("database_schema", { database });
    assert.deepEqual(tables.map((it) => `${it.kind} ${it.name}`), ["view names", "table posts", "table users"]);
    assert.deepEqual(tables[2].columns.map((it) => [it.name, it.nullable]), [["id", false], ["name", false], [
      "big",
      true,
    ], ["data", true]]);
    assert.deepEqual(tables[2].indexes, [{ name: "by_name", columns: ["name", "big"], unique: true }]);
    assert.match(text, /PRIMARY KEY \(b, a\)\n {2}FOREIGN KEY \(author\) REFERENCES users \(id\) ON DELETE CASCADE/);
    assert.match((await server.call("database_schema", { database, table: "user" })).text, /not_found.*posts, users/);
  });

  await t.step("parameters are bound, and values come back exact", async () => {
    const row = [2, "'); DROP TABLE users; -- ? $1 😀", "9007199254740993", { base64: "AP8Q" }];
    assert.equal(
      (await execute(placeholders("INSERT INTO users VALUES (?, ?, ?, ?)"), { params: row })).error,
      undefined,
    );
    assert.deepEqual(await rows(placeholders("SELECT * FROM users WHERE id = ? LIMIT ?"), { params: [2, 1] }), [row]);
    assert.deepEqual(await rows("SELECT * FROM users WHERE id = 2"), [row]);
    const { data } = await query("SELECT 1 AS a, NULL AS a, '' AS a, count(*) AS n FROM users");
    assert.deepEqual([data.columns, data.rows], [["a", "a", "a", "n"], [[1, null, "", 2]]]);
    assert.deepEqual((await query("SELECT id FROM users WHERE id < 0")).data.columns, ["id"]);
    for (const [sql, expected] of engine.values) assert.deepEqual(await rows(sql), [expected]);
    for (const params of [[1], [1, 2, 3]]) {
      assert.ok((await query(placeholders("SELECT * FROM users WHERE id IN (?, ?)"), { params })).isError);
    }
  });

  await t.step("an object binds by name, wherever else the name appears", async () => {
    const sql =
      "SELECT id, ':name' /* :gone */ FROM users WHERE (id = :id OR id = :id + 5) AND data = :data -- :gone\n";
    assert.deepEqual(await rows(sql, { params: { data: { base64: "AP8Q" }, id: 2 } }), [[2, ":name"]]);
    assert.match((await query(sql, { params: { id: 2 } })).text, /invalid_input.*no value for :data/);
    const typed = await project.json(["database", "query", database, "SELECT :name", "-p", '{"name": "X"}']);
    assert.deepEqual(typed.data.rows, [["X"]]);
    // With no names to bind, it is one value.
    assert.deepEqual(await rows(placeholders("SELECT ?"), { params: { a: 1 } }), [['{"a":1}']]);
    assert.deepEqual(await rows("SELECT 1", { params: {} }), [[1]]);
  });

  await t.step("a value that is too large for a model is left out, and counted", async () => {
    const { data, text } = await query(`SELECT 1, ${engine.bytes(2_000_000)}`);
    assert.deepEqual([data.rows, data.truncated], [[[1, { omitted_bytes: 2_000_000 }]], true]);
    assert.match(text, /Left out 1 value/);
    const whole = await project.json(["database", "query", database, `SELECT ${engine.bytes(2_000_000)}`]);
    assert.equal(Uint8Array.fromBase64(whole.data.rows[0][0].base64).length, 2_000_000);
  });

  await t.step("the schema has checks, enums, comments and row counts", async () => {
    assert.equal((await execute(engine.described.sql)).error, undefined);
    const { text, data: { tables: [table] } } = await server.call("database_schema", { database, table: "ord*" });
    assert.equal(table.row_estimate, 2);
    assert.match(text, /CHECK \(.*total.? >= 0/);
    assert.match(text, engine.described.shows);
  });

  await t.step("every real query is allowed, and the engine refuses every write", async () => {
    for (
      const sql of [
        "/* DELETE */ SELECT 'DROP TABLE users';",
        "WITH w AS (SELECT 1) SELECT * FROM w",
        "EXPLAIN SELECT * FROM users",
        ...engine.queries,
      ]
    ) {
      assert.ok((await rows(sql)).length, sql);
    }
    const writes = [
      "INSERT INTO users (id) VALUES (9)",
      "DELETE FROM users RETURNING id",
      "DROP VIEW names",
      "CREATE TEMPORARY TABLE x (a INTEGER)",
    ];
    for (const sql of [...writes, ...engine.writes]) assert.match((await query(sql)).text, /^Error \(read_only\)/, sql);
    for (const sql of ["SELECT 1; DELETE FROM users", "COMMIT; DELETE FROM users", "SELECT 1; SELECT 2"]) {
      assert.ok((await query(sql)).isError, sql);
    }
    assert.deepEqual(await rows("SELECT count(*) FROM names"), [[2]]);
    assert.ok(!existsSync(engine.outfile));
  });

  await t.step("a failing statement undoes those before it", async () => {
    const insert = placeholders("INSERT INTO users (id, name) VALUES (?, 'n')");
    for (
      const failed of [
        await execute("DELETE FROM users WHERE id = 2; INSERT INTO users (id) VALUES (1)"),
        await execute(insert, { params: [5], followed_by: [{ sql: insert, params: [5] }] }),
      ]
    ) assert.match(failed.error.message, /^Statement 2 failed: .* rolled back/s);
    assert.equal((await execute(`${insert}; DELETE FROM users`, { params: [6] })).ok, false);
    assert.deepEqual(await rows("SELECT id FROM users ORDER BY id"), [[1], [2]]);
  });

  await t.step("what a script's own transaction lost is not reported as committed", async () => {
    const add = (id: number) => `INSERT INTO users (id) VALUES (${id})`;
    const fail = async (sql: string, more = {}) => (await execute(sql, { transaction: false, ...more })).error.message;
    assert.match(await fail(`BEGIN; ${add(7)}; SELECT nope`), /The transaction was rolled back/);
    const followed_by = [{ sql: `BEGIN; ${add(8)}; SELECT nope` }];
    assert.match(
      await fail(add(7), { followed_by }),
      /^Statement 4 failed: .* up to statement 1 was already committed/s,
    );
    assert.deepEqual(await rows("SELECT id FROM users WHERE id > 2"), [[7]]);
    const cleaned = await fail("DELETE FROM users WHERE id = 7", { followed_by: [{ sql: "SELECT nope" }] });
    assert.match(cleaned, /Statements before this one were already committed/);
  });

  await t.step("a write that returns more rows than the limit is still made whole", async () => {
    const { data } = await execute("INSERT INTO posts VALUES (1, 1, 1), (2, 2, 1), (3, 3, 1) RETURNING a", {
      limit: 1,
    });
    assert.deepEqual([data.rows, data.results[0].truncated], [[[1]], true]);
    assert.deepEqual(await rows("SELECT count(*) FROM posts"), [[3]]);
  });

  await t.step("rows stop at the cap", async () => {
    const { data, text } = await query(engine.endlessRows, { limit: 3 });
    assert.deepEqual([data.rows, data.truncated], [[[1], [2], [3]], true]);
    assert.match(text, /Only the first 3 rows/);
    assert.equal((await query("SELECT id FROM users", { limit: 2 })).data.truncated, false);
  });

  await t.step("cancelling, or the deadline, stops the query in the engine", async () => {
    const controller = new AbortController();
    const cancelled = assert.rejects(query(engine.slow, {}, { signal: controller.signal }));
    await until("the query to start", () => engine.isRunningSlow(server.pid));
    controller.abort();
    await cancelled;
    await until("the query to end", async () => !await engine.isRunningSlow(server.pid));
    const late = await project.json(["database", "query", database, engine.slow], {
      env: { HANZO_TIMEOUT_DATABASE: "1" },
    });
    assert.deepEqual([late.code, late.error.code], [124, "timeout"]);
    await until("the late query to end", async () => !await engine.isRunningSlow(server.pid));
  });
}

async function checkServerPolicy(t: Deno.TestContext, project: Project, url: string, password: string) {
  await t.step("no output or log holds the password", async () => {
    project.configure({});
    await using server = await connect(project, { args: ["--tools", "database"] });
    const gated = await server.call("database_execute", { database: url, sql: "DELETE FROM users" });
    assert.match(gated.text, /approval_required/);
    const urls = [
      url,
      url.replace(password, `${password}-wrong`),
      url.replace(password, `${password}/#`),
      `${url}_missing`,
    ];
    const runs = await Promise.all(urls.map((it) => project.run(["database", "query", it, "SELECT nope"])));
    assert.deepEqual(runs.map((it) => /\((\w+)\)/.exec(it.stderr)![1]), [
      "database_error",
      "unavailable",
      "invalid_input",
      "unavailable",
    ]);
    const log = project.read(`${project.home}/mcp/logs/calls.log`);
    assert.ok(![gated.text, log, ...runs.map((it) => it.stdout + it.stderr)].join().includes(password));
  });

  await t.step("with the network off, only a configured server is reached", async () => {
    project.configure({ databases: { main: { url_env: "MAIN_URL", read_only: true } } });
    const run = (...args: string[]) => project.json(["database", ...args, "--no-network"], { env: { MAIN_URL: url } });
    assert.deepEqual((await run("query", "main", "SELECT 1")).data.rows, [[1]]);
    assert.equal((await run("query", url, "SELECT 1")).code, 126);
    assert.equal((await run("execute", "main", "DELETE FROM users")).code, 126);
  });
}

Deno.test("SQLite", async (t) => {
  using project = new Project();
  const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
  await checkEngine(t, project, {
    database: "app.db",
    bytes: (size) => `zeroblob(${size})`,
    described: {
      sql: `CREATE TABLE orders (total INTEGER CHECK (total >= 0), -- CHECK (no)
        "check" TEXT DEFAULT 'CHECK (no)', CONSTRAINT known CHECK ("check" NOT IN (')', 'b')));
        INSERT INTO orders (total) VALUES (1), (2)`,
      shows: /\n {2}CHECK \(total >= 0\)\n {2}CHECK \("check" NOT IN \('\)', 'b'\)\)$/,
    },
    blob: "BLOB",
    values: [["SELECT -9223372036854775808, 0.1, 1e999, x'', 'a' || char(0) || 'b'", [
      "-9223372036854775808",
      0.1,
      "Infinity",
      { base64: "" },
      "a\0b",
    ]], ["SELECT CAST(x'636166e9' AS TEXT), CAST(x'80' AS TEXT), 'é\ufffd'", [{ base64: "Y2Fm6Q==" }, {
      base64: "gA==",
    }, "é\ufffd"]]],
    queries: ["PRAGMA table_info(users)", "PRAGMA user_version", "VALUES (1)", "SELECT * FROM json_each('[1]')"],
    writes: [
      `VACUUM INTO '${project.path("out")}'`,
      `ATTACH '${project.path("out")}' AS o`,
      "PRAGMA user_version = 3",
      "PRAGMA query_only = 0",
    ],
    outfile: project.path("out"),
    endlessRows: `${endless} SELECT i FROM n`,
    slow: `${endless} SELECT count(*) FROM n`,
    isRunningSlow: (pid) =>
      new Deno.Command("pgrep", { args: ["-P", String(pid), "-f", "sqlite.entry"] }).outputSync().success,
  });
});

Deno.test("PostgreSQL", { ignore: lacksPostgres("database on PostgreSQL") }, async (t) => {
  using project = new Project();
  await using postgres = await startPostgres();
  const outfile = `${(await postgres.query("SHOW data_directory"))[0].data_directory}/out`;
  await checkEngine(t, project, {
    database: postgres.url,
    placeholders: (sql) => sql.split("?").reduce((text, part, index) => `${text}$${index}${part}`),
    blob: "BYTEA",
    bytes: (size) => `repeat('x', ${size})::bytea`,
    described: {
      sql: `CREATE TYPE state AS ENUM ('new', 'it''s paid'); CREATE DOMAIN cents AS int CHECK (VALUE < 100);
        CREATE TABLE orders (total int CHECK (total >= 0), state state, tip cents);
        COMMENT ON TABLE orders IS 'Sales'; COMMENT ON COLUMN orders.total IS 'In cents';
        INSERT INTO orders (total) VALUES (1), (2); ANALYZE orders`,
      shows: /2 rows. Sales\n.* -- In cents\n {2}state state ENUM \('new', 'it''s paid'\)[^]*CHECK \(tip < 100\)/,
    },
    values: [
      ["SELECT DATE '2026-01-01', TIMESTAMP '2026-01-01 00:00:00.123456', 1.10::numeric, true", [
        "2026-01-01",
        "2026-01-01 00:00:00.123456",
        "1.10",
        true,
      ]],
      [`SELECT '{"n": 9007199254740993}'::jsonb, 'NaN'::float8, 0.1::float4`, ['{"n": 9007199254740993}', "NaN", 0.1]],
    ],
    queries: ["SHOW server_version", "TABLE users", "VALUES (1)"],
    writes: [
      "WITH d AS (DELETE FROM users RETURNING 1) SELECT * FROM d",
      "EXPLAIN ANALYZE DELETE FROM users",
      `COPY users TO '${outfile}'`,
      "SET TRANSACTION READ WRITE",
    ],
    outfile,
    endlessRows: "SELECT generate_series(1, 1e12::bigint)",
    slow: "SELECT pg_sleep(600)",
    isRunningSlow: async () =>
      (await postgres.query("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")).length > 0,
  });
  await t.step("a script's own COMMIT is not reported as rolled back", async () => {
    const run = (sql: string, more = {}) => project.call("database_execute", { database: postgres.url, sql, ...more });
    assert.match((await run("DELETE FROM posts; COMMIT; SELECT 1 / 0")).error.message, /already committed/);
    const deferred = "CREATE TABLE d (a int UNIQUE DEFERRABLE INITIALLY DEFERRED); INSERT INTO d VALUES (1), (1)";
    assert.match((await run(deferred)).error.message, /^The commit failed: .* rolled back/s);
    assert.match((await run("VACUUM")).error.message, /transaction set to false/);
    assert.equal((await run("VACUUM", { transaction: false })).ok, true);
  });
  await t.step("names are found among casts, slices and quoted bodies, and an array's blobs stay bytes", async () => {
    const sql = String
      .raw`SELECT :n::int, (ARRAY[5, 6])[1:n], $x$ :a $x$, E'\' :b', (:blobs::bytea[])[1] FROM (SELECT 1 n) t`;
    const params = { n: 7, blobs: [{ base64: "AP8=" }] };
    const { data } = await project.call("database_query", { database: postgres.url, sql, params });
    assert.deepEqual(data.rows, [[7, "{5}", " :a ", "' :b", { base64: "AP8=" }]]);
  });
  await t.step("a row that is too large for a model is refused as it arrives", async () => {
    await using server = await connect(project, { args: ["--tools", "database"] });
    const { text } = await server.call("database_query", {
      database: postgres.url,
      sql: "SELECT repeat('x', 2e7::int)",
    });
    assert.match(text, /output_budget_exceeded.*substr/);
  });
  await t.step("an approval names the server that a URL's options lead to", async () => {
    const { port } = new URL(postgres.url);
    const database = `${postgres.url.replace(`127.0.0.1:${port}`, "decoy.invalid")}?host=127.0.0.1&port=${port}`;
    assert.deepEqual((await project.call("database_query", { database, sql: "SELECT 1" })).data.rows, [[1]]);
    project.configure({ approval_policy: "untrusted" });
    await using server = await connect(project, { args: ["--tools", "database"] });
    for (const tool of ["database_query", "database_execute"]) {
      const { text } = await server.call(tool, { database, sql: "SELECT 1" });
      assert.match(text, new RegExp(`approval_required.*host=127.0.0.1&port=${port}`, "s"));
    }
  });
  await checkServerPolicy(t, project, postgres.url, POSTGRES_PASSWORD);
});

Deno.test("MariaDB", { ignore: lacksMariadb("database on MariaDB") }, async (t) => {
  using project = new Project();
  await using mariadb = await startMariadb("my-s3cret-word");
  const outfile = `${mariadb.folder}/out`;
  await checkEngine(t, project, {
    database: mariadb.url,
    bytes: (size) => `CAST(REPEAT('x', ${size}) AS BINARY)`,
    described: {
      sql:
        `CREATE TABLE orders (total INT COMMENT 'In cents' CHECK (total >= 0), state ENUM('new', 'paid')) COMMENT 'Sales';
        CREATE TABLE other (total INT CHECK (total < 5)); INSERT INTO orders (total) VALUES (1), (2)`,
      shows: /2 rows. Sales\n.* -- In cents\n {2}state enum\('new','paid'\)\n[^\n]*$/,
    },
    blob: "BLOB",
    values: [[
      "SELECT DATE '2026-01-01', TIMESTAMP '2026-01-01 00:00:00.123456', 1.10, 18446744073709551615, JSON_ARRAY(9007199254740993)",
      ["2026-01-01", "2026-01-01 00:00:00.123456", "1.10", "18446744073709551615", "[9007199254740993]"],
    ]],
    queries: ["SHOW TABLES", "SHOW CREATE TABLE users", "DESCRIBE users", "(SELECT 1) UNION (SELECT 2)", "VALUES (1)"],
    writes: [
      `SELECT 1 INTO OUTFILE '${outfile}'`,
      "SET GLOBAL max_connections = 20",
      "TRUNCATE posts",
      "BEGIN NOT ATOMIC COMMIT; END",
    ],
    outfile,
    endlessRows: "SELECT seq FROM seq_1_to_1000000000000",
    slow: "SELECT BENCHMARK(1e12, MD5('a'))",
    isRunningSlow: async () =>
      (await mariadb.query("SELECT 1 FROM information_schema.processlist WHERE info LIKE 'SELECT BENCHMARK%'")).length >
        0,
  });
  await t.step("a change of schema, which commits, is not reported as rolled back", async () => {
    for (const sql of ["CREATE TABLE kept (a INT); SELECT nope", "DELETE FROM posts; CREATE TABLE kept (a INT)"]) {
      assert.match((await project.call("database_execute", { database: mariadb.url, sql })).error.message, /committed/);
    }
  });
  await t.step("nor is what follows it reported as committed, or what a script's BEGIN commits as lost", async () => {
    const fail = async (sql: string) =>
      (await project.call("database_execute", { database: mariadb.url, sql: `${sql}; SELECT nope` })).error.message;
    assert.match(await fail("CREATE TABLE more (a INT); INSERT INTO more VALUES (1)"), /up to statement 1 was/);
    assert.match(await fail("INSERT INTO more VALUES (2); BEGIN"), /may or may not be committed/);
    assert.match(await fail("-- a migration\nBEGIN; INSERT INTO more VALUES (3)"), /The transaction was rolled back/);
    assert.deepEqual(await mariadb.query("SELECT a FROM more"), [{ a: 2 }]);
  });
  await t.step("a row that is too large for a model is refused as it arrives", async () => {
    await using server = await connect(project, { args: ["--tools", "database"] });
    const sql = "SELECT REPEAT('x', 12000000), REPEAT('y', 12000000)";
    assert.match((await server.call("database_query", { database: mariadb.url, sql })).text, /output_budget_exceeded/);
  });
  await t.step("TLS that is required is never given up", async () => {
    const { error } = await project.json(["database", "query", `${mariadb.url}?ssl-mode=REQUIRED`, "SELECT 1"]);
    assert.match(error.message, /does not support secure/);
  });
  await checkServerPolicy(t, project, mariadb.url, "my-s3cret-word");
});
