import type { LanguageModel } from "ai";
import { userEnvironment } from "../../core/kit/system.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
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
  return { name: `${provider.name}/${id}`, provider, connect: (caller) => connect(caller, provider, id) };
}

async function onlyModel(host: ModelHost, provider: Provider): Promise<string> {
  const ids = await listModels(host, provider);
  if (ids.length === 1) return ids[0];
  const example = `${provider.name}/${ids[0] ?? "MODEL"}`;
  const message = `${provider.name} has ${ids.length} models. Name one, such as ${example}, or set llm.default_model.`;
  throw new ToolError("invalid_input", message);
}

/** Loads only the one provider's library. */
async function connect({ network }: ModelHost, provider: Provider, id: string): Promise<SdkModel> {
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
      return createOpenAICompatible({ ...options, ...extras })(id);
    }
  }
}
