// Every provider's wire format, in process: a start of the executable for each case would only cost time.
import assert from "node:assert/strict";
import fc from "fast-check";
import { Runtime } from "../../../core/mod.ts";
import { resolveSettings } from "../../../core/config/settings.ts";
import { retryAfter } from "../../../tools/llm/failures.ts";
import { LlmQueryTool } from "../../../tools/llm/mod.ts";
import { findProvider, providerNames } from "../../../tools/llm/providers.ts";
import { APIS } from "../../support/model_wire.ts";
import { NEVER, type Reply, serveModels } from "../../support/models.ts";
import { Project } from "../../support/project.ts";

const PNG = Uint8Array.fromBase64(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==",
);

for (const api of APIS) {
  Deno.test(`the ${api} API`, async (t) => {
    let replies: Reply[] = [];
    await using models = serveModels(() => replies.length > 1 ? replies.shift()! : replies[0]);
    using project = new Project({ "dot.png": PNG, "notes.txt": "remember the milk" });
    const ask = async (script: Reply[], input = {}, llm = {}) => {
      replies = script;
      models.requests.length = 0;
      const config = { llm: { ...models.llm, ...llm } };
      await using runtime = new Runtime({ tools: [LlmQueryTool], workspace: project.dir, home: project.home, config });
      return await runtime.invoke("llm_query", { prompt: "Hello?", model: `mock-${api}/m`, ...input });
    };

    await t.step("gives the answer and its usage", async () => {
      const { data } = await ask([{ text: ["Hel", "lo ", "😀"] }], { system_prompt: "Be brief." });
      const usage = { input_tokens: 11, output_tokens: 7, total_tokens: 18 };
      assert.deepEqual(data, { text: "Hello 😀", model: `mock-${api}/m`, usage });
      assert.equal(models.requests[0].api, api);
      assert.match(JSON.stringify(models.requests[0].body), /Be brief\./);
    });

    await t.step("has its cached tokens counted, and priced", async () => {
      const prices = { [`mock-${api}/m`]: { input: 3, cached_input: 0.3, output: 15 } };
      const { data } = await ask([{ text: "ok", usage: [1000, 100, 800] }], {}, { prices });
      const tokens = { input_tokens: 1000, output_tokens: 100, total_tokens: 1100, cached_input_tokens: 800 };
      assert.deepEqual(data.usage, { ...tokens, cost: 0.00234 });
    });

    await t.step("is sent files and images", async () => {
      assert((await ask([{ text: "ok" }], { files: ["notes.txt", "dot.png"] })).ok);
      const sent = JSON.stringify(models.requests[0].body);
      for (const part of ["remember the milk", "image/png", PNG.toBase64()]) assert(sent.includes(part), part);
    });

    await t.step("is retried after the wait that it asks for", async () => {
      const outcome = await ask([{ refusal: "rate", retryAfter: 2 }, { text: "at last" }]);
      assert.equal(outcome.text, "at last");
      // A lower bound, which load cannot break. Without the header the wait would be one second.
      assert(models.requests[1].time - models.requests[0].time > 1900);
    });

    const failures: [Reply, string, number][] = [
      [{ refusal: "key" }, "authentication_failed", 1],
      [{ refusal: "long" }, "prompt_too_long", 1],
      [{ refusal: "missing" }, "model_not_found", 1],
      [{ refusal: "rate" }, "rate_limited", 5],
      [{ refusal: "rate", retryAfter: 3600 }, "rate_limited", 1],
      [{ text: "half", finish: "length" }, "output_truncated", 1],
      [{ finish: "length" }, "output_truncated", 1],
      [{ finish: "filter" }, "content_filtered", 1],
      [{ text: "half", broken: "closed" }, "stream_broken", 1],
      [{ text: "half", broken: "garbled" }, "stream_broken", 1],
      [{ broken: "closed" }, "stream_broken", 1],
      [{}, "empty_response", 1],
    ];
    for (const [reply, code, attempts] of failures) {
      await t.step(`fails with ${code} for ${JSON.stringify(reply)}`, async () => {
        const outcome = await ask([reply]);
        assert.equal(outcome.error?.code, code, JSON.stringify(outcome));
        assert.equal(models.requests.length, attempts);
        if (reply.text) assert.equal(outcome.data.text, "half");
      });
    }

    await t.step("fails on a server error, an error inside the stream and a silent stream", async () => {
      const once = { max_retries: 0 };
      assert.equal((await ask([{ refusal: "server" }], {}, once)).error?.code, "provider_error");
      assert.equal((await ask([{ text: "half", broken: "error" }], {}, once)).error?.code, "stream_broken");
      const silent = await ask([{ text: "half", hold: NEVER }], {}, { stall_timeout: 0.2 });
      assert.match(silent.error.message, /sent nothing for 0.2s/);
    });

    await t.step("has its JSON checked against the schema", async () => {
      const schema = { type: "object", properties: { n: { type: "integer", minimum: 3 } }, required: ["n"] };
      const retried = await ask([{ text: '{"n": 1}' }, { text: '```json\n{"n": 4}\n```' }], { schema });
      assert.deepEqual([retried.data.value, retried.data.usage.total_tokens], [{ n: 4 }, 36]);
      assert.match(JSON.stringify(models.requests[1].body), /n must be >= 3/);
      assert.equal((await ask([{ text: "Sure!" }], { schema })).error?.code, "schema_mismatch");
      assert.equal((await ask([], { schema: { type: "thing" } })).error?.code, "invalid_input");
    });
  });
}

Deno.test("the limit of an answer is sent as each server wants it, and a guessed one is reported", async () => {
  await using models = serveModels(() => ({ text: "ok" }));
  using project = new Project();
  const ask = async (model: string, input = {}, provider = {}) => {
    const name = model.split("/")[0];
    const config = { llm: { providers: { [name]: { ...models.llm.providers[name], ...provider } } } };
    await using runtime = new Runtime({ tools: [LlmQueryTool], workspace: project.dir, home: project.home, config });
    const logged: string[] = [];
    const log = (_level: string, message: string) => void logged.push(message);
    assert.equal((await runtime.invoke("llm_query", { prompt: "Hi", model, ...input }, { log })).text, "ok");
    const { max_tokens, max_completion_tokens } = models.requests.at(-1)!.body;
    return [max_tokens, max_completion_tokens, logged.some((it) => it.includes(`llm.providers.${name}.max_tokens`))];
  };
  assert.deepEqual(await ask("mock-openai-compatible/m", { max_tokens: 50 }), [50, undefined, false]);
  assert.deepEqual(await ask("mock-openai-compatible/gpt-5", { max_tokens: 50 }), [undefined, 50, false]);
  assert.deepEqual(await ask("mock-anthropic/glm"), [4096, undefined, true]);
  assert.deepEqual(await ask("mock-anthropic/glm", {}, { max_tokens: 32_000 }), [32_000, undefined, false]);
});

Deno.test("providers are found from the usual variables", () => {
  const settings = resolveSettings({}, "person");
  const found = (name: string, env: Record<string, string>) => {
    assert.deepEqual(providerNames(settings, env), [name]);
    const { api, baseUrl, key } = findProvider(name, settings, env);
    return [api, baseUrl, key];
  };
  assert.deepEqual(found("openai", { OPENAI_API_KEY: "k\n" }), ["openai", "https://api.openai.com/v1", "k"]);
  assert.deepEqual(found("anthropic", { ANTHROPIC_API_KEY: "k" }), ["anthropic", "https://api.anthropic.com/v1", "k"]);
  assert.equal(found("google", { GOOGLE_API_KEY: "k" })[1], "https://generativelanguage.googleapis.com/v1beta");
  assert.equal(found("ollama", { OLLAMA_HOST: "box" })[1], "http://box:11434/v1");
  const local = found("openai", { OPENAI_BASE_URL: "http://box:8000/v1/" });
  assert.deepEqual(local, ["openai-compatible", "http://box:8000/v1", undefined]);
  assert.deepEqual(providerNames(settings, { OPENAI_API_KEY: "" }), []);
  assert.throws(() => findProvider("openai", settings, {}), { code: "unavailable", message: /OPENAI_API_KEY/ });
  assert.throws(() => findProvider("opnai", settings, {}), /did you mean "openai"/);
});

Deno.test("Retry-After is read as seconds or as a date, and is never negative", () => {
  const read = (value: string) => retryAfter({ body: "", headers: { "retry-after": value } }, 0);
  fc.assert(
    fc.property(fc.nat(1e6), fc.string(), (seconds, junk) => {
      assert.equal(read(String(seconds)), seconds);
      assert.equal(read(new Date(seconds * 1000).toUTCString()), seconds);
      assert((read(junk) ?? 0) >= 0);
    }),
    { seed: 1 },
  );
});
