// What a URL and the PG* variables mean to psql, as options for `pg`. This loads `pg`, so import it lazily.
import { Readable } from "node:stream";
import type { ConnectionOptions } from "node:tls";
// @ts-types="@types/pg"
import pg from "pg";
// @ts-ignore: the package has no types.
import pgpass from "pgpass/lib/helper.js";
import { ToolError } from "../base/error.ts";
import { type Environment, userEnvironment } from "../os/environment.ts";
import { statIfPresent } from "../os/paths.ts";
import type { ServiceContext } from "./context.ts";
import { certificateFile, decodeUrlPart, displayUrl, parseDatabaseUrl, passwordOf, serverOf } from "./database_url.ts";
import type { Endpoint } from "./network.ts";

/** `Client` is the class to make of them, as `pg.Pool` does by itself. */
export type PostgresOptions = pg.ClientConfig & { Client: typeof pg.Client };

const CONNECT_SECONDS = 10;
const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const FILE_OPTIONS = ["sslcert", "sslkey", "sslrootcert"];
/** `pg`'s own spellings, as values of `ssl` or `sslmode`. */
const MODE_ALIASES = new Map([
  ["true", "verify-full"],
  ["1", "verify-full"],
  ["false", "disable"],
  ["0", "disable"],
  ["no-verify", "require"],
]);
const TIMEOUT_OPTIONS = ["statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout", "query_timeout"];
/** These prove who the user is, so they are not sent to a host that a model chose. */
const CREDENTIALS = ["PGPASSWORD", "PGPASSFILE", "HOME", "PGSSLCERT", "PGSSLKEY"];

/** `pg` fills what is left empty from the process's variables, which may be those of another command. */
class Client extends pg.Client {
  declare connectionParameters: object;

  constructor(config: pg.ClientConfig) {
    super(config);
    Object.assign(this.connectionParameters, { options: config.options, replication: undefined });
  }
}

/** The server's name for messages, and the options to try in turn: `prefer` and `allow` have two. */
export function connectionPlan(
  context: ServiceContext,
  text: string,
  endpoint: Endpoint,
): { name: string; attempts: PostgresOptions[] } {
  const url = parseDatabaseUrl(text);
  const given = url.searchParams;
  const env = userEnvironment();
  if (!endpoint.configured && context.scope.driver === "model") CREDENTIALS.forEach((name) => delete env[name]);
  if (env.PGHOST && !url.hostname && !given.get("host")) given.set("host", env.PGHOST);
  if (env.PGPORT && !url.port && !given.get("port")) given.set("port", env.PGPORT);
  context.network.check(serverOf(url), endpoint);

  const host = given.get("host") || decodeUrlPart(url.hostname).replace(/^\[|\]$/g, "") || "localhost";
  const port = Number(given.get("port") || url.port || 5432);
  const user = given.get("user") || decodeUrlPart(url.username) || env.PGUSER || env.USER || env.LOGNAME;
  const database = decodeUrlPart(url.pathname.slice(1)) || given.get("dbname") || env.PGDATABASE || user;
  const seconds = Number(given.get("connect_timeout") || env.PGCONNECT_TIMEOUT) || CONNECT_SECONDS;
  const common = {
    ...Object.fromEntries([...given].filter(([name]) => TIMEOUT_OPTIONS.includes(name))),
    Client,
    host,
    port,
    user,
    database,
    // As a function, even an empty one keeps `pg` from looking for another.
    password: async () =>
      passwordOf(url) || env.PGPASSWORD || await savedPassword({ host, port, user, database }, env) || "",
    options: given.get("options") || env.PGOPTIONS,
    application_name: given.get("application_name") || env.PGAPPNAME || "hanzo",
    client_encoding: "utf8",
    connectionTimeoutMillis: seconds * 1000,
    keepAlive: true,
  };
  const readFile = (option: string): string | undefined => {
    const own = given.get(option);
    const path = own || env[`PG${option.toUpperCase()}`];
    return path ? certificateFile(context, { path, option, url, isUsers: !own || endpoint.configured }) : undefined;
  };
  const direct = (given.get("sslnegotiation") || env.PGSSLNEGOTIATION) === "direct";
  // As in psql, a socket needs no TLS.
  const choices = host.startsWith("/") ? [false as const] : tlsChoices(given, env, readFile);
  const attempts = choices.map((ssl) => ({ ...common, ssl, sslnegotiation: ssl && direct ? "direct" : "postgres" }));
  return { name: displayUrl(url), attempts: attempts as PostgresOptions[] };
}

function tlsChoices(
  given: URLSearchParams,
  env: Environment,
  readFile: (option: string) => string | undefined,
): (ConnectionOptions | false)[] {
  const usesSystem = (given.get("sslrootcert") || env.PGSSLROOTCERT) === "system";
  const asksForTls = usesSystem || given.has("sslnegotiation") || FILE_OPTIONS.some((name) => given.has(name));
  const spelled = given.get("sslmode") || given.get("ssl") || env.PGSSLMODE || (asksForTls ? "verify-full" : "prefer");
  const mode = MODE_ALIASES.get(spelled) ?? spelled;
  const refuse = (why: string): ToolError => new ToolError("invalid_input", why);
  if (!SSL_MODES.includes(mode)) throw refuse(`sslmode is one of ${SSL_MODES.join(", ")}, and not "${mode}".`);
  if (mode === "disable") return [false];
  if (usesSystem && mode !== "verify-full") throw refuse(`sslrootcert=system needs sslmode=verify-full, not ${mode}.`);
  const ca = usesSystem ? undefined : readFile("sslrootcert");
  const tls = { ca, cert: readFile("sslcert"), key: readFile("sslkey") };
  if (mode === "verify-full") return [tls];
  if (ca && (mode === "verify-ca" || mode === "require")) return [{ ...tls, checkServerIdentity: () => undefined }];
  if (mode === "verify-ca") throw refuse("sslmode=verify-ca needs sslrootcert. For a public CA, use verify-full.");
  const unverified = { ...tls, rejectUnauthorized: false };
  return mode === "require" ? [unverified] : mode === "prefer" ? [unverified, false] : [false, unverified];
}

/** From `~/.pgpass`. Like psql, it ignores a file that others can read. */
function savedPassword(server: object, { PGPASSFILE, HOME }: Environment): Promise<string | undefined> {
  const path = PGPASSFILE || (HOME && `${HOME}/.pgpass`);
  const info = path ? statIfPresent(path) : undefined;
  if (!info?.isFile || info.mode! & 0o077) return Promise.resolve(undefined);
  return new Promise((resolve) => pgpass.getPassword(server, Readable.from([Deno.readTextFileSync(path)]), resolve));
}
