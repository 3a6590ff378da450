import { existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import pg from "pg";
import { findProgram } from "../../core/os/programs.ts";
import { makeCertificates } from "./certificates.ts";
import { skipUnless } from "./needs.ts";
import { ServerFolder } from "./server_folder.ts";

export const POSTGRES_PASSWORD = "pg-s3cret-word";

/** Debian keeps the server's programs off PATH. */
const INITDB = findProgram("initdb", Deno.cwd()) ?? globSync("/usr/lib/postgresql/*/bin/initdb").at(-1);
const BIN = INITDB && dirname(Deno.realPathSync(INITDB));

/** For `Deno.test({ ignore: lacksPostgres("suite") })`. */
export function lacksPostgres(suite: string, { pgvector = false } = {}) {
  if (!BIN || !pgvector) return skipUnless(BIN !== undefined, suite, "PostgreSQL");
  const config = join(BIN, "pg_config");
  const share = existsSync(config) && new Deno.Command(config, { args: ["--sharedir"] }).outputSync().stdout;
  const found = share && existsSync(join(new TextDecoder().decode(share).trim(), "extension/vector.control"));
  return skipUnless(found, suite, "PostgreSQL with pgvector");
}

/**
 * Starts a private server on a free loopback port. Use it as `await using postgres = await startPostgres()`.
 * With `tlsRules`, the lines of its pg_hba.conf, it has TLS.
 */
export async function startPostgres({ tlsRules }: { tlsRules?: string[] } = {}) {
  const folder = new ServerFolder();
  const data = join(folder.path, "data");
  const passwordFile = join(folder.path, "password");
  Deno.writeTextFileSync(passwordFile, POSTGRES_PASSWORD);
  const account = ["--username=hanzo", `--pwfile=${passwordFile}`, "--auth=scram-sha-256"];
  await folder.run(join(BIN!, "initdb"), ["-D", data, ...account, "--encoding=UTF8", "--locale=C", "--no-sync"]);
  const urlOf = (port: number, name: string) => `postgres://hanzo:${POSTGRES_PASSWORD}@127.0.0.1:${port}/${name}`;
  const settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "jit=off"];
  if (tlsRules) {
    makeCertificates(data);
    Deno.writeTextFileSync(join(data, "pg_hba.conf"), tlsRules.join("\n"));
    settings.push("ssl=on", "ssl_ca_file=ca.crt");
  }
  const port = await folder.serve(
    join(BIN!, "postgres"),
    (port) => ["-D", data, "-p", String(port), ...settings.flatMap((it) => ["-c", it])],
    "ready to accept connections",
  );
  const url = urlOf(port, "postgres");
  let databases = 0;

  async function query(sql: string, values: unknown[] = [], connectionString = url) {
    const client = new pg.Client({ connectionString });
    await client.connect();
    try {
      return [await client.query(sql, values)].flat().at(-1)!.rows;
    } finally {
      await client.end();
    }
  }

  return {
    url,
    query,
    /** Holds the certificates. */
    data,
    /** Makes an empty database, and returns its URL. */
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(`CREATE DATABASE ${name}`);
      return urlOf(port, name);
    },
    [Symbol.asyncDispose]: () => folder.stop("SIGQUIT"),
  };
}

const PGBOUNCER = findProgram("pgbouncer", Deno.cwd()) ?? ["/usr/sbin/pgbouncer"].find(existsSync);

export function lacksPgBouncer(suite: string) {
  return lacksPostgres(suite, { pgvector: true }) || skipUnless(Boolean(PGBOUNCER), suite, "PgBouncer");
}

/** Pools transactions, for clients that must use TLS. With one connection to share, what one leaves the next finds. */
export async function startPgBouncer(serverUrl: string) {
  const folder = new ServerFolder();
  makeCertificates(folder.path);
  Deno.writeTextFileSync(`${folder.path}/users`, `"hanzo" "${POSTGRES_PASSWORD}"\n`);
  const url = new URL(serverUrl);
  const configure = (port: number) => {
    const lines = [
      `[databases]\n* = host=127.0.0.1 port=${url.port}`,
      `[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =`,
      "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 1",
      "client_tls_sslmode = require\nclient_tls_cert_file = server.crt\nclient_tls_key_file = server.key",
    ];
    Deno.writeTextFileSync(`${folder.path}/pgbouncer.ini`, `${lines.join("\n")}\n`);
    return ["pgbouncer.ini"];
  };
  url.port = String(await folder.serve(PGBOUNCER!, configure, "process up"));
  return { url: url.href, [Symbol.asyncDispose]: () => folder.stop("SIGKILL") };
}
