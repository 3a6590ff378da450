import * as z from "zod";
import { withoutSecrets } from "../../core/kit/config.ts";
import { didYouMean } from "../../core/kit/input.ts";
import { PROXY_SEPARATOR } from "../../core/kit/package.ts";
import { fingerprint, userEnvironment } from "../../core/kit/system.ts";
import { type Access, type Scope, ToolError } from "../../core/kit/tool.ts";
import { SERVER_NAME, SERVER_NAME_RULE, type ServerEntry } from "./config.ts";

export type Server = ServerEntry & { name: string };

export const serverName = z.string().regex(SERVER_NAME, SERVER_NAME_RULE);

const MAX_NAME = 64;

export function serversOf({ settings }: Scope): Server[] {
  return Object.entries(settings.mcp_servers ?? {}).map(([name, entry]) => ({ ...entry, name }));
}

export function unknownServer(name: string, scope: Scope): ToolError {
  const hint = didYouMean(name, serversOf(scope).map((it) => it.name));
  return new ToolError("unknown_server", `There is no MCP server named "${name}"${hint}. mcp_list shows them.`);
}

/** Lets a runtime that is running see a server come or go. All other settings wait for the next start. */
export function applyServer({ settings, config }: Scope, name: string, entry?: ServerEntry): void {
  const { [name]: _old, ...others } = settings.mcp_servers ?? {};
  settings.mcp_servers = config.mcp_servers = entry ? { ...others, [name]: entry } : others;
}

/** The server, if it is fit to start. */
export function usableServer(name: string, scope: Scope): Server {
  const server = serversOf(scope).find((it) => it.name === name);
  if (!server) throw unknownServer(name, scope);
  if (server.enabled === false) {
    throw new ToolError("tool_disabled", `The server ${name} is disabled by mcp_servers.${name}.enabled.`);
  }
  if (server.url ? server.command || !URL.canParse(server.url) : !server.command) {
    throw new ToolError("invalid_config", `mcp_servers.${name} needs either a command or a valid url.`);
  }
  return server;
}

export function accessTo({ url, command, args = [] }: Server): Access {
  return url ? { hosts: [new URL(url).host] } : { commands: [[command!, ...args]] };
}

/** Its URL or command line, without secrets. */
export function targetOf({ url, command, args = [] }: ServerEntry): string {
  const words = withoutSecrets(url ? [url] : [command ?? "", ...args]) as string[];
  return words.map((word) => /^[^\s"']+$/.test(word) ? word : JSON.stringify(word)).join(" ");
}

/** Fills in each `${NAME}` from the environment. */
export function expanded(values: Record<string, string> = {}, server: string): Record<string, string> {
  const environment = userEnvironment();
  const fill = (_: string, variable: string): string => {
    if (Object.hasOwn(environment, variable)) return environment[variable];
    throw new ToolError("unavailable", `The server ${server} needs the variable ${variable}. Set it for hanzo.`);
  };
  return Object.fromEntries(Object.entries(values).map(([key, it]) => [key, it.replace(/\$\{(\w+)\}/g, fill)]));
}

/** A name that every client accepts. It depends on nothing but the two names, so it is stable. */
export function proxyName(server: string, tool: string): string {
  const whole = server + PROXY_SEPARATOR + tool;
  if (whole.length <= MAX_NAME && /^[\w-]+$/.test(tool)) return whole;
  return `${whole.replace(/[^\w-]/g, "_").slice(0, MAX_NAME - 9)}_${fingerprint(`${tool}.`).slice(-8)}`;
}
