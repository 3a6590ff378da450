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
const INDEXED = 100;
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
  await using model = serve(() => Response.json({ data: [{ embedding: [...randomEmbedding()] }] }));
  project.configure({ embeddings: { base_url: model.url, model: "random" } });
  await using server = await openServer(HANZO, ["mcp", "--tools", "vector"], project.dir, project.env);
  const search = (mode: string) => async () =>
    void await server.call("vector_search", { collection: "all", query: prose(4), mode });
  const { hybrid, lexical } = await race(9, { hybrid: search("hybrid"), lexical: search("lexical") });
  report(`Hybrid search of ${count} chunks`, hybrid, " ms", {}, `By words alone: ${lexical.toFixed(1)} ms`);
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
  for (let n = 0; n < INDEXED; n++) project.write(`${n}.txt`, text.slice(n * 4, n * 4 + 500));
  if (existsSync(MODEL_FOLDER)) project.configure({ embeddings: { path: MODEL_FOLDER } });
  assert.equal((await project.json(["vector", "setup"])).error, undefined);
  const model = existsSync(MODEL_FOLDER) ? MODEL_FOLDER : `${project.home}/models/Xenova/all-MiniLM-L6-v2`;
  const python = (threads: string) => () =>
    void runOrThrow(`${venv}/bin/python`, [`${import.meta.dirname}/embed_peer.py`, model, project.dir, threads], {
      env: { ORT_DISABLE_TELEMETRY: "1" },
    });
  const times = await race(1, {
    hanzo: async () => assert.equal((await project.json(["vector", "index", "all", "."])).data.embedded, INDEXED),
    oneThread: python("1"),
    allThreads: python("0"),
  }, 0);
  const [hanzo, one, all] = Object.values(times).map((ms) => (INDEXED * 1000 / ms).toFixed(1));
  const detail = `Chunks a second, with start-up: ${hanzo} against ${one}, or ${all} on all its threads`;
  report("Indexing time beside Python's onnxruntime on one thread", times.hanzo / times.oneThread, "×", {}, detail);
}

await benchSearch(10_000);
await benchSearch(100_000);
await benchIndexing();
