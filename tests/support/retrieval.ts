import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { serve } from "./http.ts";
import { connect, type ConnectOptions } from "./mcp.ts";
import { skipUnless } from "./needs.ts";
import { lacksPostgres, startPostgres } from "./postgres.ts";
import type { Project } from "./project.ts";

/** Where .ci/needs/data.sh puts Xenova/all-MiniLM-L6-v2. */
export const MODEL_FOLDER = `${Deno.env.get("XDG_CACHE_HOME") || `${Deno.env.get("HOME")}/.cache`}/hanzo-ci/minilm`;

export function lacksModel(suite: string) {
  return skipUnless(existsSync(`${MODEL_FOLDER}/onnx/model_quantized.onnx`), suite, "the embedding model");
}

/** Runs one suite on the embedded store and on PostgreSQL. `store` is the config that chooses it. */
export function testOnBothStores(
  name: string,
  suite: (t: Deno.TestContext, store: { shared_store?: string }) => Promise<void>,
) {
  Deno.test(`${name}, on SQLite`, (t) => suite(t, {}));
  Deno.test(
    `${name}, on PostgreSQL`,
    { ignore: lacksPostgres(`${name} on PostgreSQL`, { pgvector: true }) },
    async (t) => {
      await using postgres = await startPostgres();
      await suite(t, { shared_store: postgres.url });
      assert.ok((await postgres.query("SELECT * FROM hanzo_formats")).length);
    },
  );
}

/** A server for one package. `ok` gives a call's data and `error` its text, and each fails on the other outcome. */
export async function connectTo(project: Project, tools: string, options: ConnectOptions = {}) {
  const server = await connect(project, { args: ["--tools", tools, "--structured"], ...options });
  const expect = async (isError: boolean, operation: string, input: object) => {
    const reply = await server.call(`${tools}_${operation}`, input);
    assert.equal(reply.isError, isError, reply.text);
    return reply;
  };
  return {
    ...server,
    ok: async (operation: string, input = {}) => (await expect(false, operation, input)).data,
    error: async (operation: string, input = {}) => (await expect(true, operation, input)).text,
  };
}

const TOPICS = [/cat|kitten/g, /car|truck/g, /bread|toast/g];

/** OpenAI's embeddings API, with one dimension a topic, so that a test knows what is near what. */
export function serveEmbeddings() {
  const state = {
    inputs: [] as string[],
    before: (): Response | undefined | Promise<Response | undefined> => undefined,
  };
  const server = serve(async (request, url) => {
    const { input, model } = await request.json();
    if (url.pathname !== "/v1/embeddings") return new Response(null, { status: 404 });
    const refusal = await state.before();
    if (refusal) return refusal;
    state.inputs.push(...input);
    const data = input.map((text: string, index: number) => {
      const counts = TOPICS.map((topic) => text.match(topic)?.length ?? 0);
      return { object: "embedding", index, embedding: [...counts, counts.some(Boolean) ? 0 : 1] };
    });
    return Response.json({ object: "list", model, data: data.reverse() });
  });
  return Object.assign(state, server, { config: { base_url: `${server.url}/v1`, model: "topics" } });
}
