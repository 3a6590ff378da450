import { messageOf, ToolError } from "../base/error.ts";
import { coversRule, isLoopback, notListed } from "../base/hosts.ts";
import { allowsNetwork, listsHosts } from "../config/settings.ts";
import { isConfined, type Scope } from "../policy/scope.ts";
import type { Gateway, Visitor } from "../sandbox/gateway.ts";

export interface Endpoint {
  /** The user named it in the config or the environment, so it stays reachable with the network off. */
  configured?: boolean;
  /** A command has just been started to serve it, so on the loopback no other server is meant. */
  started?: boolean;
}

/** The network, as far as one call may use it. */
export class Network {
  constructor(readonly scope: Scope, readonly signal: AbortSignal, readonly visitor: Visitor) {}

  get enabled(): boolean {
    return allowsNetwork(this.scope.settings);
  }

  /** Whether only `network_hosts` can be reached. */
  get listed(): boolean {
    return listsHosts(this.scope.settings);
  }

  /** Call this before a library opens a connection of its own. */
  check(host: string, { configured }: Endpoint = {}): void {
    if (configured) return;
    this.#checkEnabled(host);
    const { network_hosts } = this.scope.settings.sandbox_policy;
    if (network_hosts && !coversRule(network_hosts, host)) throw new ToolError("permission_denied", notListed(host));
  }

  /** Under `network_hosts`, the address of the proxy that a program outside the sandbox must use. */
  async proxy(): Promise<string | undefined> {
    return this.listed ? `127.0.0.1:${await (await this.#gateway()).port()}` : undefined;
  }

  /** Runs work that reaches a URL through that proxy. A host that is not listed is asked about, or refused. */
  async visiting<T>(url: URL, work: () => Promise<T>): Promise<T> {
    if (!this.listed || !/^https?:$/.test(url.protocol)) return await work();
    const { admitted } = await import("../sandbox/through_gateway.ts");
    return await admitted(url, this.scope, this.visitor, this.signal, work);
  }

  /** Whether something accepts connections at the port of the commands' loopback, over IPv4 or IPv6. */
  async listens(port: number): Promise<boolean> {
    this.#checkEnabled(`localhost:${port}`);
    if (this.#hasOwnLoopback) return await (await this.#gateway()).listensInside(port);
    const attempts = ["127.0.0.1", "::1"].map(async (hostname) => (await Deno.connect({ hostname, port })).close());
    return (await Promise.allSettled(attempts)).some(({ status }) => status === "fulfilled");
  }

  /** `fetch`, under the policy and stopped with the call. */
  async fetch(url: string | URL, init: RequestInit = {}, endpoint?: Endpoint): Promise<Response> {
    const target = URL.parse(url);
    if (target?.protocol !== "http:" && target?.protocol !== "https:") {
      throw new ToolError("invalid_input", "The URL must start with http:// or https://.");
    }
    if (!endpoint?.configured) this.#checkEnabled(target.host);
    const isOwn = endpoint?.started && isLoopback(target.hostname);
    if (isOwn && this.#hasOwnLoopback && !await this.listens(Number(target.port || 80))) {
      throw new ToolError("network_error", `Nothing listens at ${target.host}.`);
    }
    const signal = init.signal ? AbortSignal.any([this.signal, init.signal]) : this.signal;
    try {
      const isDirect = !this.listed || endpoint?.configured || (isOwn && !this.#hasOwnLoopback);
      if (isDirect) return await fetch(target, { ...init, signal });
      const { fetchListed } = await import("../sandbox/through_gateway.ts");
      return await fetchListed(target, { ...init, signal }, this.scope, this.visitor);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof TypeError)) throw error;
      const reason = messageOf(error.cause ?? error).replace(/^error sending request[^)]*\): /, "");
      throw new ToolError("network_error", `The request to ${target.host} failed: ${reason}`, { cause: error });
    }
  }

  get #hasOwnLoopback(): boolean {
    return this.listed && isConfined(this.scope) && Deno.build.os === "linux";
  }

  #checkEnabled(host: string): void {
    if (this.enabled) return;
    const message = `${host} cannot be reached: the network is off. The user can set sandbox_policy.network_access.`;
    throw new ToolError("permission_denied", message);
  }

  async #gateway(): Promise<Gateway> {
    return (await import("../sandbox/gateway.ts")).gatewayFor(this.scope, this.visitor);
  }
}
