// The proxy that the user's own environment names, such as a company's.
import { ToolError } from "../base/error.ts";
import type { Environment } from "../os/environment.ts";

export const PROXY_VARIABLE = /^(https?|all|no)_proxy$/i;

/** Where hanzo must send a request for this URL, or `undefined` if it goes direct. */
export function upstreamFor(url: URL, env: Environment): URL | undefined {
  const read = (name: string): string | undefined => env[name] || env[name.toUpperCase()];
  const name = [`${url.protocol.slice(0, -1)}_proxy`, "all_proxy"].find(read);
  if (!name || read("no_proxy")?.split(/[\s,]+/).some((entry) => exempts(entry.toLowerCase(), url))) return undefined;
  const proxy = URL.parse(read(name)!.includes("://") ? read(name)! : `http://${read(name)}`);
  if (proxy?.protocol === "http:" || proxy?.protocol === "https:") return proxy;
  throw new ToolError("network_error", `With network_hosts, ${name.toUpperCase()} must be an http: or https: proxy.`);
}

export function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === "https:" ? 443 : 80));
}

/** A hostname as a socket takes it. */
export function bare(hostname: string): string {
  return hostname.replace(/^\[|\]$/g, "");
}

function exempts(entry: string, url: URL): boolean {
  const host = bare(url.hostname);
  if (entry === "*" || entry === host) return true;
  const [, name, port] = /^(?:\*?\.)?(.*?)(?::(\d+))?$/.exec(entry)!;
  return !!name && (!port || Number(port) === portOf(url)) && (host === bare(name) || host.endsWith(`.${name}`));
}
