// Sends a command's traffic, or one request of hanzo's own, through the gateway.
import { messageOf, passedOn, ToolError } from "../base/error.ts";
import { isLoopback, parseHostRule } from "../base/hosts.ts";
import type { ToolResult } from "../base/result.ts";
import type { Launch } from "../os/child.ts";
import type { Environment } from "../os/environment.ts";
import type { Scope } from "../policy/scope.ts";
import type { Backend } from "./backend.ts";
import { type Gateway, gatewayFor, Visit, type Visitor } from "./gateway.ts";
import { withGitConfig } from "./git_files.ts";
import type { Plan } from "./plan.ts";
import { PROXY_ERROR } from "./proxy_server.ts";
import { PROXY_VARIABLE } from "./upstream.ts";

const MAX_REDIRECTS = 20;
/** A tool's own config may name another proxy, and these beat it. */
const PROXY_SETTINGS = ("HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy npm_config_proxy " +
  "npm_config_https_proxy PIP_PROXY CARGO_HTTP_PROXY YARN_HTTP_PROXY YARN_HTTPS_PROXY").split(" ");

function visitOf({ settings }: Scope, visitor: Visitor, what: string): Visit {
  return new Visit(visitor, what, settings.approval_policy !== "never");
}

/** What a command needs to reach the listed hosts. The launch's `ended` names those that were refused. */
export async function proxied(
  launch: Launch,
  scope: Scope,
  backend: Backend,
  visitor: Visitor,
): Promise<{ launch: Launch; proxy: Plan["proxy"] }> {
  const gateway = gatewayFor(scope, visitor);
  const port = await gateway.port();
  const holder = backend.withoutNetwork && (await gateway.namespace(backend)).pid;
  // Commands reach one another's servers directly, unless the machine's own loopback is wanted too.
  const isDirect = holder && !gateway.hosts.some((it) => isLoopback(parseHostRule(it)!.hostname));
  const env = proxyVariables(launch.env, port, isDirect ? ["localhost", "127.0.0.1", "::1"] : []);
  const visit = gateway.begin(visitOf(scope, visitor, "A command"));
  const ended = async (): Promise<string> => {
    gateway.end(visit);
    return visit.notes + (await launch.ended?.() ?? "");
  };
  return { launch: { ...launch, env, ended }, proxy: { port, holder } };
}

/** Runs a call that a lasting program serves. Meanwhile a person can allow a host, and the result names those refused. */
export async function visiting(scope: Scope, visitor: Visitor, work: () => Promise<ToolResult>): Promise<ToolResult> {
  const gateway = gatewayFor(scope, visitor);
  const visit = gateway.begin(visitOf(scope, visitor, `The tool ${visitor.tool}`));
  const withNotes = (text: string | undefined): string => [text, visit.notes.trimEnd()].filter(Boolean).join("\n");
  try {
    const result = await work();
    return { ...result, text: withNotes(result.text) };
  } catch (error) {
    if (!(error instanceof ToolError) || !visit.notes) throw error;
    throw passedOn(error, error.message, { text: withNotes(error.text), data: error.data });
  } finally {
    gateway.end(visit);
  }
}

function proxyVariables(env: Environment, port: number, direct: string[]): Environment {
  const url = `http://127.0.0.1:${port}`;
  const java = ["http", "https"].map((it) => `-D${it}.proxyHost=127.0.0.1 -D${it}.proxyPort=${port}`).join(" ") +
    ` -Dhttp.nonProxyHosts=${direct[0] ?? ""} -Daether.connector.http.useSystemProperties=true`;
  return withGitConfig(
    {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => !PROXY_VARIABLE.test(name))),
      ...Object.fromEntries(PROXY_SETTINGS.map((name) => [name, url])),
      ...Object.fromEntries(["NO_PROXY", "no_proxy", "npm_config_noproxy"].map((name) => [name, direct.join(",")])),
      ...Object.fromEntries(["MAVEN_OPTS", "GRADLE_OPTS"].map((name) => [name, `${env[name] ?? ""} ${java}`.trim()])),
      NODE_USE_ENV_PROXY: "1",
    },
    "http.proxy",
    url,
  );
}

/** Runs work that connects to the URL's host through the proxy, once that host is allowed. */
export async function admitted<T>(
  url: URL,
  scope: Scope,
  visitor: Visitor,
  signal: AbortSignal,
  work: (gateway: Gateway) => Promise<T>,
): Promise<T> {
  const gateway = gatewayFor(scope, visitor);
  const visit = gateway.begin(visitOf(scope, visitor, `The tool ${visitor.tool}`));
  const end = (): void => gateway.end(visit);
  signal.addEventListener("abort", end);
  try {
    const route = await gateway.route(url, visit);
    if ("socket" in route) route.socket.destroy();
    return await work(gateway);
  } catch (error) {
    signal.throwIfAborted();
    // A browser that was redirected knows only that its proxy failed.
    const [why] = visit.refused.values();
    const failure = [...visit.failures].find((it) => it.includes(url.host));
    if (failure) throw new ToolError("network_error", failure);
    throw why && /ERR_TUNNEL/.test(messageOf(error)) ? new ToolError("permission_denied", why) : error;
  } finally {
    signal.removeEventListener("abort", end);
    end();
  }
}

/** `fetch`, with each redirect judged like the first request. */
export async function fetchListed(url: URL, init: RequestInit, scope: Scope, visitor: Visitor): Promise<Response> {
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const send = async (gateway: Gateway): Promise<Response> =>
      await fetch(url, { ...init, redirect: "manual", client: await gateway.client() } as RequestInit);
    const response = await admitted(url, scope, visitor, init.signal!, send);
    if (response.headers.has(PROXY_ERROR)) {
      throw new ToolError(
        response.status === 403 ? "permission_denied" : "network_error",
        (await response.text()).trim(),
      );
    }
    const location = [301, 302, 303, 307, 308].includes(response.status) && response.headers.get("location");
    const next = location && init.redirect !== "manual" && URL.parse(location, url);
    if (!next || !/^https?:$/.test(next.protocol)) return response;
    await response.body?.cancel();
    if (init.redirect === "error") throw new ToolError("network_error", `${url.host} redirected to ${next.host}.`);
    if (response.status < 307 && init.body) init = { ...init, method: "GET", body: undefined };
    // Any header may hold a credential.
    if (next.origin !== url.origin) init = { ...init, headers: undefined };
    url = next;
  }
  throw new ToolError("network_error", `${url.host} redirected more than ${MAX_REDIRECTS} times.`);
}
