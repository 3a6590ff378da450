import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { serve } from "../support/http.ts";
import { HANZO, Project, ROOT } from "../support/project.ts";
import { MODEL_FOLDER } from "../support/retrieval.ts";
import { race, report, runOrThrow } from "./measure.ts";
import { proseSource } from "./prose.ts";
import { openServer } from "./raw_client.ts";

const DIMENSIONS = 384;
const INDEXED = 500;
/** The first release's executable, to compare searches with. */
const RELEASED = Deno.env.get("RELEASED");
const QUERIES = 20;
const prose = proseSource();
const randomEmbedding = () => new Float32Array(DIMENSIONS).map(() => Math.random() - 0.5);

/** Embedding this many chunks would take an hour, and a search costs the same on random ones. */
function plantEmbeddings(project: Project) {
  using database = new DatabaseSync(globSync(`${project.home}/vector/*/vector.db`)[0]);
  database.exec(`BEGIN; UPDATE hanzo_collections SET model = 'random', dimensions = ${DIMENSIONS}`);
  const insert = database.prepare("INSERT INTO hanzo_chunks_embeddings VALUES (?, 'random', ?)");
  for (const { serial } of database.prepare("SELECT serial FROM hanzo_chunks").all()) {
    insert.run(serial, new Uint8Array(randomEmbedding().buffer));
  }
  database.exec("COMMIT");
}

async function benchSearch(count: number) {
  using project = new Project();
  for (let file = 0; file < count / 100; file++) {
    project.write(`${file}.md`, Array.from({ length: 100 }, (_, n) => `# Part ${n}\n${prose(40)}\n`).join(""));
  }
  assert.equal((await project.json(["vector", "index", "all", "."])).data.chunks, count);
  plantEmbeddings(project);
  const embeddings = new Map(Array.from({ length: QUERIES }, () => [prose(4), [...randomEmbedding()]]));
  await using model = serve(async (request) =>
    Response.json({ data: [{ embedding: embeddings.get((await request.json()).input[0]) }] })
  );
  project.configure({ embeddings: { base_url: model.url, model: "random" } });
  const open = (program: string) =>
    openServer(program, ["mcp", "--tools", "vector", "--structured"], project.dir, project.env);
  await using server = await open(HANZO);
  await using released = RELEASED ? await open(RELEASED) : undefined;
  /** The places that each query finds. */
  const searches = async (input: object, on = server): Promise<string[][]> => {
    const found = [];
    for (const query of embeddings.keys()) {
      const { structuredContent } = await on.call("vector_search", { collection: "all", query, ...input });
      found.push(structuredContent.results.map((it) => `${it.path}:${it.start_line}`));
    }
    return found;
  };
  const times = await race(1, {
    exact: () => searches({}),
    approximate: () => searches({ approximate: true }),
    lexical: () => searches({ mode: "lexical" }),
    released: () => released && searches({}, released),
  }, 1);
  const each = (ms: number) => `${(ms / QUERIES).toFixed(1)} ms`;
  const detail = `Approximate: ${each(times.approximate)}. By words alone: ${each(times.lexical)}`;
  report(`Hybrid search of ${count} chunks`, times.exact / QUERIES, " ms", {}, detail);
  if (count < 100_000) return;
  if (released) {
    const ratio = times.approximate / times.released;
    report("Approximate search beside the first release's search", ratio, "×", { atMost: 0.25 }, each(times.released));
  }
  // Random embeddings are the hardest case, since none is much nearer than the rest.
  for (const mode of ["semantic", "hybrid"]) {
    const [exact, approximate] = [await searches({ mode }), await searches({ mode, approximate: true })];
    const shared = exact.flatMap((places, index) => places.filter((it) => approximate[index].includes(it)));
    report(`Recall@10 of the approximate ${mode} search`, shared.length / exact.flat().length, "", { atLeast: 0.95 });
  }
}

async function benchIndexing() {
  const venv = `${ROOT}/.build/peers/onnxruntime`;
  if (!existsSync(`${venv}/installed`)) {
    runOrThrow("python3", ["-m", "venv", venv]);
    runOrThrow(`${venv}/bin/pip`, ["install", "--quiet", "onnxruntime==1.32.0", "tokenizers==0.23.3"]);
    Deno.writeTextFileSync(`${venv}/installed`, "");
  }
  using project = new Project();
  const text = Deno.readTextFileSync(`${ROOT}/LICENSE`).replace(/\s+/g, " ");
  for (let n = 0; n < INDEXED; n++) project.write(`${n}.txt`, text.slice(n, n + 500));
  if (existsSync(MODEL_FOLDER)) project.configure({ embeddings: { path: MODEL_FOLDER } });
  assert.equal((await project.json(["vector", "setup"])).error, undefined);
  const model = existsSync(MODEL_FOLDER) ? MODEL_FOLDER : `${project.home}/models/Xenova/all-MiniLM-L6-v2`;
  for (const threads of new Set([1, Math.min(navigator.hardwareConcurrency, 8)])) {
    project.configure({ embeddings: { path: model, threads } });
    const times = await race(1, {
      hanzo: async () =>
        assert.equal((await project.json(["vector", "index", `all${threads}`, "."])).data.embedded, INDEXED),
      python: () =>
        void runOrThrow(`${venv}/bin/python`, [
          `${import.meta.dirname}/embed_peer.py`,
          model,
          project.dir,
          `${threads}`,
        ], {
          env: { ORT_DISABLE_TELEMETRY: "1" },
        }),
    }, 0);
    const [hanzo, python] = Object.values(times).map((ms) => (INDEXED * 1000 / ms).toFixed(1));
    const what = `Indexing time beside Python's onnxruntime, threads: ${threads}`;
    report(
      what,
      times.hanzo / times.python,
      "×",
      { atMost: 1.2 },
      `Chunks a second, with start-up: ${hanzo} against ${python}`,
    );
  }
}

await benchSearch(10_000);
await benchSearch(100_000);
await benchIndexing();
