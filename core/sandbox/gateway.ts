// The one way out under `network_hosts`, for commands, the browser and hanzo's own requests.
import { lookup } from "node:dns/promises";
import type { Socket } from "node:net";
import { ToolError } from "../base/error.ts";
import { coversRule, isAddress, isLoopback, notListed, parseHostRule } from "../base/hosts.ts";
import type { Service, Services } from "../base/service.ts";
import { abortable, settlesWithin } from "../base/sleep.ts";
import { type Environment, userEnvironment } from "../os/environment.ts";
import type { Scope } from "../policy/scope.ts";
import type { Ask } from "../protocol/ask.ts";
import { permittedAddresses } from "./addresses.ts";
import type { Backend } from "./backend.ts";
import { Namespace } from "./namespace.ts";
import { ProxyServer, type Route } from "./proxy_server.ts";
import { bare, portOf, PROXY_VARIABLE, upstreamFor } from "./upstream.ts";

/** The call that wants the network. */
export interface Visitor {
  runtime: Services;
  tool?: string;
  /** `undefined` once nobody can be asked. */
  asker?(): Ask | undefined;
}

const MAX_QUESTIONS = 10;
const MAX_REFUSALS = 20;
/** Behind a proxy, names of the internet often do not resolve at all. */
const UPSTREAM_LOOKUP_MS = 2000;

/** One command or request, while it runs. */
export class Visit {
  /** What a person allowed for this one alone. */
  readonly allowed: string[] = [];
  /** Why each host was refused. */
  readonly refused = new Map<string, string>();
  /** Why the user's own proxy failed. */
  readonly failures = new Set<string>();
  readonly ended = new AbortController();
  questions = 0;

  constructor(readonly visitor: Visitor, readonly what: string, readonly mayAsk: boolean) {}

  /** The lines to tell the caller. */
  get notes(): string {
    return [...this.refused.values(), ...this.failures].map((why) => `hanzo: ${why}\n`).join("");
  }
}

export function gatewayFor({ settings, home }: Scope, { runtime }: Visitor): Gateway {
  const hosts = settings.sandbox_policy.network_hosts!;
  const env = Object.fromEntries(Object.entries(userEnvironment()).filter(([name]) => PROXY_VARIABLE.test(name)));
  return runtime.service(`gateway ${JSON.stringify([hosts, env])}`, () => new Gateway([...hosts], env, home));
}

export class Gateway implements Service {
  readonly #proxy = new ProxyServer((target) => this.route(target), (why) => {
    for (const { failures } of this.#visits) if (failures.size < MAX_REFUSALS) failures.add(why);
  });
  readonly #visits = new Set<Visit>();
  #port?: Promise<number>;
  #namespace?: Promise<Namespace>;
  #client?: Promise<Deno.HttpClient>;
  #asking = Promise.resolve(false);

  /** `hosts` grows by what a person allows for the run. */
  constructor(readonly hosts: string[], readonly env: Environment, readonly home: string) {}

  /** The proxy's port on the loopback. */
  port(): Promise<number> {
    return this.#port ??= this.#proxy.listen();
  }

  /** For a `fetch` through the proxy. */
  client(): Promise<Deno.HttpClient> {
    return this.#client ??= this.port().then((port) =>
      // A kept tunnel would outlast a host that was allowed once.
      Deno.createHttpClient({ proxy: { url: `http://127.0.0.1:${port}` }, poolMaxIdlePerHost: 0 })
    );
  }

  async namespace(backend: Backend): Promise<Namespace> {
    const before = this.#namespace;
    const running = await before?.catch(() => undefined);
    if (running && !running.ended) return running;
    if (this.#namespace === before) {
      this.#namespace = this.port().then((port) => Namespace.open(backend, this.home, this.#proxy, port));
    }
    return await this.#namespace!;
  }

  /** Whether a server that a command started is at this port. */
  async listensInside(port: number): Promise<boolean> {
    return !!(await this.#inside(port))?.destroy();
  }

  begin(visit: Visit): Visit {
    this.#visits.add(visit);
    return visit;
  }

  end(visit: Visit): void {
    this.#visits.delete(visit);
    visit.ended.abort();
  }

  /** The way to a URL's host, or a refusal. Commands share the proxy, so all that are running hear of a refusal. */
  async route(target: URL, only?: Visit): Promise<Route> {
    const [hostname, port] = [target.hostname.replace(/\.$/, ""), portOf(target)];
    const host = `${hostname}:${port}`;
    const socket = isLoopback(hostname) && port !== await this.#port && await this.#inside(port);
    if (socket) return { socket };
    const visits = only ? [only] : [...this.#visits];
    const refuse = (why: string): never => {
      for (const { refused } of visits) if (refused.size < MAX_REFUSALS) refused.set(host, why);
      throw new ToolError("permission_denied", why);
    };
    // Nothing is looked up for a host that is not listed, since a name can carry data too.
    const isHost = parseHostRule(host)?.wildcard === false;
    if (!isHost || !(this.#covers(host, visits) || await this.#ask(host, visits))) refuse(notListed(host));
    const upstream = upstreamFor(target, this.env);
    if (isAddress(hostname) || hostname === "localhost") {
      return upstream ? { upstream } : { addresses: isAddress(hostname) ? [bare(hostname)] : ["127.0.0.1", "::1"] };
    }
    const finding = lookup(hostname, { all: true }).then((all) => all.map(({ address }) => address), () => []);
    const found = !upstream || await settlesWithin(finding, UPSTREAM_LOOKUP_MS) ? await finding : [];
    const addresses = permittedAddresses(this.#rules(visits), found, port);
    const barred = found.find((it) => !addresses.includes(it));
    if (barred && (upstream || !addresses.length)) {
      refuse(
        `${host} cannot be reached: it resolves to the private address ${barred}. ` +
          "The user can add that address to sandbox_policy.network_hosts.",
      );
    }
    if (upstream) return { upstream };
    if (!addresses.length) throw new ToolError("network_error", `The name ${hostname} does not resolve.`);
    return { addresses };
  }

  async close(): Promise<void> {
    for (const visit of this.#visits) this.end(visit);
    (await this.#client)?.close();
    await (await this.#namespace?.catch(() => undefined))?.close();
    this.#proxy.close();
  }

  async #inside(port: number): Promise<Socket | undefined> {
    return await (await this.#namespace?.catch(() => undefined))?.connect(port);
  }

  #rules(visits: readonly Visit[]): string[] {
    return [...this.hosts, ...visits.flatMap(({ allowed }) => allowed)];
  }

  #covers(host: string, visits: readonly Visit[]): boolean {
    return coversRule(this.#rules(visits), host);
  }

  /** One question at a time, since a package manager opens many connections at once. */
  #ask(host: string, visits: readonly Visit[]): Promise<boolean> {
    const visit = visits.findLast((it) => it.mayAsk && it.visitor.asker?.());
    if (!visit) return Promise.resolve(false);
    return this.#asking = this.#asking.then(async () => {
      const { visitor, what, refused, ended: { signal } } = visit;
      const ask = visitor.asker?.();
      if (this.#covers(host, visits)) return true;
      if (!ask || signal.aborted || refused.has(host) || ++visit.questions > MAX_QUESTIONS) return false;
      const asked = ask({
        type: "approval",
        request_id: crypto.randomUUID(),
        tool: visitor.tool ?? "sandbox",
        reason: `${what} wants to connect to ${host}, which is not in sandbox_policy.network_hosts.`,
        detail: host,
        unconfined: false,
        remembers: `every connection to ${host}`,
      }, signal);
      // A question that fails or is withdrawn allows nothing.
      const answer = await abortable(asked, signal).catch(() => undefined);
      const decision = answer && "decision" in answer && !answer.declined ? answer.decision : undefined;
      if (decision === "approved_for_session") this.hosts.push(host);
      else if (decision === "approved") visit.allowed.push(host);
      else refused.set(host, notListed(host));
      return this.#covers(host, visits);
    });
  }
}
