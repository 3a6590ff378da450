import assert from "node:assert/strict";
import { lacksMariadb, startMariadb } from "../../support/mariadb.ts";
import { lacksPgBouncer, lacksPostgres, startPgBouncer, startPostgres } from "../../support/postgres.ts";
import { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";

/** A URL, what connecting to it gives, and variables. */
type Case = [url: string, expected: "tls" | "plain" | RegExp, env?: Record<string, string>];

async function checkConnections(isEncrypted: string, certificates: string, cases: Case[]) {
  using project = new Project();
  for (const name of ["ca.crt", "other.crt", "client.crt"]) {
    Deno.copyFileSync(`${certificates}/${name}`, project.path(name));
  }
  Deno.copyFileSync(`${certificates}/client.key`, project.path("client-key"));
  for (const [url, expected, env] of cases) {
    const { data, error } = await project.json(["database", "query", url, isEncrypted], { env });
    const outcome = error?.message ?? (data.rows[0].at(-1) ? "tls" : "plain");
    assert.match(outcome, typeof expected === "string" ? new RegExp(`^${expected}$`) : expected, `${url}: ${outcome}`);
  }
}

Deno.test("sslmode means what it does to psql", { ignore: lacksPostgres("PostgreSQL with TLS") }, async () => {
  const tlsRules = [
    "host postgres all 127.0.0.1/32 scram-sha-256",
    "hostssl test_1 all 127.0.0.1/32 scram-sha-256",
    "hostnossl test_2 all 127.0.0.1/32 scram-sha-256",
    "hostssl test_3 all 127.0.0.1/32 cert",
  ];
  const started = await Promise.all([startPostgres({ tlsRules }), startPostgres()]);
  await using secure = started[0], bare = started[1];
  const { url, createDatabase } = secure;
  const [onlyTls, onlyPlain, byCertificate] = [await createDatabase(), await createDatabase(), await createDatabase()];
  const misnamed = url.replace("127.0.0.1", "localhost");
  await checkConnections("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()", secure.data, [
    [url, "tls"],
    [bare.url, "plain"],
    [onlyPlain, "plain"],
    [`${url}?sslmode=disable`, "plain"],
    [`${url}?sslmode=allow`, "plain"],
    [`${onlyTls}?sslmode=allow`, "tls"],
    [url, "tls", { PGSSLMODE: "require" }],
    [bare.url, /does not support SSL/, { PGSSLMODE: "require" }],
    [`${url}?sslmode=require&sslrootcert=other.crt`, /certificate/i],
    [`${misnamed}?sslmode=verify-ca&sslrootcert=ca.crt`, "tls"],
    [`${misnamed}?sslmode=verify-full&sslrootcert=ca.crt`, /localhost.*cert/i],
    [`${url}?sslmode=verify-full&sslrootcert=ca.crt`, "tls"],
    [`${url}?sslrootcert=system`, /certificate/i],
    [`${url}?sslrootcert=system`, "tls", { SSL_CERT_FILE: `${secure.data}/ca.crt` }],
    [`${byCertificate}?sslmode=require`, /client certificate/],
    [`${byCertificate}?sslmode=require&sslcert=client.crt&sslkey=client-key`, "tls"],
  ]);
});

Deno.test("ssl-mode means what it does to MySQL's client", { ignore: lacksMariadb("MariaDB with TLS") }, async () => {
  const started = await Promise.all([startMariadb("word", "IP:127.0.0.1"), startMariadb("word", "DNS:localhost")]);
  await using byAddress = started[0], byName = started[1];
  const { url } = byAddress;
  const cipher = "SHOW SESSION STATUS LIKE 'Ssl_cipher'";
  await byAddress.query("GRANT ALL ON *.* TO known@'127.0.0.1' IDENTIFIED BY 'word' REQUIRE X509");
  const known = url.replace("hanzo:", "known:");
  await checkConnections(cipher, byAddress.folder, [
    [url, "tls"],
    [`${url}?ssl-mode=preferred`, "tls"],
    [`${url}?ssl-mode=DISABLED`, "plain"],
    [`${url}?ssl-ca=other.crt`, /certificate/i],
    [`${url}?ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.crt`, "tls"],
    [known, /Access denied/],
    [`${known}?ssl-cert=client.crt&ssl-key=client-key`, "tls"],
  ]);
  await checkConnections(cipher, byName.folder, [
    [`${byName.url}?ssl-ca=ca.crt`, "tls"],
    [`${byName.url}?ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.crt`, /127\.0\.0\.1 is not in the cert/],
  ]);
});

Deno.test("behind PgBouncer in transaction mode", { ignore: lacksPgBouncer("PgBouncer") }, async (t) => {
  await using postgres = await startPostgres();
  await using pooler = await startPgBouncer(postgres.url);
  using project = new Project();
  const database = (verb: string, ...args: string[]) => project.json(["database", verb, pooler.url, ...args]);

  await t.step("no setting passes to the next client, and the server's connection is kept", async () => {
    const session = () =>
      postgres.query(
        "SELECT pg_backend_pid(), current_setting('statement_timeout') a, current_setting('extra_float_digits') b",
        [],
        `${pooler.url}?sslmode=no-verify`,
      );
    const before = await session();
    assert.equal((await database("execute", "CREATE TABLE t (a int)")).error, undefined);
    assert.equal((await database("execute", "VACUUM", "--no-transaction")).error, undefined);
    assert.equal((await database("execute", "INSERT INTO t VALUES ($1)", "-p", "7")).data.rows_affected, 1);
    assert.deepEqual((await database("query", "SELECT a, current_setting('statement_timeout') FROM t")).data.rows, [
      [7, "130s"],
    ]);
    assert.equal((await database("query", "SELECT nope")).error.code, "database_error");
    assert.equal((await database("schema")).data.tables[0].name, "t");
    assert.deepEqual(await session(), before);
  });

  await t.step("the deadline stops the statement on the server", async () => {
    const args = ["database", "query", pooler.url, "SELECT pg_sleep(600)"];
    assert.equal((await project.json(args, { env: { HANZO_TIMEOUT_DATABASE: "1" } })).code, 124);
    const sleeping = () => postgres.query("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    await until("the statement to end", async () => !(await sleeping()).length, 8);
  });

  await t.step("the shared store works", async () => {
    project.configure({ shared_store: pooler.url });
    assert.equal((await project.json(["memory", "store", "Deploy on Mondays"])).error, undefined);
    assert.equal((await project.json(["memory", "recall", "deploy"])).data.memories.length, 1);
  });
});
