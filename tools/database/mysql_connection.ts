import type { Duplex } from "node:stream";
import mysql from "mysql2";
import {
  certificateFile,
  couldNotConnect,
  decodeUrlPart,
  displayUrl,
  parseDatabaseUrl,
  passwordOf,
  serverOf,
  socketNamingHost,
} from "../../core/kit/network.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Target } from "./target.ts";

const CONNECT_MS = 10_000;
const OPTIONS = ["password", "socket", "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key"];
const SSL_MODES = ["DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"];
/** These come before the password is sent. */
const TLS_FAILURES = ["HANDSHAKE_NO_SSL_SUPPORT", "HANDSHAKE_SSL_ERROR"];

/**
 * The options to try in turn: `PREFERRED` has two. Only those named here reach the driver, so that a URL cannot turn on
 * several statements or local files.
 */
export function mysqlPlan(context: ToolContext, target: Target): mysql.ConnectionOptions[] {
  const url = parseDatabaseUrl(target.location);
  context.network.check(serverOf(url), target);
  const options = url.searchParams;
  const socketPath = options.get("socket") ?? undefined;
  const sslMode = options.get("ssl-mode")?.toUpperCase() ??
    (options.get("ssl-ca") ? "VERIFY_CA" : socketPath ? "DISABLED" : "PREFERRED");
  if ([...options.keys()].some((key) => !OPTIONS.includes(key)) || !SSL_MODES.includes(sslMode)) {
    const known = `${OPTIONS.join(", ")}; ssl-mode is one of ${SSL_MODES.join(", ")}`;
    throw new ToolError("invalid_input", `${displayUrl(url)} has an unknown option. The options are ${known}.`);
  }
  const host = url.hostname.replace(/^\[|\]$/g, "") || "localhost";
  const port = Number(url.port) || 3306;
  const plain = {
    host,
    port,
    socketPath,
    user: decodeUrlPart(url.username),
    password: passwordOf(url),
    database: decodeUrlPart(url.pathname.slice(1)) || undefined,
    connectTimeout: CONNECT_MS,
    flags: ["-LOCAL_FILES", "-IGNORE_SPACE"],
    charset: "utf8mb4",
    rowsAsArray: true,
    dateStrings: true,
    jsonStrings: true,
    supportBigNumbers: true,
    bigNumberStrings: true,
  };
  if (sslMode === "DISABLED") return [plain];
  const [ca, cert, key] = ["ssl-ca", "ssl-cert", "ssl-key"].map((option) => {
    const path = options.get(option);
    return path ? certificateFile(context, { path, option, url, isUsers: target.configured }) : undefined;
  });
  const verifyIdentity = sslMode === "VERIFY_IDENTITY";
  const secure = {
    ...plain,
    ssl: { ca, cert, key, rejectUnauthorized: sslMode.startsWith("VERIFY"), verifyIdentity },
    stream: verifyIdentity && !socketPath ? () => socketNamingHost(host, port) : undefined,
  };
  return sslMode === "PREFERRED" ? [secure, plain] : [secure];
}

export class MysqlConnection {
  readonly driver: mysql.Connection;
  /** Rejects when the connection is lost, which the driver does not always tell the statement in flight. */
  readonly #lost = Promise.withResolvers<never>();

  private constructor(readonly options: mysql.ConnectionOptions) {
    this.driver = mysql.createConnection(options).on("error", this.#lost.reject);
  }

  static async open(attempts: mysql.ConnectionOptions[], name: string, signal?: AbortSignal): Promise<MysqlConnection> {
    const [options, ...others] = attempts;
    const connection = new MysqlConnection(options);
    try {
      await connection.wait((done) => connection.driver.connect(done), signal);
      return connection;
    } catch (error) {
      connection.hangUp();
      if (others.length && TLS_FAILURES.includes((error as mysql.QueryError).code)) {
        return await MysqlConnection.open(others, name, signal);
      }
      throw couldNotConnect(name, error);
    }
  }

  /** Waits for a driver's callback, the loss of the connection or the signal. */
  wait<T>(start: (done: (error: unknown, value?: T) => void) => void, signal?: AbortSignal): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const stop = (): void => reject(signal!.reason);
    signal?.throwIfAborted();
    signal?.addEventListener("abort", stop);
    start((error, value) => error ? reject(error) : resolve(value!));
    return Promise.race([promise, this.#lost.promise]).finally(() => signal?.removeEventListener("abort", stop));
  }

  query(sql: string, signal?: AbortSignal): Promise<unknown> {
    return this.wait((done) => this.driver.query(sql, done), signal);
  }

  /** Ends the statement in flight through a second connection. The server runs on if the client merely hangs up. */
  async abandon(name: string): Promise<void> {
    this.driver.pause();
    const killer = await MysqlConnection.open([this.options], name).finally(() => this.hangUp());
    try {
      await killer.query(`KILL ${this.driver.threadId}`);
    } catch (error) {
      if ((error as mysql.QueryError).code !== "ER_NO_SUCH_THREAD") throw error;
    } finally {
      await killer.close();
    }
  }

  async close(): Promise<void> {
    await new Promise((resolve) => this.driver.end(resolve));
    this.hangUp();
  }

  hangUp(): void {
    this.driver.destroy();
    this.socket.destroy();
  }

  get socket(): Duplex {
    return (this.driver as unknown as { stream: Duplex }).stream;
  }
}
