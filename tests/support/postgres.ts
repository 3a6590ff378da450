import { existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import pg from "pg";
import { findProgram } from "../../core/os/programs.ts";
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

/** Starts a private server on a free loopback port. Use it as `await using postgres = await startPostgres()`. */
export async function startPostgres() {
  const folder = new ServerFolder();
  const data = join(folder.path, "data");
  const passwordFile = join(folder.path, "password");
  Deno.writeTextFileSync(passwordFile, POSTGRES_PASSWORD);
  const account = ["--username=hanzo", `--pwfile=${passwordFile}`, "--auth=scram-sha-256"];
  await folder.run(join(BIN!, "initdb"), ["-D", data, ...account, "--encoding=UTF8", "--locale=C", "--no-sync"]);
  const urlOf = (port: number, name: string) => `postgres://hanzo:${POSTGRES_PASSWORD}@127.0.0.1:${port}/${name}`;
  const settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "jit=off"];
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
    /** Makes an empty database, and returns its URL. */
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(`CREATE DATABASE ${name}`);
      return urlOf(port, name);
    },
    [Symbol.asyncDispose]: () => folder.stop("SIGQUIT"),
  };
}
