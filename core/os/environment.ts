import { ToolError } from "../base/error.ts";
import { SECRET_NAME } from "../base/redact.ts";

export type Environment = Record<string, string>;

/** The packed form's header moves variables that would upset Deno behind this prefix. */
export const STASH_PREFIX = "HANZO_USER_";
/** Set by that header, with the names of the variables that it set for Deno alone. */
export const OWN_VARIABLES = "HANZO_OWN_VARIABLES";

const MINIMAL =
  /^(HOME|LANG|LANGUAGE|LC_\w+|LOGNAME|PATH|SHELL|TMPDIR|TZ|USER|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/;
const PROXIES = /^(https?|all|no)_proxy$/i;
/** Places, when their value is a path: certificates, and where toolchains and their caches lie. */
const PLACES = /(HOME|ROOT|DIR|PREFIX|PATH|CACHE|_ENV|CERTS?|CERT_FILE|CA_?(BUNDLE|INFO|FILE|CERTS_FILE))$/i;
const NOT_PLACES = /^(HANZO_|GITHUB_|RUNNER_|GIT_(?!SSL_)|XDG_RUNTIME_DIR$)/;
/** A tool would otherwise send what the user has told it not to. */
const OPT_OUTS = /TELEMETRY|ANALYTICS|DO_NOT_TRACK|UPDATE_?(NOTIFIER|CHECK)|CHECKPOINT_DISABLE/i;
const TOOLCHAINS = new RegExp(
  `^(${
    [
      "CC|CXX|(C|CXX|CPP|LD|RUST|RUSTDOC)FLAGS|CGO_\\w+|SDKROOT|MACOSX_DEPLOYMENT_TARGET|(PYTHON|CLASS|NODE_)PATH",
      "GO(BIN|FLAGS|PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB|INSECURE|TOOLCHAIN|EXPERIMENT|WORK)",
      "(PYENV|RBENV|NODENV|ASDF_\\w+)_VERSION|RUSTUP_\\w+|CARGO_(BUILD|HTTP|NET)_\\w+|CONDA_DEFAULT_ENV",
      "(PIP|UV|COREPACK)_\\w+|p?npm_config_(registry|(https_|no)?proxy)|NPM_CONFIG_(REGISTRY|USERCONFIG)",
      "YARN_(NPM_REGISTRY_SERVER|REGISTRY)|NODE_USE_(ENV_PROXY|SYSTEM_CA)|DENO_TLS_CA_STORE",
      "(MAVEN|GRADLE|JAVA)_OPTS|MAVEN_ARGS|JAVA_TOOL_OPTIONS",
    ].join("|")
  })$`,
);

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

/** Enough to run programs and reach the network, and nothing that holds a secret. */
export function minimalEnvironment(): Environment {
  return Object.fromEntries(Object.entries(userEnvironment()).filter(([name, value]) => isMinimal(name, value)));
}

/** What a model's commands get: the minimum, the settings of toolchains, and what `pass_env` names. */
export function commandEnvironment(passed: readonly string[] = []): Environment {
  const isPassed = (name: string): boolean =>
    passed.some((it) => it.endsWith("*") ? name.startsWith(it.slice(0, -1)) : name === it);
  const isKept = (name: string, value: string): boolean =>
    isMinimal(name, value) || isPassed(name) || isToolchainSetting(name, value);
  return Object.fromEntries(Object.entries(userEnvironment()).filter(([name, value]) => isKept(name, value)));
}

function isMinimal(name: string, value: string): boolean {
  return MINIMAL.test(name) || (PROXIES.test(name) && !value.includes("@"));
}

function isToolchainSetting(name: string, value: string): boolean {
  if (SECRET_NAME.test(name) || /(^|_)(KEY|PASS|AUTH)(_|$)/i.test(name) || /\/\/[^\s/]*@/.test(value)) return false;
  if (OPT_OUTS.test(name) && /^(0|1|true|false|on|off|yes|no)$/i.test(value)) return true;
  if (value.startsWith("/") && PLACES.test(name)) return !NOT_PLACES.test(name);
  // Options can hold a secret of their own, as in -Dhttps.proxyPassword=…. A trust store has only public certificates.
  return isToolchainName(name) && !SECRET_NAME.test(value.replaceAll("trustStorePassword", ""));
}

/** Whether such a variable reaches commands unless it holds a secret. */
export function isToolchainName(name: string): boolean {
  return TOOLCHAINS.test(name);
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
