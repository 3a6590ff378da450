// The entries of `network_hosts`. Hosts are compared as a URL spells them, so 0x7f.1 is 127.0.0.1.

export const HOST_FORMS = "example.com, *.example.com or HOST:PORT";

export interface HostRule {
  /** In lower case, with an IPv6 address in brackets. */
  hostname: string;
  /** It stands for the names below `hostname`, and not for that name itself. */
  wildcard: boolean;
  /** Any by default. */
  port?: number;
}

/** `undefined` if the text has none of the forms. */
export function parseHostRule(text: string): HostRule | undefined {
  const bracketed = /^[\da-f.]*(:[\da-f.]*){2,}$/i.test(text) ? `[${text}]` : text;
  const [, star, name, digits] = /^(\*\.)?(\[[\da-f:.]+\]|[^\s*/\\:@?#,[\]]+)(?::(\d{1,5}))?$/i.exec(bracketed) ?? [];
  const hostname = name && URL.parse(`http://${name}`)?.hostname.replace(/\.$/, "");
  const port = digits === undefined ? undefined : Number(digits);
  if (!hostname || hostname.startsWith(".") || (star && isAddress(hostname))) return undefined;
  return port === 0 || (port ?? 0) > 65_535 ? undefined : { hostname, wildcard: !!star, port };
}

/** Whether a hostname in its URL spelling is an IP address. */
export function isAddress(hostname: string): boolean {
  return /^(\[.*\]|[\d.]+)$/.test(hostname);
}

/** The hostnames that mean this machine, in their URL spelling. */
export const LOOPBACK: readonly string[] = ["localhost", "127.0.0.1", "[::1]"];

/** Whether a hostname in its URL spelling means this machine. */
export function isLoopback(hostname: string): boolean {
  return LOOPBACK.includes(hostname);
}

/** Why a host was refused, and the way out. */
export function notListed(host: string): string {
  return `${host} cannot be reached: it is not in sandbox_policy.network_hosts. The user can add it there.`;
}

/** Whether the rules allow all that one more rule, or one `HOST:PORT`, stands for. */
export function coversRule(rules: Iterable<string>, text: string): boolean {
  const wanted = parseHostRule(text);
  return !!wanted && [...rules].some((it) => {
    const rule = parseHostRule(it);
    if (!rule || (rule.port !== undefined && rule.port !== wanted.port)) return false;
    if (rule.hostname === wanted.hostname) return rule.wildcard === wanted.wildcard;
    return rule.wildcard && wanted.hostname.endsWith(`.${rule.hostname}`);
  });
}
