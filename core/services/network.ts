import { messageOf, ToolError } from "../base/error.ts";
import { allowsNetwork } from "../config/settings.ts";
import type { Scope } from "../policy/scope.ts";

export interface Endpoint {
  /** The user named it in the config or the environment, so it stays reachable with the network off. */
  configured?: boolean;
}

/** The network, as far as one call may use it. */
export class Network {
  constructor(readonly scope: Scope, readonly signal: AbortSignal) {}

  get enabled(): boolean {
    return allowsNetwork(this.scope.settings);
  }

  /** Call this before a library opens a connection of its own. */
  check(host: string, { configured }: Endpoint = {}): void {
    if (this.enabled || configured) return;
    const message = `${host} cannot be reached: the network is off. The user can set sandbox_policy.network_access.`;
    throw new ToolError("permission_denied", message);
  }

  /** Whether something on this machine accepts connections at the port, over IPv4 or IPv6. */
  async listens(port: number): Promise<boolean> {
    this.check(`localhost:${port}`);
    const attempts = ["127.0.0.1", "::1"].map(async (hostname) => (await Deno.connect({ hostname, port })).close());
    return (await Promise.allSettled(attempts)).some(({ status }) => status === "fulfilled");
  }

  /** `fetch`, under the policy and stopped with the call. */
  async fetch(url: string | URL, init: RequestInit = {}, endpoint?: Endpoint): Promise<Response> {
    const target = URL.parse(url);
    if (target?.protocol !== "http:" && target?.protocol !== "https:") {
      throw new ToolError("invalid_input", "The URL must start with http:// or https://.");
    }
    this.check(target.host, endpoint);
    const signal = init.signal ? AbortSignal.any([this.signal, init.signal]) : this.signal;
    try {
      return await fetch(target, { ...init, signal });
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof TypeError)) throw error;
      const reason = messageOf(error.cause ?? error).replace(/^error sending request[^)]*\): /, "");
      throw new ToolError("network_error", `The request to ${target.host} failed: ${reason}`, { cause: error });
    }
  }
}
