import assert from "node:assert/strict";
import { connect } from "../../support/mcp.ts";
import { serveModels } from "../../support/models.ts";
import { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";

Deno.test("llm query prints the answer while it is still arriving", async () => {
  const seen = Promise.withResolvers<void>();
  await using models = serveModels(() => ({ text: ["one \ud83d", "\ude00"], hold: seen.promise }));
  using project = new Project();
  project.configure({ llm: models.llm });
  const child = project.spawn(["llm", "query", "Summarize"]);
  await new Blob(["piped text"]).stream().pipeTo(child.stdin);
  let printed = "";
  for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
    printed += text;
    seen.resolve();
  }
  assert.equal(printed, "one 😀\n");
  assert.match(await new Response(child.stderr).text(), /11 tokens in, 7 out/);
  assert.equal((await child.status).code, 0);
  assert.equal(models.requests[0].prompt, "piped text\n\nSummarize");
});

Deno.test("llm query says that it waits for a silent pipe, and still takes what comes late", async () => {
  await using models = serveModels(() => ({ text: "hi" }));
  using project = new Project();
  project.configure({ llm: models.llm });
  await using child = project.spawn(["llm", "query", "Summarize"]);
  let said = "";
  const heard = child.stderr.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (said += text) }));
  await until("the hint", () => said.includes("</dev/null"));
  await new Blob(["late text"]).stream().pipeTo(child.stdin);
  assert.equal(await new Response(child.stdout).text(), "hi\n");
  await heard;
  assert.equal(models.requests[0].prompt, "late text\n\nSummarize");
});

Deno.test("one key is enough, and it shows in no output and no log", async () => {
  await using models = serveModels(() => ({ text: "hi" }));
  using project = new Project();
  const cases = [
    ["anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"],
    ["google", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"],
  ];
  for (const [api, key, address] of cases) {
    const { data } = await project.json(["llm", "query"], {
      stdin: "Hi?",
      env: { [key]: "k1", [address]: models.url },
    });
    assert.equal(data.text, "hi");
    const request = models.requests.at(-1)!;
    assert.deepEqual([request.api, request.key, request.prompt], [api, "k1", "Hi?"]);
  }
  const env = { OPENAI_API_KEY: "wrong0123", OPENAI_BASE_URL: `${models.url}/v1` };
  const refused = await project.run(["llm", "query", "Hi?", "-m", "openai/m"], { env });
  assert.deepEqual([refused.code, refused.stdout], [1, ""]);
  assert.match(refused.stderr, /authentication_failed.*\[redacted\].*OPENAI_API_KEY/);
  const log = project.read(`${project.home}/mcp/logs/calls.log`);
  assert.match(log, /authentication_failed/);
  assert.doesNotMatch(log + refused.stderr, /wrong0123/);
});

Deno.test("llm query says what is missing or refused before it sends anything", async () => {
  await using models = serveModels(() => ({ text: "hi" }));
  using project = new Project({ ".env": "A=1", "a.bin": new Uint8Array([1, 2, 0, 0, 3, 0, 0]) });
  const code = async (...args: string[]) => (await project.json(["llm", "query", "Hi?", ...args])).error?.code;
  assert.equal(await code(), "unavailable");
  project.configure({ llm: models.llm });
  assert.equal(await code("-f", ".env"), "permission_denied");
  assert.equal(await code("-f", "a.bin"), "binary_file");
  assert.equal(await code("--schema-file", "/dev/null"), "invalid_input");
  assert.equal(await code("-m", "mock-openai"), "invalid_input");
  assert.equal(models.requests.length, 0);
});

Deno.test("a cut-off answer is printed, and still fails", async () => {
  await using models = serveModels(() => ({ text: "half", finish: "length" }));
  using project = new Project();
  project.configure({ llm: models.llm });
  const { code, stdout, stderr } = await project.run(["llm", "query", "Hi?", "-m", "mock-openai/m"]);
  assert.deepEqual([code, stdout], [1, "half\n"]);
  assert.match(stderr, /output_truncated/);
});

Deno.test("usage that a server leaves out is estimated from the text, and not from an image's bytes", async () => {
  await using models = serveModels(() => ({ text: "hi", usage: [0, 0] }));
  using project = new Project({ "a.gif": `GIF89a${"x".repeat(100_000)}` });
  project.configure({ llm: models.llm });
  const { usage } = (await project.json(["llm", "query", "word".repeat(100), "-f", "a.gif"])).data;
  assert(usage.estimated && usage.input_tokens >= 100 && usage.input_tokens < 200, JSON.stringify(usage));
});

Deno.test("with a schema, stdout holds only the checked JSON", async () => {
  await using models = serveModels(() => ({ text: '{"id": 9007199254740993}' }));
  using project = new Project({ "s.json": '\ufeff{\r\n// a comment\r\n"type": "object", "required": ["id"]}' });
  project.configure({ llm: models.llm });
  const { stdout } = await project.run(["llm", "query", "Id?", "--schema-file", "s.json"]);
  assert.equal(stdout, '{"id": 9007199254740993}\n');
  assert.deepEqual(models.requests[0].body.response_format.json_schema.schema.required, ["id"]);
  assert.equal(
    (await project.json(["llm", "query", "Id?", "--schema", '{"type":"array"}'])).error.code,
    "schema_mismatch",
  );
});

Deno.test("a consensus asks its members at once, and survives the failure of one", async () => {
  const allAsked = Promise.withResolvers<void>();
  await using models = serveModels(({ model, body }) => {
    if (models.requests.length === 3) allAsked.resolve();
    if (model === "bad") return { refusal: "long" };
    const judging = JSON.stringify(body).includes("Several assistants");
    return { text: judging ? "the verdict" : `opinion of ${model}`, hold: allAsked.promise };
  });
  using project = new Project();
  project.configure({ llm: models.llm });
  const panel = ["mock-google/bad", "mock-anthropic/a", "mock-openai/b"];
  const { data } = await project.call("llm_consensus", { prompt: "Which?", models: panel });
  assert.deepEqual([data.text, data.judge, data.usage.total_tokens], ["the verdict", "mock-anthropic/a", 54]);
  assert.deepEqual(data.responses.map((it) => it.text ?? it.error.code), [
    "prompt_too_long",
    "opinion of a",
    "opinion of b",
  ]);
  assert.match(JSON.stringify(models.requests[3].body), /opinion of a.*opinion of b/);

  const unjudged = await project.call("llm_consensus", { prompt: "Which?", models: panel, judge_model: panel[0] });
  assert.deepEqual([unjudged.error.code, unjudged.data.responses[1].text], ["consensus_failed", "opinion of a"]);
  const silent = await project.call("llm_consensus", { prompt: "Which?", models: [panel[0], panel[0]] });
  assert.match(silent.error.message, /None of the 2/);
  const spaced = await project.json(["llm", "consensus", "Which?", "-m", panel.slice(1).join(", ")]);
  assert.deepEqual(spaced.data.responses.map((it) => it.text), ["opinion of a", "opinion of b"]);
});

Deno.test("llm models lists every page of every provider, and names those that fail", async () => {
  await using models = serveModels(() => ({}));
  using project = new Project();
  assert.equal((await project.json(["llm", "models"])).error.code, "unavailable");
  project.configure({ llm: models.llm });
  const env = { MOCK_OPENAI_API_KEY: "wrong" };
  const { data } = await project.json(["llm", "models"], { env });
  const working = ["openai-compatible", "anthropic", "google"];
  assert.deepEqual(data.models, working.flatMap((api) => [`mock-${api}/large`, `mock-${api}/small`]));
  assert.equal(data.providers[1].error.code, "authentication_failed");
  assert.equal((await project.json(["llm", "models", "mock-openai"], { env })).error.code, "authentication_failed");
});

Deno.test("over MCP the text has the answer and the usage, even with the network off for commands", async () => {
  await using models = serveModels(() => ({ text: "hi" }));
  using project = new Project();
  project.configure({ llm: models.llm });
  await using server = await connect(project, { args: ["--tools", "llm", "--no-network"] });
  assert.match((await server.call("llm_query", { prompt: "Hi?" })).text, /^hi\n\n\[.*11 tokens in, 7 out\]$/);
});
