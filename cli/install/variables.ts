// The variables that hanzo needs from a client, which may pass on few of its own.
import type { Config } from "../../core/config/settings.ts";
import { userEnvironment } from "../../core/os/environment.ts";

/** Without these, hanzo would run under another policy than the user's. */
export const POLICY_VARIABLES = ["HANZO_HOME", "HANZO_SANDBOX", "HANZO_APPROVAL"];

const SETTINGS = [
  ...["HANZO_CACHE_DIR", "HANZO_MODEL", "HANZO_AUTO_BACKGROUND_TIMEOUT", "HANZO_AGENT_QUEUE_URL"],
  ...["URL", "TOKEN", "TEAM", "SIGNING_KEY"].map((name) => `HANZO_REMOTE_CACHE_${name}`),
  ...["ANTHROPIC", "OPENAI", "GEMINI", "GOOGLE", "OLLAMA"].map((provider) => `${provider}_API_KEY`),
  ...["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OLLAMA_HOST"],
  ...["HTTP", "HTTPS", "ALL", "NO"].flatMap((kind) => [`${kind}_PROXY`, `${kind.toLowerCase()}_proxy`]),
  ...["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"],
  ...["JAVA_HOME", "VIRTUAL_ENV", "CARGO_HOME", "RUSTUP_HOME", "GOPATH"],
  ...["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY"],
];

/** Those that hanzo reads, and those that this config names. */
export function neededVariables(config: Config): string[] {
  const patterns = ["HANZO_TIMEOUT_*", ...namedIn(config)];
  const present = Object.keys(userEnvironment()).sort();
  const expand = (name: string): string[] =>
    name.endsWith("*") ? present.filter((it) => it.startsWith(name.slice(0, -1))) : [name];
  return [...new Set([...POLICY_VARIABLES, ...SETTINGS, ...patterns.flatMap(expand)])];
}

/** A config names a variable under a key that ends in `_env`, or as `${NAME}` in a value. */
function namedIn(value: unknown, key = ""): string[] {
  if (typeof value === "string") {
    return key.endsWith("_env") ? [value] : [...value.matchAll(/\$\{(\w+)\}/g)].map((it) => it[1]);
  }
  if (Array.isArray(value)) return value.flatMap((item) => namedIn(item, key));
  return Object.entries(value ?? {}).flatMap(([name, inner]) => namedIn(inner, name));
}
