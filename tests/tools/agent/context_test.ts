// Work that outgrows the model's context or its answers, against stand-ins that refuse what the real services do.
import assert from "node:assert/strict";
import fc from "fast-check";
import { APIS } from "../../support/model_wire.ts";
import { connect } from "../../support/mcp.ts";
import { type ModelRequest, type Reply, serveModels } from "../../support/models.ts";
import { Project } from "../../support/project.ts";
import { call, runtimeFor } from "./harness.ts";

const TASK = "Read every page, and keep this sentence word for word.";
const PAGES = 14;
const tokensOf = ({ body }: ModelRequest) => Math.ceil(JSON.stringify(body).length / 4);
const turnsOf = ({ body }: ModelRequest): object[] => body.messages ?? body.input ?? body.contents;
const pages = (size: (page: number) => number) =>
  Object.fromEntries(
    Array.from({ length: PAGES }, (_, page) => [`${page}.txt`, `<page ${page}>\n${"word 😀\n".repeat(size(page))}`]),
  );
const seenIn = (text: string) => [...new Set(text.match(/<page \d+>/g))];

/** A model with a window of so many tokens and no memory: it reads the first page that the request does not show. */
function reader(window: number) {
  return (request: ModelRequest): Reply => {
    const tokens = tokensOf(request);
    if (tokens > window) return { refusal: "long" };
    const seen = seenIn(JSON.stringify(request.body));
    const usage: Reply["usage"] = [tokens, 10];
    if (!request.body.tools) return { text: `So far: ${seen.join(" ")}`, usage };
    const next = seen.length < PAGES
      ? { text: "\n\n", ...call("read", { path: `${seen.length}.txt` }) }
      : { text: "Done." };
    return { ...next, thinks: true, usage };
  };
}

function configFor(models: ReturnType<typeof serveModels>, api: string, context_window?: number) {
  const provider = { ...models.llm.providers[`mock-${api}`], context_window };
  return { llm: { default_model: "p/m", providers: { p: provider } } };
}

for (const api of APIS) {
  for (const stated of [true, false]) {
    const when = stated ? "before a stated window fills" : "when the provider says that its window is full";
    Deno.test(`over the ${api} API older turns are summarized ${when}`, async () => {
      await using models = serveModels(reader(6000));
      using project = new Project({ ...pages(() => 200), "AGENTS.md": "Always whistle." });
      await using runtime = runtimeFor(project, configFor(models, api, stated ? 6000 : undefined));
      const { text, data, error } = await runtime.invoke("agent_run", { prompt: TASK, tools: ["read"] });
      assert.deepEqual([text, models.complaints], ["Done.", []], error?.message);
      assert.equal(models.requests.some((it) => it.body.tools && tokensOf(it) > 6000), !stated);

      const answered = models.requests.filter((it) => tokensOf(it) <= 6000);
      assert.equal(data.usage.input_tokens, answered.map(tokensOf).reduce((sum, it) => sum + it));
      assert(answered.filter((it) => !it.body.tools).length >= 2);
      for (const [index, request] of answered.entries()) {
        if (!request.body.tools || index === 0) continue;
        assert(request.prompt.startsWith(TASK) && JSON.stringify(request.body).includes("Always whistle."));
        assert.match(request.results.at(-1)!, /<page \d+>[^]*word/);
        const before = answered[index - 1];
        if (before.body.tools) assert.deepEqual(turnsOf(request).slice(0, turnsOf(before).length), turnsOf(before));
        if (api === "anthropic") assert(request.body.cache_control && request.body.system[0].cache_control);
      }
      const { transcript } = (await runtime.invoke("agent_get", { agent_id: data.agent_id, transcript: true })).data;
      const results = transcript.filter((it) => it.type === "result").map((it) => seenIn(it.text)[0]);
      assert.deepEqual(results, Array.from({ length: PAGES }, (_, page) => `<page ${page}>`));

      models.requests.length = 0;
      assert.equal((await runtime.invoke("agent_resume", { agent_id: data.agent_id })).text, "Done.");
      assert.match(models.requests.find((it) => it.body.tools)!.prompt, /So far: <page 0>/);
    });
  }

  Deno.test(`over the ${api} API an answer that is cut off is continued, and a call is asked for again`, async () => {
    const write = (content: string) => call("write", { path: `${content}.txt`, content });
    const turns: Reply[] = [
      { thinks: true, finish: "length" },
      { ...write("half"), thinks: true, finish: "length" },
      { ...write("whole"), thinks: true },
      {},
      { text: "The first ha", thinks: true, finish: "length" },
      { text: "lf and the second." },
    ];
    await using models = serveModels(() => turns.shift()!);
    using project = new Project();
    await using runtime = runtimeFor(project, configFor(models, api));
    const { text, error } = await runtime.invoke("agent_run", { prompt: "Go" });
    assert.equal(text, "The first half and the second.", error?.message);
    assert.deepEqual([...Deno.readDirSync(project.dir)].map(({ name }) => name), ["whole.txt"]);
    const told = models.requests.slice(1).map((it) => JSON.stringify(turnsOf(it).at(-1)));
    [/Think less/, /none of its tool calls/, /whole/, /was empty/, /Continue from/].forEach((it, i) =>
      assert.match(told[i], it)
    );
  });
}

Deno.test("whatever the sizes of its results and its window, an agent finishes and makes no call twice", async () => {
  const sizes = fc.array(fc.oneof(fc.nat(300), fc.nat(3000)), { minLength: PAGES, maxLength: PAGES });
  const property = fc.asyncProperty(
    sizes,
    fc.integer({ min: 2500, max: 12_000 }),
    fc.constantFrom(...APIS),
    async (size, window, api) => {
      await using models = serveModels(reader(window));
      using project = new Project(pages((page) => size[page]));
      await using runtime = runtimeFor(project, configFor(models, api));
      const { data, error } = await runtime.invoke("agent_run", { prompt: TASK, tools: ["read"] });
      assert.deepEqual([data.result, data.steps], ["Done.", PAGES + 1], error?.message);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 6 });
});

Deno.test("a task that alone overfills the window fails at once", async () => {
  await using models = serveModels(reader(100));
  using project = new Project();
  await using runtime = runtimeFor(project, { llm: models.llm });
  assert.equal((await runtime.invoke("agent_run", { prompt: TASK })).error.code, "prompt_too_long");
  assert.equal(models.requests.length, 1);
});

Deno.test("AGENTS.md files are given from the repository's root down, within the limit", async () => {
  await using models = serveModels(() => ({ text: "ok" }));
  using project = new Project({
    "../AGENTS.md": "Above the repository.",
    "../secret": "made-up secret",
    ".git/HEAD": "",
    "AGENTS.md": `\ufeffRoot rule.\r\n${"é".repeat(500)}`,
    "apps/web/AGENTS.md": "Web rule.",
    "apps/api/AGENTS.md": "A sibling's rule.",
  });
  Deno.symlinkSync("../../secret", project.path("apps/AGENTS.md"));
  const run = async (agent: object) => {
    await using runtime = runtimeFor({ ...project, dir: project.path("apps/web") }, { llm: models.llm, agent });
    const { data } = await runtime.invoke("agent_run", { prompt: "Go" });
    return { system: models.requests.at(-1)!.body.messages[0].content, warnings: data.warnings?.join("\n") };
  };
  const whole = await run({});
  assert.match(whole.system, /"AGENTS.md">\nRoot rule.\né{500}\n[^]*"apps\/web\/AGENTS.md">\nWeb rule./);
  assert.doesNotMatch(whole.system, /Above|sibling|made-up/);
  assert.match(whole.warnings, /^apps\/AGENTS.md was left out/);
  const cut = await run({ max_instruction_bytes: 101 });
  assert.match(cut.system, /Root rule.\né{40}\n\[AGENTS.md was cut after 91 of its 1011 bytes[^]*Web rule./);
  assert.match(cut.warnings, /max_instruction_bytes/);
  assert.doesNotMatch((await run({ max_instruction_bytes: 0 })).system, /rule/);
});

Deno.test("a model that starts an agent is told its warnings", async () => {
  await using models = serveModels(() => ({ text: "ok" }));
  using project = new Project({ "AGENTS.md": "A rule.\n".repeat(5000) });
  project.configure({ llm: models.llm });
  await using server = await connect(project, { args: ["--tools", "agent"] });
  assert.match((await server.call("agent_run", { prompt: "Go" })).text, /^ok\n[^]*Warning: .*max_instruction_bytes/);
});
