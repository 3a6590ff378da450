import { ToolError } from "../base/error.ts";

export type Environment = Record<string, string>;

/** The packed form's header moves variables that would upset Deno behind this prefix. */
export const STASH_PREFIX = "HANZO_USER_";
/** Set by that header, with the names of the variables that it set for Deno alone. */
export const OWN_VARIABLES = "HANZO_OWN_VARIABLES";

const MINIMAL =
  /^(HOME|LANG|LANGUAGE|LC_\w+|LOGNAME|PATH|SHELL|TMPDIR|TZ|USER|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/;

let environmentOfCall: () => Environment | undefined = () => undefined;

/** For a process that makes other commands' calls, each under that command's environment. */
export function useCallEnvironments(current: () => Environment | undefined): void {
  environmentOfCall = current;
}

/** One variable of the command that made the current call. */
export function variable(name: string): string | undefined {
  const environment = environmentOfCall();
  return environment ? environment[name] : Deno.env.get(name);
}

/** The environment exactly as the user gave it to hanzo. */
export function userEnvironment(): Environment {
  const ofCall = environmentOfCall();
  if (ofCall) return { ...ofCall };
  const entries = Object.entries(Deno.env.toObject());
  const own = [OWN_VARIABLES, ...Deno.env.get(OWN_VARIABLES)?.split(" ") ?? []];
  const kept = entries.filter(([name]) => !own.includes(name));
  return Object.fromEntries(
    kept.map(([name, value]) => [name.startsWith(STASH_PREFIX) ? name.slice(STASH_PREFIX.length) : name, value]),
  );
}

/** Enough to run programs, and nothing that holds a secret. */
export function minimalEnvironment(): Environment {
  return Object.fromEntries(Object.entries(userEnvironment()).filter(([name]) => MINIMAL.test(name)));
}

/** `HANZO_HOME`, or `~/.hanzo`. */
export function hanzoHome(): string {
  const chosen = Deno.env.get("HANZO_HOME");
  if (chosen) return chosen.startsWith("/") ? chosen : `${Deno.cwd()}/${chosen}`;
  const home = Deno.env.get("HOME") || homeOnRecord();
  if (!home) throw new ToolError("invalid_config", "Neither HOME nor HANZO_HOME is set. Set one of them.");
  return `${home}/.hanzo`;
}

/** Some MCP clients start servers with no HOME. */
function homeOnRecord(): string | undefined {
  const accounts = Deno.readTextFileSync("/etc/passwd").split("\n").map((line) => line.split(":"));
  return accounts.find((fields) => fields[2] === String(Deno.uid()))?.[5];
}
