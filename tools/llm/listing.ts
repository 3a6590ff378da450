import * as z from "zod";
import { ToolError } from "../../core/kit/tool.ts";
import { providerFailure } from "./failures.ts";
import type { ModelHost } from "./model.ts";
import type { Provider } from "./providers.ts";

const TIMEOUT_SECONDS = 20;
const MAX_PAGES = 20;

/** One page, in the form of any of the APIs. */
const pageSchema = z.object({
  data: z.array(z.object({ id: z.string() })).nullish(),
  has_more: z.boolean().nullish(),
  last_id: z.string().nullish(),
  models: z.array(z.object({ name: z.string(), supportedGenerationMethods: z.array(z.string()).nullish() })).nullish(),
  nextPageToken: z.string().nullish(),
});

/** Asks a provider which models it serves. */
export async function listModels(host: ModelHost, provider: Provider): Promise<string[]> {
  const ids: string[] = [];
  let query = new URLSearchParams({ anthropic: "limit=1000", google: "pageSize=1000" }[provider.api as string]);
  for (let count = 0; count < MAX_PAGES; count++) {
    const page = await readPage(host, provider, query);
    const chat = page.models?.filter((it) => it.supportedGenerationMethods?.includes("generateContent") ?? true);
    ids.push(...page.data?.map(({ id }) => id) ?? chat?.map(({ name }) => name.replace(/^models\//, "")) ?? []);
    query = new URLSearchParams(query);
    if (page.nextPageToken) query.set("pageToken", page.nextPageToken);
    else if (page.has_more && page.last_id) query.set("after_id", page.last_id);
    else return ids.sort();
  }
  throw new ToolError("provider_error", `The model list of ${provider.name} runs past ${MAX_PAGES} pages.`);
}

async function readPage(
  { network }: ModelHost,
  provider: Provider,
  query: URLSearchParams,
): Promise<z.infer<typeof pageSchema>> {
  const url = `${provider.baseUrl}/models${query.size ? `?${query}` : ""}`;
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const init = { headers: keyHeaders(provider), redirect: "manual", signal } as const;
    const response = await network.fetch(url, init, { configured: true });
    const body = await response.text();
    if (!response.ok) throw providerFailure({ name: provider.name, provider }, { status: response.status, body });
    return pageSchema.parse(JSON.parse(body));
  } catch (error) {
    if (signal.aborted) throw new ToolError("network_error", `${url} did not answer in ${TIMEOUT_SECONDS}s.`);
    if (!(error instanceof SyntaxError || error instanceof z.ZodError)) throw error;
    throw new ToolError("provider_error", `${url} is not a list of models. Check the provider's base URL.`);
  }
}

function keyHeaders({ api, key }: Provider): Record<string, string> {
  if (api === "anthropic") return { "x-api-key": key ?? "none", "anthropic-version": "2023-06-01" };
  if (!key) return {};
  return api === "google" ? { "x-goog-api-key": key } : { authorization: `Bearer ${key}` };
}
