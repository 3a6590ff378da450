import * as z from "zod";
import { defineTool, passedOn, type ToolContext, ToolError, toToolError } from "../../core/kit/tool.ts";
import { listModels } from "./listing.ts";
import { findProvider, NO_PROVIDER, providerNames } from "./providers.ts";

interface Listing {
  name: string;
  models: string[];
  error?: { code: string; message: string };
}

/** The `llm_models` tool: list the language models that are available, by asking each provider that is set up. */
export const LlmModelsTool = defineTool({
  name: "llm_models",
  description: "List the language models that are available, by asking each provider that is set up. " +
    "Returns PROVIDER/MODEL names for llm_query and agent_run, and the reason for any provider that failed.",
  effect: "network",
  title: "List models",
  keywords: "LLM, AI, available, providers, which models, what models",
  input: z.strictObject({
    provider: z.string().min(1).optional().describe("Ask only this provider."),
  }),
  cli: { positionals: ["provider"], examples: ["hanzo llm models", "hanzo llm models ollama --json"] },
  access: () => ({}),
  async call(context, { provider }) {
    const names = provider ? [provider] : providerNames(context.settings);
    if (!names.length) throw new ToolError("unavailable", NO_PROVIDER);
    const listings = await Promise.all(names.map((name) => list(context, name)));
    const models = listings.flatMap((it) => it.models);
    const data = { models, providers: listings.map(({ name, error }) => ({ name, available: !error, error })) };
    const problems = listings.flatMap(({ name, error }) => error ? [`${name}: ${error.message}`] : []);
    if (problems.length === names.length) throw passedOn(listings[0].error!, problems.join("\n"), { data });
    return { text: [...models, ...problems.map((it) => `(not available) ${it}`)].join("\n") || "No models.", data };
  },
});

async function list(context: ToolContext, name: string): Promise<Listing> {
  try {
    const ids = await listModels(context, findProvider(name, context.settings));
    return { name, models: ids.map((id) => `${name}/${id}`) };
  } catch (thrown) {
    context.signal.throwIfAborted();
    const { code, message } = toToolError(thrown);
    return { name, models: [], error: { code, message } };
  }
}
