import { didYouMean } from "../../core/kit/input.ts";
import { type Environment, userEnvironment } from "../../core/kit/system.ts";
import { type Settings, ToolError } from "../../core/kit/tool.ts";

type ProviderConfig = NonNullable<NonNullable<Settings["llm"]>["providers"]>[string];
export type Api = NonNullable<ProviderConfig["api"]>;

export interface Provider {
  name: string;
  api: Api;
  baseUrl: string;
  /** The variable that holds the key, or that should. */
  keyVariable: string;
  key?: string;
  defaultModel?: string;
  /** The longest answer to ask for, where a request names none. */
  maxTokens?: number;
  contextWindow?: number;
}

interface Known {
  api: Api;
  url: string;
  urlVariable: string;
  keyVariables: string[];
  defaultModel?: string;
}

/** In the order in which a default model is looked for. */
const KNOWN = new Map<string, Known>([
  ["anthropic", {
    api: "anthropic",
    url: "https://api.anthropic.com/v1",
    urlVariable: "ANTHROPIC_BASE_URL",
    keyVariables: ["ANTHROPIC_API_KEY"],
    defaultModel: "claude-sonnet-5-5",
  }],
  ["openai", {
    api: "openai",
    url: "https://api.openai.com/v1",
    urlVariable: "OPENAI_BASE_URL",
    keyVariables: ["OPENAI_API_KEY"],
    defaultModel: "gpt-5.6",
  }],
  ["google", {
    api: "google",
    url: "https://generativelanguage.googleapis.com/v1beta",
    urlVariable: "GOOGLE_GEMINI_BASE_URL",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
    defaultModel: "gemini-flash-latest",
  }],
  ["ollama", {
    api: "openai-compatible",
    url: "http://127.0.0.1:11434/v1",
    urlVariable: "OLLAMA_HOST",
    keyVariables: ["OLLAMA_API_KEY"],
  }],
]);

export const NO_PROVIDER = "No model provider is set up. Set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, " +
  "OPENAI_BASE_URL or OLLAMA_HOST, or add llm.providers to the config.";

/** The providers that the user has set up: those of the config, then those of the environment. */
export function providerNames(settings: Settings, env: Environment = userEnvironment()): string[] {
  const detected = [...KNOWN].filter(([name, { urlVariable, keyVariables }]) =>
    keyVariables.some((variable) => env[variable]?.trim()) || (env[urlVariable] && name !== "anthropic")
  );
  return [...new Set([...Object.keys(settings.llm?.providers ?? {}), ...detected.map(([name]) => name)])];
}

/** A provider that is ready to use, or an error that says what it lacks. */
export function findProvider(name: string, settings: Settings, env: Environment = userEnvironment()): Provider {
  const configured = new Map(Object.entries(settings.llm?.providers ?? {}));
  const known = KNOWN.get(name);
  if (!known && !configured.has(name)) {
    const choices = [...new Set([...configured.keys(), ...KNOWN.keys()])];
    const message = `There is no provider named "${name}"${didYouMean(name, choices)}. ` +
      `Name a model as PROVIDER/MODEL, where PROVIDER is one of: ${choices.join(", ")}.`;
    throw new ToolError("invalid_input", message);
  }
  const config = configured.get(name) ?? {};
  const address = config.base_url ?? (known && (env[known.urlVariable] || known.url));
  if (!address) throw new ToolError("invalid_config", `Set llm.providers.${name}.base_url in the config.`);
  const url = parseAddress(name, address);
  const official = known && url.host === new URL(known.url).host;
  // Servers that stand in for OpenAI all have Chat Completions, and few have the Responses API.
  const imitation = known?.api === "openai" && !url.hostname.endsWith("api.openai.com");
  const api = config.api ?? (known && !imitation ? known.api : "openai-compatible");

  const variables = config.api_key_env ? [config.api_key_env] : known?.keyVariables ?? [ownKeyVariable(name)];
  const keyVariable = variables.find((variable) => env[variable]?.trim()) ?? variables[0];
  const key = env[keyVariable]?.trim() || undefined;
  if (!key && (config.api_key_env || (official && api !== "openai-compatible"))) {
    throw new ToolError("unavailable", `The provider ${name} needs a key. Set ${keyVariable}.`);
  }
  if (key && /[^\x20-\x7e]/.test(key)) {
    throw new ToolError("invalid_config", `${keyVariable} holds a line break or other stray character. Set it again.`);
  }
  const defaultModel = config.default_model ?? (imitation ? undefined : known?.defaultModel);
  const { max_tokens: maxTokens, context_window: contextWindow } = config;
  return { name, api, baseUrl: withVersion(url, api), keyVariable, key, defaultModel, maxTokens, contextWindow };
}

function ownKeyVariable(name: string): string {
  return `${name.toUpperCase().replace(/\W/g, "_")}_API_KEY`;
}

function parseAddress(name: string, address: string): URL {
  const bare = !address.includes("://");
  const url = URL.parse(bare ? `http://${address.trim()}` : address);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.search) {
    const message = `The address of the provider ${name} must be an http or https URL with no login and no query.`;
    throw new ToolError("invalid_config", message);
  }
  if (bare && name === "ollama" && !/:\d+/.test(address)) url.port = "11434";
  return url;
}

/** The providers' own SDKs disagree on whether a base URL ends with the API's version, so both forms work. */
function withVersion(url: URL, api: Api): string {
  const base = url.href.replace(/\/+$/, "");
  const complete = api.startsWith("openai") ? url.pathname !== "/" : /\/v\d\w*$/.test(base);
  return complete ? base : `${base}/${api === "google" ? "v1beta" : "v1"}`;
}
