import * as z from "zod";
import { userEnvironment } from "../../core/kit/system.ts";
import { sleep, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Embedder } from "./embedder.ts";

const ATTEMPTS = 4;
const MAX_WAIT_SECONDS = 20;
/** Within the window of common models. Only a memory or a query can be longer. */
const MAX_CHARACTERS = 6000;

const replySchema = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()).min(1) })),
});

interface Endpoint {
  base_url: string;
  model: string;
  api_key_env?: string;
}

/** Speaks OpenAI's `POST /embeddings`. */
export function endpointEmbedder(context: ToolContext, { base_url, model, api_key_env }: Endpoint): Embedder {
  const fail = (why: string): ToolError =>
    new ToolError("provider_error", `The embedding model ${model} failed: ${why}`);

  async function post(input: string[]): Promise<unknown> {
    const key = api_key_env && userEnvironment()[api_key_env]?.trim();
    if (api_key_env && !key) {
      throw new ToolError("unavailable", `The embedding model needs its key in $${api_key_env}. Set it.`);
    }
    const headers = { "content-type": "application/json", ...key && { authorization: `Bearer ${key}` } };
    const request = { method: "POST", headers, body: JSON.stringify({ model, input, encoding_format: "float" }) };
    for (let attempt = 1;; attempt++) {
      const response = await context.network.fetch(`${base_url.replace(/\/+$/, "")}/embeddings`, request, {
        configured: true,
      });
      if (response.ok) return await response.json().catch(() => Promise.reject(fail("its reply is not JSON.")));
      const body = await response.text();
      if (attempt === ATTEMPTS || (response.status !== 429 && response.status < 500)) {
        throw fail(`HTTP ${response.status} ${(key ? body.replaceAll(key, "[redacted]") : body).slice(0, 500)}`);
      }
      const asked = parseFloat(response.headers.get("retry-after") ?? "");
      await sleep(1000 * Math.min(MAX_WAIT_SECONDS, asked >= 0 ? asked : 2 ** attempt / 4), context.signal);
    }
  }

  return {
    id: model,
    batchSize: 64,
    async embed(texts) {
      const reply = replySchema.safeParse(
        await post(texts.map((text) => text.slice(0, MAX_CHARACTERS).toWellFormed())),
      );
      const data = reply.data?.data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0)) ?? [];
      const usable = data.every(({ embedding }) =>
        embedding.length === data[0].embedding.length && embedding.some(Boolean)
      );
      if (data.length !== texts.length || !usable) throw fail("its reply does not hold one embedding for each text.");
      return data.map(({ embedding }) => Float32Array.from(embedding));
    },
  };
}
