import * as z from "zod/mini";
import { setting } from "../../core/kit/setting.ts";

const name = z.string().check(z.minLength(1));
const amount = z.number().check(z.gte(0));

export const llmSection = setting(
  z.strictObject({
    default_model: setting(name, "The model to use when none is named, as PROVIDER/MODEL. HANZO_MODEL wins."),
    consensus_models: setting(z.array(name), "The models that llm_consensus asks when none are named."),
    judge_model: setting(name, "The model that weighs their answers."),
    max_retries: setting(z.int().check(z.gte(0), z.lte(20)), "How often a rate-limited request is repeated."),
    stall_timeout: setting(z.number().check(z.gt(0), z.lte(86_400)), "Seconds that a model may stay silent."),
    providers: setting(
      z.record(
        z.string().check(z.regex(/^[\w.-]+$/)),
        z.strictObject({
          api: setting(z.enum(["openai-compatible", "openai", "anthropic", "google"]), "The API that it speaks."),
          base_url: setting(name, "Its address, such as http://127.0.0.1:11434/v1."),
          api_key_env: setting(name, "The environment variable that holds its key."),
          default_model: setting(name, "The model that its bare name stands for."),
          max_tokens: setting(z.int().check(z.gte(1)), "The longest answer to ask its models for."),
          context_window: setting(z.int().check(z.gte(1000)), "How many tokens its models can hold."),
        }),
      ),
      "Model providers, by name.",
    ),
    prices: setting(
      z.record(
        z.string().check(z.regex(/^[\w.-]+\/./, "must be PROVIDER/MODEL")),
        z.strictObject({
          input: amount,
          output: amount,
          cached_input: setting(amount, "For input that is read from the prompt cache. As input by default."),
          cache_write: setting(amount, "For input that is written to the prompt cache. As input by default."),
        }),
      ),
      "What a million tokens cost, by PROVIDER/MODEL.",
    ),
  }),
  "Language models and their providers.",
);

declare module "../../core/kit/setting.ts" {
  interface PackageConfig {
    llm?: z.output<typeof llmSection>;
  }
}
