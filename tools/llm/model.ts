import type { LanguageModel } from "ai";
import { userEnvironment } from "../../core/kit/system.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { saysTooLong } from "./failures.ts";
import { listModels } from "./listing.ts";
import { findProvider, NO_PROVIDER, type Provider, providerNames } from "./providers.ts";

/** As much of a call's context as a request to a model needs. */
export type ModelHost = Pick<ToolContext, "network" | "signal" | "settings" | "warning">;

/** A model object of the AI SDK. Its other form, a string, would be sent to a gateway that the user never named. */
export type SdkModel = Exclude<LanguageModel, string>;

export interface Model {
  /** `PROVIDER/MODEL`. */
  name: string;
  /** Left out for a model object that a library user brought. */
  provider?: Provider;
  connect(host: ModelHost): SdkModel | Promise<SdkModel>;
}

/** What a server's refusals have shown about it. */
interface Dialect {
  wantsMaxCompletionTokens?: boolean;
}

type Fetch = (url: string | URL | Request, init?: RequestInit) => Promise<Response>;

/** Finds `PROVIDER/MODEL`, a bare provider's own default, or with no name the user's default. */
export async function resolveModel(host: ModelHost, wanted?: string | SdkModel): Promise<Model> {
  if (typeof wanted === "object") return { name: `${wanted.provider}/${wanted.modelId}`, connect: () => wanted };
  const { settings } = host;
  const name = wanted ?? (userEnvironment().HANZO_MODEL || settings.llm?.default_model || providerNames(settings)[0]);
  if (!name) throw new ToolError("unavailable", NO_PROVIDER);
  const [providerName, ...rest] = name.split("/");
  const provider = findProvider(providerName, settings);
  const id = rest.join("/") || provider.defaultModel || await onlyModel(host, provider);
  if (id.split("/").includes("..") || /[?#\s]/.test(id)) {
    throw new ToolError("invalid_input", `"${id}" is not a model's name. llm_models lists them.`);
  }
  const dialect: Dialect = {};
  return { name: `${provider.name}/${id}`, provider, connect: (caller) => connect(caller, provider, id, dialect) };
}

async function onlyModel(host: ModelHost, provider: Provider): Promise<string> {
  const ids = await listModels(host, provider);
  if (ids.length === 1) return ids[0];
  const example = `${provider.name}/${ids[0] ?? "MODEL"}`;
  const message = `${provider.name} has ${ids.length} models. Name one, such as ${example}, or set llm.default_model.`;
  throw new ToolError("invalid_input", message);
}

/** Loads only the one provider's library. */
async function connect({ network }: ModelHost, provider: Provider, id: string, dialect: Dialect): Promise<SdkModel> {
  const options = {
    baseURL: provider.baseUrl,
    // Given no key, the SDK would read one from the environment and send it to whatever server this is.
    apiKey: provider.key ?? "none",
    // A redirect would carry the key to another host.
    fetch: (url: string | URL | Request, init?: RequestInit) =>
      network.fetch(url as string, { ...init, redirect: "manual" }, { configured: true }),
  };
  switch (provider.api) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(options)(id);
    case "google":
      return (await import("@ai-sdk/google")).createGoogle(options)(id);
    case "openai":
      return (await import("@ai-sdk/openai")).createOpenAI(options).responses(id);
    case "openai-compatible": {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      const extras = { name: "compatible", apiKey: provider.key, includeUsage: true, supportsStructuredOutputs: true };
      return createOpenAICompatible({ ...options, ...extras, fetch: renamingLimit(options.fetch, dialect) })(id);
    }
  }
}

/** OpenAI's reasoning models refuse `max_tokens`, and older servers know no other name, so only a refusal can tell. */
function renamingLimit(send: Fetch, dialect: Dialect): Fetch {
  return async (url, init) => {
    if (!dialect.wantsMaxCompletionTokens) {
      const response = await send(url, init);
      if (response.status !== 400) return response;
      const refusal = await response.text();
      // Some servers name both fields when the prompt leaves no room for the answer.
      const isAboutName = refusal.includes("max_completion_tokens") && !saysTooLong(refusal);
      if (!isAboutName || !JSON.parse(init!.body as string).max_tokens) return new Response(refusal, response);
      dialect.wantsMaxCompletionTokens = true;
    }
    const { max_tokens, ...body } = JSON.parse(init!.body as string);
    return await send(url, { ...init, body: JSON.stringify({ ...body, max_completion_tokens: max_tokens }) });
  };
}
