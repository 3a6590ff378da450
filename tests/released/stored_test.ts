// What the first release stored must open, whole, in every build. Its own executable wrote the fixtures.
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { serve } from "../support/http.ts";
import { serveModels } from "../support/models.ts";
import { lacksPostgres, startPostgres } from "../support/postgres.ts";
import { serveEmbeddings } from "../support/retrieval.ts";
import { ignore as lacksBrowser, LOOPBACK_ONLY } from "../tools/browser/support.ts";
import { ask, FIXTURES, GRAPH, storedProject } from "./stored.ts";

const NOW = new Date().toISOString();
const ANSWERS = JSON.parse(Deno.readTextFileSync(`${FIXTURES}/answers.json`));
for (const change of ANSWERS.local.flatMap(({ data }) => data.changes ?? [])) change.time = NOW;

/** The release's home and workspace, and the flags for a config laid over its own. */
async function unpacked(config = {}) {
  const project = await storedProject();
  assert.equal((await project.run(["-xmozf", `${FIXTURES}/stored.tar.gz`, "-C", project.root], {}, "tar")).code, 0);
  // The journal drops changes after 14 days, so these are dated anew.
  for (const file of globSync(`${project.home}/undo/*/*/change.json`)) {
    project.write(file, project.read(file).replace(/(?<="time":")[^"]+/, NOW));
  }
  project.write("../more.json", JSON.stringify({ ...config, agent: { keep_days: 100_000, ...config.agent } }));
  return Object.assign(project, { flags: ["--config", project.path("../more.json")] });
}

/** A later build may add fields, so only those that the release gave are compared. */
function shapedLike(model, value) {
  if (typeof model !== "object" || model === null || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item, index) => shapedLike(model[index], item));
  return Object.fromEntries(Object.keys(model).map((key) => [key, shapedLike(model[key], value[key])]));
}

async function assertSameAnswers(project, answers, embeddings) {
  const now = await ask(project, answers.map(({ question }) => question), project.flags);
  assert.deepEqual(shapedLike(answers, now), answers);
  // Neither word is in the text, so only the stored vectors can find it.
  const searches = [["vector", "search", "docs", "kitten", "--limit", "1"], ["memory", "recall", "kitten"]];
  const [chunk, memory] = (await ask(project, searches, project.flags)).map(({ data }) => JSON.stringify(data));
  assert.match(chunk, /The cat sleeps/);
  assert.match(memory, /The cat is fed at noon/);
  assert.deepEqual(embeddings.inputs.filter((input) => !input.includes("kitten")), []);
}

Deno.test("the released config, trust, journal, jobs, todo, reasoning, memory, vectors and agents open", async () => {
  await using embeddings = serveEmbeddings();
  await using project = await unpacked({ embeddings: embeddings.config });
  await assertSameAnswers(project, ANSWERS.local, embeddings);
  assert.equal((await project.call("computer_windows", {})).error.code, "tool_disabled");
});

/** The stored agent goes on, with its transcript and under the policy that it had. */
async function assertAgentResumes(project, answers) {
  const [{ agent_id }] = answers.find(({ question }) => question[0] === "agent").data.agents;
  const [{ data }] = await ask(
    project,
    [["agent", "resume", agent_id, "Say it again", "--timeout", "60"]],
    project.flags,
  );
  assert.deepEqual([data.resumed_from, data.warnings], [agent_id, undefined]);
  assert.match(data.result, /café/);
}

Deno.test("a released agent is resumed, and one whose policy cannot be recovered gets only what it used", async () => {
  await using models = serveModels(({ results }) => ({ text: results[0] }));
  await using project = await unpacked({ llm: models.llm });
  await assertAgentResumes(project, ANSWERS.local);

  const [{ agent_id }] = ANSWERS.local.find(({ question }) => question[0] === "agent").data.agents;
  const [{ data }] = await ask(project, [["agent", "resume", agent_id, "--approval", "never"]], project.flags);
  assert.match(data.warnings[0], /was not recorded/);
  assert.deepEqual(models.requests[1].body.tools.map((it) => it.function.name), ["read"]);
});

Deno.test("every change in the released journal can be undone", async () => {
  await using project = await unpacked();
  await ask(project, ["4", "3", "2", "1"].map((id) => ["fs", "undo", id]));
  assert.deepEqual([project.read("notes.txt"), project.read("old/kept.txt")], ["one\r\ntwo\r\n", "kept\n"]);
  assert.throws(() => project.read("new.txt"), Deno.errors.NotFound);
});

Deno.test("a released graph record costs one more run, since its key left out too much", async () => {
  await using project = await unpacked();
  const status = async () => (await project.call("dag", GRAPH)).data.nodes[0].status;
  assert.deepEqual([await status(), await status()], ["success", "fresh"]);
  project.write("in.txt", "changed");
  assert.equal(await status(), "success");
});

Deno.test("a released export of memories imports whole", async () => {
  await using project = await unpacked();
  const env = { HANZO_HOME: project.path("../new-home") };
  assert.ok((await project.json(["memory", "import", "memories.json"], { env })).ok);
  const { data } = ANSWERS.local.find(({ question }) => question[0] === "memory");
  assert.deepEqual(shapedLike(data, (await project.json(["memory", "list"], { env })).data), data);
});

Deno.test("a released browser login loads", { ignore: lacksBrowser }, async () => {
  await using site = serve((request) => new Response(`got ${request.headers.get("cookie")}`));
  await using project = await unpacked({ browser: { args: [LOOPBACK_ONLY] } });
  const [, page] = await ask(project, [
    ["browser", "configure", "--load-state", "login.json"],
    ["browser", "navigate", site.url],
    ["browser", "configure", "--save-state", "again.json"],
  ], project.flags);
  assert.match(JSON.stringify(page), /got session=made-up/);
  const storage = (file) => JSON.parse(project.read(file)).origins.flatMap(({ localStorage }) => localStorage);
  assert.deepEqual(storage("again.json"), [{ name: "theme", value: "dark" }]);
});

Deno.test("the released PostgreSQL tables open", {
  ignore: lacksPostgres("released PostgreSQL tables", { pgvector: true }),
}, async () => {
  await using postgres = await startPostgres();
  await postgres.query(gunzipSync(Deno.readFileSync(`${FIXTURES}/postgres.sql.gz`)).toString());
  await using embeddings = serveEmbeddings();
  await using models = serveModels(({ results }) => ({ text: results[0] }));
  await using project = await unpacked({
    llm: models.llm,
    embeddings: embeddings.config,
    shared_store: { url: postgres.url, project: "shop" },
    agent: { queue_url: postgres.url },
  });
  await assertSameAnswers(project, ANSWERS.shared, embeddings);
  await using worker = project.spawn(["agent", "worker", ...project.flags]);
  await worker.stdin.close();
  await assertAgentResumes(project, ANSWERS.shared);
});
