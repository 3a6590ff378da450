import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import fc from "fast-check";
import { SqliteSession } from "../../../tools/database/sqlite_session.ts";
import { connect } from "../../support/mcp.ts";
import { pageExample } from "../../support/page_example.ts";
import { Project } from "../../support/project.ts";

function run(sql: string, params?: unknown[]) {
  using database = new DatabaseSync(":memory:");
  return new SqliteSession(database, {
    statements: [{ sql, params }],
    mode: "transaction",
    maxRows: 1e6,
    maxBytes: 1e9,
    maxValueBytes: 1e9,
  }).run();
}

Deno.test("a script is cut into exactly its statements, whatever its texts and comments hold", () => {
  const text = fc.string({ unit: fc.constantFrom(";", "'", "--", "/*", "*/", "?", "\n", "😀", ":a", "x".repeat(90)) });
  const filler = fc.constantFrom("", ";", " -- a; 'b ?\n", "/* ; ' */", "\r\n", `-- ${"y;".repeat(300)}\n`);
  fc.assert(
    fc.property(fc.array(fc.tuple(text, filler), { minLength: 1 }), (parts) => {
      const script = parts.map(([it, gap]) => `SELECT ${gap.replace(/^;/, "")} '${it.replaceAll("'", "''")}';${gap}`)
        .join("");
      assert.deepEqual(run(script).sets.map(({ rows }) => rows[0][0]), parts.map(([it]) => it));
    }),
    { seed: 9 },
  );
});

function withValues() {
  const database = new DatabaseSync(":memory:");
  database.exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, k, v, g AS (id * 2)); CREATE INDEX by_k ON t (k);
    CREATE VIEW sorted AS SELECT * FROM t ORDER BY -id;
    INSERT INTO t (k, v) VALUES (3, zeroblob(300000)), (1, hex(zeroblob(150000))), (2, CAST(x'ff00' AS TEXT)),
      (2, 'é' || char(0) || 'b'), (NULL, 9007199254740993), (5, 0.5), (4, x'00')`);
  return database;
}

function rowsOf(database: DatabaseSync, sql: string, mode: "read" | "autocommit", maxRows = 100) {
  database.setAuthorizer(null);
  const caps = { maxRows, maxBytes: 1e9, maxValueBytes: 1000 };
  const [{ rows, truncated }] = new SqliteSession(database, { statements: [{ sql }], mode, ...caps }).run().sets;
  return { rows: JSON.parse(JSON.stringify(rows)), truncated };
}

Deno.test("a stored value that is over the cap is measured without being read", () => {
  using database = withValues();
  // Reading a longer value is now an error.
  (database as unknown as { limits: { length: number } }).limits.length = 100_000;
  for (const sql of ["SELECT v FROM t LIMIT 2", "SELECT b.v FROM t a JOIN t b USING (id) WHERE +id < 3"]) {
    assert.deepEqual(rowsOf(database, sql, "read").rows, Array(2).fill([{ omitted_bytes: 300_000 }]), sql);
  }
  const endless = `SELECT a.id FROM t a${", t".repeat(20)}`;
  assert.equal(rowsOf(database, endless, "read", 3).truncated, true);
});

Deno.test("a query gives the same rows whether or not it is merged with the one that measures them", () => {
  using database = withValues();
  const parts = fc.tuple(
    fc.constantFrom("*", "v", "DISTINCT k", "g, v", "k, k", "id + 1, v", "max(k), v", "(SELECT v FROM t WHERE k = 4)"),
    fc.constantFrom("t", "sorted", "(SELECT * FROM t ORDER BY id LIMIT 4)", "t LEFT JOIN (SELECT 2 AS id) USING (id)"),
    fc.constantFrom("", "WHERE k > 1", "WHERE id = 2", "GROUP BY k"),
    fc.constantFrom("", "ORDER BY k DESC", "ORDER BY id", "ORDER BY 1"),
    fc.constantFrom("", "LIMIT 3", "LIMIT 3 OFFSET 1", "-- end", ";"),
  ).map(([columns, ...rest]) => `SELECT ${columns} FROM ${rest.join(" ")}`);
  const constants = ["zeroblob(5000), 'é', NULL", "count(*)", "1 WHERE 0", "1 UNION SELECT 0", "CAST(x'ff' AS TEXT)"];
  const same = (sql: string, most: number) =>
    assert.deepEqual(rowsOf(database, sql, "read", most), rowsOf(database, sql, "autocommit", most));
  for (const columns of constants) same(`SELECT ${columns}`, 100);
  fc.assert(fc.property(parts, fc.constantFrom(2, 100), same), { seed: 16, numRuns: 600 });
  assert.throws(() => rowsOf(database, "SELECT id FROM t WHERE id < 3 OR json('{')", "read"), /malformed JSON/);
});

Deno.test("every style of placeholder binds in order, and an integer stays an integer", () => {
  for (const sql of ["SELECT ?, ?", "SELECT ?1, ?2", "SELECT $1, $2", "SELECT :a, @b", "SELECT :a, ?"]) {
    assert.deepEqual(run(sql, ["x", true]).sets[0].rows, [["x", 1]], sql);
  }
  assert.deepEqual(run("SELECT $2, $1, $2, typeof($1)", [1, 2]).sets[0].rows, [[2, 1, 2, "integer"]]);
  assert.deepEqual(run("SELECT ?2, ?1", [1, 2]).sets[0].rows, [[2, 1]]);
  assert.throws(() => run("-- nothing"), /no statement/);
});

Deno.test("rows keep their order, and an error after some rows is an error", () => {
  assert.deepEqual(run("SELECT value FROM json_each('[1, 3, 2]') ORDER BY 1 DESC -- c").sets[0].rows, [[3], [2], [1]]);
  assert.throws(() => run(`SELECT json(value) FROM json_each('[1, "x"]')`), /malformed JSON/);
});

Deno.test("a deferred constraint fails the commit, and not a statement that is not there", () => {
  const sql =
    "CREATE TABLE t (a PRIMARY KEY, b REFERENCES t DEFERRABLE INITIALLY DEFERRED); INSERT INTO t VALUES (1, 2)";
  assert.throws(() => run(sql), /The commit failed: FOREIGN KEY/);
});

Deno.test("a migration that turns foreign keys off too late is refused, and loses no rows to a cascade", async () => {
  using project = new Project();
  const execute = (sql: string) => project.json(["database", "execute", "a.db", sql]);
  await execute(
    `CREATE TABLE users (id INTEGER PRIMARY KEY); CREATE TABLE posts (user REFERENCES users ON DELETE CASCADE);
    INSERT INTO users VALUES (1); INSERT INTO posts VALUES (1)`,
  );
  const migration = `PRAGMA defer_foreign_keys=ON; PRAGMA foreign_keys=OFF;
    CREATE TABLE new_users (id INTEGER PRIMARY KEY, name); INSERT INTO new_users (id) SELECT id FROM users;
    DROP TABLE users; ALTER TABLE new_users RENAME TO users; SELECT * FROM posts`;
  assert.match((await execute(migration)).error.message, /Statement 2 failed: .*Put it first.*rolled back/);
  const { data } = await execute(`PRAGMA foreign_keys=OFF; ${migration}`);
  assert.deepEqual([data.rows, data.notes], [[[1]], []]);
});

Deno.test("a dump with its own transaction, pragma and trigger loads, or fails as a whole", async () => {
  using project = new Project();
  const dump = `\ufeffPRAGMA foreign_keys=OFF;\r\nBEGIN TRANSACTION;
    CREATE TABLE t (a REFERENCES later (id)); CREATE VIRTUAL TABLE f USING fts5(body);
    CREATE TRIGGER copy AFTER INSERT ON t BEGIN INSERT INTO f VALUES ('one'); INSERT INTO f VALUES ('two'); END;
    CREATE VIEW broken AS SELECT * FROM gone;
    INSERT INTO t VALUES (1); COMMIT;`;
  const failed = await project.json(["database", "execute", "a.db"], { stdin: `${dump} SELECT nope` });
  assert.match(failed.error.message, /Statement 9 failed: no such column: nope/);
  assert.ok(!existsSync(project.path("a.db")));
  assert.equal((await project.json(["database", "execute", "a.db"], { stdin: dump })).error, undefined);
  assert.deepEqual((await project.json(["database", "query", "a.db", "SELECT * FROM f('two')"])).data.rows, [["two"]]);
  assert.match((await project.run(["database", "schema", "a.db"])).stdout, /view broken\n\nvirtual f\n {2}body/);
  assert.equal((await project.run(["database", "execute", "a.db", "VACUUM", "--no-transaction"])).stderr, "");
});

Deno.test("the command line prints a table or CSV", async () => {
  using project = new Project();
  const sql = `SELECT 1 AS id, 'a,"b"' || char(10) AS text, NULL AS none, 'NULL' AS word, '' AS empty, x'00ff' AS blob`;
  const print = async (...flags: string[]) =>
    (await project.run(["database", "query", ":memory:", sql, ...flags])).stdout;
  assert.equal(await print("--csv"), 'id,text,none,word,empty,blob\n1,"a,""b""\n",,NULL,"",\\x00ff\n');
  assert.equal((await print()).split("\n")[2], String.raw`1  | "a,\"b\"\n" | NULL | "NULL" | ""    | \x00ff`);
});

Deno.test("a connection string that is not a URL is not taken for a file, and its password is not shown", async () => {
  using project = new Project();
  await using server = await connect(project, { args: ["--tools", "database"] });
  const create = (database: string) => server.call("database_execute", { database, sql: "CREATE TABLE t (a)" });
  for (
    const database of [
      "host=db user=ada password=s3cret dbname=app",
      "Server=db;Uid=ada;Pwd=s3cret",
      "postgres:/ada:s3cret@db/app",
      '"mysql://ada:s3cret@db/app"',
      "ada:s3cret@tcp(db)/app",
      "file:dev.db",
    ]
  ) {
    const { text } = await create(database);
    assert.match(text, /address cannot be read/, database);
    assert.doesNotMatch(text, /s3cret/);
  }
  assert.doesNotMatch(project.read(`${project.home}/mcp/logs/calls.log`), /s3cret/);
  assert.deepEqual([...Deno.readDirSync(project.dir)].filter(({ isFile }) => isFile), []);
  for (const database of [":memory:", "./host=db", "ada@home.db", "2026-01-01T09:00.db"]) {
    assert.equal((await create(database)).isError, false, database);
  }
});

Deno.test("a database file is under the path rules, and bad input is named", async () => {
  using project = new Project({ "notes.txt": "This is long enough to be mistaken for a header. ".repeat(9) });
  const codes = await Promise.all([
    ["query", "missing.db", "SELECT 1"],
    ["query", "notes.txt", "SELECT * FROM sqlite_schema"],
    ["query", "oracle://host/db", "SELECT 1"],
    ["query", ":memory:", "SELECT ?", "--params", "[9007199254740993]"],
    ["execute", "../out.db", "CREATE TABLE t (a)"],
    ["execute", "a.db", "CREATE TABLE t (a)", "--sandbox", "read-only"],
    ["execute", "b.db", `ATTACH '${project.path("../out.db")}' AS o`],
    ["execute", "c.db", `VACUUM INTO '${project.path("../out.db")}'`, "--no-transaction"],
  ].map(async (args) => (await project.json(["database", ...args])).error?.code));
  assert.deepEqual(codes, [
    "path_not_found",
    "database_error",
    "invalid_input",
    "invalid_input",
    "path_outside_workspace",
    "permission_denied",
    "database_error",
    "database_error",
  ]);
  assert.ok(!["missing.db", "a.db", "../out.db"].some((name) => existsSync(project.path(name))));
});

Deno.test("the config example of docs/data.md names its databases", async () => {
  using project = new Project({ "data/app.db": "" });
  project.configure(JSON.parse(pageExample("data.md", '"databases"')));
  const run = (DATABASE_URL: string, ...args: string[]) =>
    project.json(["database", ...args], { env: { DATABASE_URL } });
  assert.deepEqual((await run("", "schema")).data.databases, ["local", "production"]);
  assert.equal((await run("", "execute", "local", "CREATE TABLE t (a)")).ok, true);
  assert.match((await run("", "schema", "production")).error.message, /needs its URL in \$DATABASE_URL/);
  assert.equal((await run("data/app.db", "schema", "production")).data.tables[0].name, "t");
  assert.equal((await run("data/app.db", "execute", "production", "DROP TABLE t")).code, 126);
});

Deno.test("a word binds as a number only if it is spelled exactly as one", async () => {
  using project = new Project();
  const execute = (...args: string[]) => project.run(["database", "execute", "a.db", ...args, "--json"]);
  await execute("CREATE TABLE t (n); INSERT INTO t VALUES (0), (1), (2)");
  assert.equal(JSON.parse((await execute("DELETE FROM t WHERE n + 0 < ?", "-p", "1")).stdout).data.rows_affected, 1);
  const numbers = { "-5": "integer", "9223372036854775807": "integer", "0.25": "real" };
  const texts = ["007", "1.50", "1e3", "-0", " 1", "0x10", "9223372036854775808", "Infinity", "true", '{"a": 1.0}'];
  const words = [...Object.keys(numbers), ...texts];
  const sql = `VALUES ${words.map((_, index) => `(typeof(?${index + 1}), CAST(?${index + 1} AS TEXT))`)}`;
  const { stdout, stderr } = await execute(sql, ...words.map((word) => `--params=${word}`));
  assert.deepEqual(JSON.parse(stdout).data.rows, words.map((word) => [numbers[word] ?? "text", word]));
  assert.match(stderr, /1\.50 is bound as text/);
  assert.deepEqual(JSON.parse((await execute("SELECT ?", "-p", '["1"]')).stdout).data.rows, [["1"]]);
});

Deno.test("a script with one stray byte is refused with its line, and stores nothing", async () => {
  using project = new Project();
  const stdin = new Uint8Array([...new TextEncoder().encode("CREATE TABLE t AS SELECT 'é';\n-- caf"), 0xe9]);
  assert.match((await project.json(["database", "execute", "a.db"], { stdin })).error.message, /line 2 /);
  assert.ok(!existsSync(project.path("a.db")));
});

Deno.test("CSV keeps a formula exact and warns of it, or escapes it when asked", async () => {
  using project = new Project();
  const sql = `SELECT '=1+1' AS "@a", -2 AS b, '-1.50' AS c, ' +cmd' AS d, 'x;=1' AS e`;
  const print = (...flags: string[]) => project.run(["database", "query", ":memory:", sql, "--csv", ...flags]);
  const [exact, safe] = await Promise.all([print(), print("--escape-formulas")]);
  assert.equal(exact.stdout, "@a,b,c,d,e\n=1+1,-2,-1.50, +cmd,x;=1\n");
  assert.match(exact.stderr, /3 fields as a formula. --escape-formulas/);
  assert.deepEqual([safe.stdout, safe.stderr], [`'@a,b,c,d,e\n'=1+1,-2,-1.50,' +cmd,"x;=1"\n`, ""]);
});

Deno.test("a schema of 500 tables fits a reply, with every table and its links", async () => {
  using project = new Project();
  const columns = Array.from({ length: 12 }, (_, n) => `attribute_${n} TEXT`);
  const sql = Array.from({ length: 500 }, (_, n) => `CREATE TABLE table_${n} (up REFERENCES table_0, ${columns});`);
  await project.call("database_execute", { database: "a.db", sql: sql.join("") });
  await using server = await connect(project, { args: ["--tools", "database"] });
  const schema = async (table?: string) => (await server.call("database_schema", { database: "a.db", table })).text;
  const all = await schema();
  assert.equal(all.match(/^table_\d+ ~0 rows →table_0$/gm)!.length, 500);
  assert.match(all, /give table a name or a pattern/);
  assert.equal((await schema("table_1*")).match(/attribute_11/g)!.length, 111);
  assert.match(await schema("tabel_499"), /did you mean "table_499"/);
});
