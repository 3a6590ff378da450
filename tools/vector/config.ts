import * as z from "zod/mini";
import { setting } from "../../core/kit/setting.ts";

const text = z.string().check(z.minLength(1));

export const embeddingsSection = setting(
  z.strictObject({
    enabled: setting(z.boolean(), "false keeps every search lexical."),
    quantized: setting(z.boolean(), "Use the local model's 8-bit weights, which are a quarter of the size."),
    path: setting(text, "A folder with an ONNX model and its tokenizer, in place of the downloaded one."),
    threads: setting(
      z.int().check(z.gte(1), z.lte(256)),
      "How many threads run the local model. One a processor, up to 8.",
    ),
    base_url: setting(text, "An OpenAI-compatible endpoint, such as http://127.0.0.1:11434/v1."),
    model: setting(text, "The endpoint's model."),
    api_key_env: setting(text, "The environment variable that holds the endpoint's key."),
  }),
  "The embedding model of memory and vector.",
);

export const sharedStoreSection = setting(
  z.union([
    text,
    z.strictObject({
      url: setting(text, "A postgres:// URL."),
      url_env: setting(text, "The environment variable that holds the URL."),
      project: setting(text, "This project's name in the store. Its git remote by default."),
    }),
  ]),
  "Keeps memory and vector in PostgreSQL with pgvector: a URL, or an object.",
);

declare module "../../core/kit/setting.ts" {
  interface PackageConfig {
    embeddings?: z.output<typeof embeddingsSection>;
    shared_store?: z.output<typeof sharedStoreSection>;
  }
}
