// An HTTP proxy that goes only where it is told that it may.
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import { unescape } from "node:querystring";
import { type Duplex, pipeline } from "node:stream";
import { connect as connectTls } from "node:tls";
import { messageOf, ToolError } from "../base/error.ts";
import { bare, portOf } from "./upstream.ts";

/** The way to one host: a connection that is open already, its checked addresses, or the user's own proxy. */
export type Route = { socket: Socket } | { addresses: string[] } | { upstream: URL };
/** Throws `permission_denied` for a host that may not be reached. */
export type Router = (target: URL) => Promise<Route>;

/** Marks an answer that the proxy gave in a server's place. */
export const PROXY_ERROR = "x-hanzo-proxy-error";
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|upgrade|expect|host)$/i;
const MAX_CONNECTIONS = 1024;
const CONNECT_MS = 30_000;

export class ProxyServer {
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Duplex>();

  /** `failed` hears why the user's own proxy gave no tunnel, since clients show only a status. */
  constructor(readonly route: Router, readonly failed: (why: string) => void) {}

  /** Serves at a Unix socket, or else at a free port of the loopback, which it returns. */
  async listen(path?: string): Promise<number> {
    const server = createServer({ requestTimeout: 0 }, (asked, reply) => void this.#forward(asked, reply));
    server.maxConnections = MAX_CONNECTIONS;
    server.on("connection", (socket) => this.#keep(socket));
    server.on("connect", (asked, client, head) => void this.#tunnel(asked, client, head));
    this.#servers.push(server);
    await once(server.listen(path ? { path } : { host: "127.0.0.1", port: 0 }).unref(), "listening");
    return path ? 0 : (server.address() as { port: number }).port;
  }

  close(): void {
    for (const server of this.#servers) server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #keep<S extends Duplex>(socket: S): S {
    this.#sockets.add(socket);
    // The other end learns of a failure by its own connection closing.
    return socket.on("error", () => {}).on("close", () => this.#sockets.delete(socket));
  }

  async #tunnel(asked: IncomingMessage, client: Duplex, head: Uint8Array): Promise<void> {
    this.#keep(client);
    try {
      const target = targetOf(`https://${asked.url}`);
      const route = await this.route(target);
      const socket = "upstream" in route
        ? await this.#tunnelVia(route.upstream, target)
        : this.#keep(await dial(route, target));
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      if (head.length) socket.write(head);
      const broken = (error: unknown): void => void (error && [client, socket].map((it) => it.destroy()));
      pipeline(client, socket, broken);
      pipeline(socket, client, broken);
    } catch (error) {
      const [status, reason, body] = answerTo(error);
      const length = new TextEncoder().encode(body).length;
      client.end(`HTTP/1.1 ${status} ${reason}\r\nContent-Length: ${length}\r\nConnection: close\r\n\r\n${body}`);
    }
  }

  async #tunnelVia(upstream: URL, target: URL): Promise<Socket> {
    try {
      const socket = this.#keep(await dial({ upstream }, target));
      await askForTunnel(socket, upstream, target);
      return socket;
    } catch (error) {
      this.failed(`The user's own proxy gave no way to ${target.host}. ${messageOf(error)}`);
      throw error;
    }
  }

  async #forward(asked: IncomingMessage, reply: ServerResponse): Promise<void> {
    const fail = (error: unknown): void => {
      if (reply.headersSent) return void reply.destroy();
      const [status, reason, body] = answerTo(error);
      reply.writeHead(status, reason, { [PROXY_ERROR]: "1", "content-type": "text/plain; charset=utf-8" }).end(body);
    };
    try {
      const target = targetOf(asked.url!);
      if (target.protocol !== "http:") throw new ToolError("invalid_input", "Only http: is forwarded. Use CONNECT.");
      const route = await this.route(target);
      const socket = this.#keep(await dial(route, target));
      const upstream = "upstream" in route ? route.upstream : undefined;
      // The path goes as it was sent, since parsing would change `..` and some escapes.
      const path = asked.url!.replace(/^[^/]*\/\/[^/?#\\]*\/?/, "/");
      const sent = request({
        createConnection: () => socket,
        method: asked.method,
        path: upstream ? `http://${target.host}${path}` : path,
        headers: ["Host", target.host, ...endToEnd(asked), ...Object.entries(loginFor(upstream)).flat()],
      }, (answer) => {
        try {
          reply.writeHead(answer.statusCode!, answer.statusMessage, endToEnd(answer)).flushHeaders();
          pipeline(answer, reply, () => socket.destroy());
        } catch (error) {
          fail(error);
        }
      });
      reply.on("close", () => socket.destroy());
      asked.pipe(sent.on("error", fail));
    } catch (error) {
      fail(error);
    }
  }
}

function targetOf(text: string): URL {
  const target = URL.parse(text);
  if (target) return target;
  throw new ToolError("invalid_input", "This is hanzo's proxy, and the request names no host.");
}

function endToEnd({ rawHeaders }: IncomingMessage): string[] {
  return rawHeaders.filter((_, index) => !HOP_BY_HOP.test(rawHeaders[index - index % 2]));
}

function loginFor(proxy?: URL): Record<string, string> {
  if (!proxy?.username) return {};
  const login = new TextEncoder().encode(unescape(`${proxy.username}:${proxy.password}`));
  return { "Proxy-Authorization": `Basic ${login.toBase64()}` };
}

function answerTo(error: unknown): [status: number, reason: string, body: string] {
  const refused = error instanceof ToolError && error.code === "permission_denied";
  return [refused ? 403 : 502, refused ? "Not in hanzo's network_hosts" : "Bad Gateway", `${messageOf(error)}\n`];
}

async function dial(route: Route, target: URL): Promise<Socket> {
  if ("socket" in route) return route.socket;
  const far = "upstream" in route ? route.upstream : target;
  const [host, port] = [bare(far.hostname), portOf(far)];
  const isSecure = "upstream" in route && far.protocol === "https:";
  const options = { host, port, allowHalfOpen: true, noDelay: true };
  // No second look-up, which could give another answer than the one that was checked.
  const socket = "addresses" in route
    ? connect({
      ...options,
      autoSelectFamily: true,
      lookup: (_name, _options, found) => found(null, route.addresses.map((it) => ({ address: it, family: isIP(it) }))),
    })
    : isSecure
    ? connectTls({ ...options, servername: isIP(host) ? undefined : host })
    : connect(options);
  try {
    await once(socket, isSecure ? "secureConnect" : "connect", { signal: AbortSignal.timeout(CONNECT_MS) });
    return socket;
  } catch (error) {
    socket.destroy();
    throw new ToolError("network_error", `${far.host} did not answer: ${messageOf(error) || "connection failed"}.`);
  }
}

async function askForTunnel(socket: Socket, proxy: URL, target: URL): Promise<void> {
  const path = `${target.hostname}:${portOf(target)}`;
  const headers = { Host: path, ...loginFor(proxy) };
  const sent = request({ createConnection: () => socket, method: "CONNECT", path, headers }).end();
  const [{ statusCode }, , head] = await once(sent, "connect");
  if (statusCode === 200) return void (head.length && socket.unshift(head));
  socket.destroy();
  const hint = [401, 407].includes(statusCode) ? " Check the login in HTTPS_PROXY." : "";
  throw new ToolError("network_error", `${proxy.host} answered ${statusCode}.${hint}`);
}
