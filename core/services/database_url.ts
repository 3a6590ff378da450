import { messageOf, ToolError } from "../base/error.ts";
import { userEnvironment } from "../os/environment.ts";
import { realPath, statIfPresent } from "../os/paths.ts";
import type { ServiceContext } from "./context.ts";

/** Options that send the connection somewhere other than the URL's own host. */
const PLACE_OPTIONS = ["host", "port", "socket"];

/** The address in a setting such as `shared_store`: the setting itself, its variable's value, or its `url`. */
export function configuredUrl(entry: string | { url?: string; url_env?: string }, key: string): string {
  if (typeof entry === "string") return entry;
  const { url, url_env } = entry;
  const location = (url_env && userEnvironment()[url_env]) || url;
  if (location) return location;
  if (url_env) throw new ToolError("unavailable", `${key} needs its URL in $${url_env}. Set it.`);
  throw new ToolError("invalid_config", `${key} needs url or url_env.`);
}

/** Parses a server's URL. The error never repeats it, since it may hold a password. */
export function parseDatabaseUrl(text: string): URL {
  // A socket's URL may have a user and no host, which `URL` refuses.
  const url = URL.parse(text) ?? URL.parse(text.replace("@/", "@localhost/"));
  // An unescaped `/`, `?` or `#` in a password moves the rest of it out of the authority.
  const misread = url && !url.password && /\/\/[^/:@]*:[^@]*@/.test(text) && !/:@/.test(text);
  if (url && !misread && !url.hash) return url;
  const form = "SCHEME://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode / ? # and % in the password";
  throw new ToolError("invalid_input", `The database URL cannot be read. Write it as ${form}.`);
}

export function decodeUrlPart(part: string): string {
  return part.replace(/(?:%[\da-f]{2})+/gi, (run) => {
    return new TextDecoder().decode(Uint8Array.fromHex(run.replaceAll("%", "")));
  });
}

export function passwordOf(url: URL): string {
  return url.searchParams.get("password") ?? decodeUrlPart(url.password);
}

/** Where the connection goes, as an approval names it. */
export function serverOf(url: URL): string {
  return url.host + placeOptions(url);
}

/** The URL as results and errors name it: without its password, or any option but those that say where it goes. */
export function displayUrl(url: URL): string {
  return `${url.protocol}//${url.username && `${url.username}@`}${url.host}${url.pathname}${placeOptions(url)}`;
}

/** The text of a certificate or key. It is under the path rules, unless the user's own settings name it. */
export function certificateFile(
  { files }: ServiceContext,
  { path, option, url, isUsers }: { path: string; option: string; url: URL; isUsers?: boolean },
): string {
  if (!isUsers) return new TextDecoder().decode(files.readBytes(path));
  const real = realPath(path, files.scope.workspace);
  if (statIfPresent(real)?.isFile) return Deno.readTextFileSync(real);
  throw new ToolError("path_not_found", `${path}, the ${option} of ${displayUrl(url)}, does not exist.`);
}

export function couldNotConnect(name: string, error: unknown): ToolError {
  const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error)
    .replace(/^SASL: .*password must be.*/, "the server wants a password");
  return new ToolError("unavailable", `Could not connect to ${name}: ${reason}. Check the URL and the server.`);
}

function placeOptions({ searchParams }: URL): string {
  const options = [...searchParams].filter(([name]) => PLACE_OPTIONS.includes(name)).map((pair) => pair.join("="));
  return options.length ? `?${options.join("&")}` : "";
}

/** For an IP address mysql2 names no host to TLS, which would then check the certificate against "localhost". */
export function socketNamingHost(host: string, port: number): object {
  const { connect } = globalThis.process.getBuiltinModule("node:net");
  return Object.assign(connect(port, host).setNoDelay(), { _host: host });
}
