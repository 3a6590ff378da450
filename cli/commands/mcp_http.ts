import { ToolError } from "../../core/base/error.ts";
import { LOOPBACK } from "../../core/base/hosts.ts";
import { abortable } from "../../core/base/sleep.ts";
import type { Runtime } from "../../core/call/runtime.ts";
import { serveOverHttp } from "../../core/mcp/http.ts";
import type { ServerOptions } from "../../core/mcp/server.ts";
import { StateFolder, withFileLock } from "../../core/os/state.ts";
import type { Terminal } from "../terminal.ts";

export interface HttpFlags {
  http: string;
  allow_host?: string[];
  no_auth?: boolean;
}

const WILDCARDS = ["0.0.0.0", "[::]"];
const TOKEN_VARIABLE = "HANZO_MCP_TOKEN";

/** Serves until hanzo is interrupted. */
export async function serveHttp(
  runtime: Runtime,
  options: ServerOptions,
  { http, allow_host = [], no_auth }: HttpFlags,
  terminal: Terminal,
): Promise<void> {
  const [, named = "127.0.0.1", digits] = /^(?:(\[[\da-f:]+\]|[\w.-]+):)?(\d{1,5})$/i.exec(http) ?? [];
  if (digits === undefined || Number(digits) > 65_535) {
    throw new ToolError("invalid_input", `--http takes PORT or HOST:PORT, such as 8080, not "${http}".`);
  }
  const host = named.toLowerCase();
  if (no_auth && !LOOPBACK.includes(host)) {
    throw new ToolError(
      "invalid_input",
      `--no-auth would let anyone who can reach ${host} run commands. Leave it out.`,
    );
  }
  const own = WILDCARDS.includes(host) ? machineNames() : [host];
  const hosts = [...LOOPBACK, ...own, ...allow_host.map((name) => name.toLowerCase().replace(/:\d+$/, ""))];
  const { token, source } = no_auth ? { token: undefined, source: undefined } : bearerToken(runtime.scope.home);
  const { signal } = terminal;
  const hostname = host.replace(/[[\]]/g, "");
  const port = serveOverHttp(runtime, { ...options, hostname, port: Number(digits), hosts, token, signal });
  const access = source ? `The bearer token is in ${source}` : "Any program on this machine can call it.";
  terminal.log("info", `Serving MCP at http://${host}:${port}/mcp\n${access}`);
  await abortable(new Promise(() => {}), signal);
}

function machineNames(): string[] {
  const addresses = Deno.networkInterfaces().map(({ family, address }) => family === "IPv6" ? `[${address}]` : address);
  return [Deno.hostname().toLowerCase(), ...addresses];
}

/** The saved token outlasts a restart, so that clients need to be set up only once. */
function bearerToken(home: string): { token: string; source: string } {
  const given = Deno.env.get(TOKEN_VARIABLE)?.trim();
  // The commands that a model runs must not inherit it.
  Deno.env.delete(TOKEN_VARIABLE);
  if (given) return { token: given, source: TOKEN_VARIABLE };
  const folder = new StateFolder(home).folder("mcp").create();
  return withFileLock(folder.pathOf("http_token.lock"), () => {
    let token = new TextDecoder().decode(folder.read("http_token")).trim();
    if (!token) folder.write("http_token", `${token = crypto.getRandomValues(new Uint8Array(32)).toHex()}\n`);
    return { token, source: folder.pathOf("http_token") };
  });
}
