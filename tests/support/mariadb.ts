import { existsSync } from "node:fs";
import mysql from "mysql2/promise";
import { findProgram } from "../../core/os/programs.ts";
import { makeCertificates } from "./certificates.ts";
import { skipUnless } from "./needs.ts";
import { ServerFolder } from "./server_folder.ts";

const SERVER = findProgram("mariadbd", Deno.cwd()) ?? ["/usr/sbin/mariadbd"].find(existsSync);
/** Debian packs the installer with the server, and a program that it needs with the client. */
const INSTALLER = findProgram("my_print_defaults", Deno.cwd()) && findProgram("mariadb-install-db", Deno.cwd());

export function lacksMariadb(suite: string) {
  return skipUnless(Boolean(SERVER && INSTALLER), suite, "MariaDB");
}

/** Starts a private server on a free loopback port, with one empty database. With `certifiedAs`, it has TLS. */
export async function startMariadb(password: string, certifiedAs?: string) {
  const folder = new ServerFolder();
  const options = [
    "--no-defaults",
    `--datadir=${folder.path}/data`,
    `--tmpdir=${folder.path}`,
    "--innodb-log-file-size=4M",
  ];
  await folder.run(INSTALLER!, [...options, "--skip-test-db", "--skip-name-resolve"]);
  Deno.writeTextFileSync(
    `${folder.path}/init.sql`,
    `CREATE DATABASE IF NOT EXISTS app CHARACTER SET utf8mb4;\nGRANT ALL ON *.* TO hanzo@'127.0.0.1' IDENTIFIED BY '${password}' WITH GRANT OPTION;\n`,
  );
  Deno.chmodSync(`${folder.path}/init.sql`, 0o644);
  const serving = [
    `--socket=${folder.path}/socket`,
    `--init-file=${folder.path}/init.sql`,
    "--bind-address=127.0.0.1",
    "--skip-name-resolve",
  ];
  if (certifiedAs) {
    makeCertificates(folder.path, certifiedAs);
    const files = { ca: "ca.crt", cert: "server.crt", key: "server.key" };
    serving.push(...Object.entries(files).map(([option, file]) => `--ssl-${option}=${folder.path}/${file}`));
  }
  const port = await folder.serve(
    SERVER!,
    (port) => [...options, ...serving, `--port=${port}`],
    "ready for connections",
  );
  const url = `mysql://hanzo:${password}@127.0.0.1:${port}/app`;
  return {
    url,
    /** A folder that the server may write. It holds the certificates. */
    folder: folder.path,
    async query(sql: string) {
      const connection = await mysql.createConnection(url);
      return (await connection.query(sql).finally(() => connection.end()))[0] as unknown[];
    },
    [Symbol.asyncDispose]: () => folder.stop("SIGKILL"),
  };
}
