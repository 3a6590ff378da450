import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { assetPath } from "../../../core/os/assets.ts";
import { ifPresent } from "../../../core/os/paths.ts";
import { StateFolder } from "../../../core/os/state.ts";
import { ONNX_WASM } from "../../../tools/vector/assets.ts";
import { OnnxModel } from "../../../tools/vector/onnx_model.ts";
import recorded from "../../fixtures/embeddings/minilm.json" with { type: "json" };
import { serve } from "../../support/http.ts";
import { Project } from "../../support/project.ts";
import { connectTo, lacksModel, MODEL_FOLDER } from "../../support/retrieval.ts";
import { until } from "../../support/wait.ts";

const ignore = lacksModel("the local embedding model");

const cosine = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);

Deno.test("both engines give the embeddings of sentence-transformers, and agree", { ignore }, async () => {
  // This one runs in the test's own process, on the test's network, so only the built file runs the native library.
  const engine = { name: "wasm", path: assetPath(ONNX_WASM), threads: 1 } as const;
  const wasm = await OnnxModel.load(engine, new StateFolder(MODEL_FOLDER), "onnx/model.onnx");
  using project = new Project();
  project.configure({ embeddings: { path: MODEL_FOLDER } });
  assert.equal((await project.json(["vector", "setup"])).data.engine, "native");
  const memories = recorded.samples.filter(({ text }) => text.trim()).map(({ text }) => ({ content: text }));
  await project.call("memory_import", { content: JSON.stringify({ version: 1, memories }) });
  await project.call("memory_recall", { query: "anything" });
  using database = new DatabaseSync(`${project.home}/memory/memory.db`);
  const rows = database.prepare("SELECT * FROM hanzo_memories JOIN hanzo_memories_embeddings USING (serial)").all();
  assert.equal(rows.length, memories.length);
  for (const { content, embedding, model } of rows) {
    // The name under which the first release stored this model's embeddings.
    assert.equal(model, "all-MiniLM-L6-v2@2a2ff6da/384");
    const native = new Float32Array(embedding.slice().buffer);
    assert.ok(cosine(native, await wasm.embed(content)) > 0.99999, content);
  }
  for (const { text, ids, embedding } of recorded.samples) {
    assert.deepEqual(wasm.tokenize(text), ids);
    assert.ok(Math.abs(cosine(await wasm.embed(text), embedding) - 1) < 0.001, text);
  }
});

Deno.test("the model's process has no telemetry, is replaced after a crash, and ends with the server", {
  ignore,
}, async () => {
  using project = new Project();
  project.configure({
    embeddings: { path: MODEL_FOLDER, quantized: true },
    sandbox_policy: { mode: "danger-full-access" },
  });
  const running = () => {
    const { stdout } = new Deno.Command("ps", { args: ["-eww", "-o", "pid=,comm=,args="] }).outputSync();
    return new TextDecoder().decode(stdout).split("\n").filter((line) => /^\s*\d+ deno .*model\.entry\.ts/.test(line))
      .map((line) => parseInt(line)).filter((pid) =>
        ifPresent(() => Deno.readLinkSync(`/proc/${pid}/cwd`)) === project.dir
      );
  };
  {
    await using server = await connectTo(project, "memory");
    await server.ok("store", { content: "Automobiles need petrol." });
    const recall = async () => (await server.ok("recall", { query: "car fuel" })).memories.length;
    assert.equal(await recall(), 1);
    const [pid] = running();
    assert.match(Deno.readTextFileSync(`/proc/${pid}/environ`), /ORT_DISABLE_TELEMETRY=1/);
    assert.match(Deno.readTextFileSync(`/proc/${pid}/status`), /NoNewPrivs:\s*1/);
    Deno.kill(pid, "SIGKILL");
    await until("the model to answer again", recall);
    assert.equal(running().length, 1);
  }
  await until("the model's process to end", () => !running().length);
});

Deno.test("where the native library does not load, WebAssembly runs the model", { ignore }, async () => {
  using project = new Project({
    "broken/libstdc++.so.6": "not a library",
    "model/tokenizer.json": "{}",
    "model/model.onnx": "no",
  });
  project.configure({ embeddings: { path: MODEL_FOLDER, quantized: true } });
  const { stdout } = await project.run(["vector", "setup"], { env: { LD_LIBRARY_PATH: project.path("broken") } });
  assert.match(stdout, /is ready[^]*runs as WebAssembly.*libstdc/);
  project.configure({ embeddings: { path: "model" } });
  assert.match((await project.json(["vector", "setup"])).error.message, /cannot be run.*Check embeddings.path/s);
});

Deno.test("setup downloads and checks the model, and search then goes by meaning", { ignore }, async () => {
  using project = new Project({ "a.txt": "Automobiles need petrol.", "b.txt": "Bake the loaf for an hour." });
  let damaged = true;
  await using hub = serve((_request, { pathname }) => {
    const [, revision, name] = /^\/Xenova\/all-MiniLM-L6-v2\/resolve\/(\w+)\/(.*)/.exec(pathname)!;
    // Like a mirror, it has the commit for some files and only the branch for others.
    if ((revision === "main") !== name.startsWith("tokenizer")) return new Response(null, { status: 404 });
    return new Response(damaged && name.endsWith(".onnx") ? "cut short" : Deno.readFileSync(`${MODEL_FOLDER}/${name}`));
  });
  project.env.HF_ENDPOINT = hub.url;
  project.configure({ embeddings: { quantized: true } });
  const vector = (...args: string[]) => project.json(["vector", ...args]);
  assert.equal((await vector("setup", "--no-network")).code, 126);
  assert.match((await vector("setup")).error.message, /checksum/);
  assert.equal((await vector("index", "all", ".")).data.model, null);
  damaged = false;
  assert.deepEqual((await vector("setup")).data.downloaded, ["onnx/model_quantized.onnx"]);
  assert.equal((await vector("index", "all", ".")).data.embedded, 2);
  // The same weights in another folder are the same model, and other weights are not.
  project.configure({ embeddings: { quantized: true, path: MODEL_FOLDER } });
  assert.deepEqual((await vector("search", "all", "making bread")).data.results.map((it) => it.path), [
    "b.txt",
    "a.txt",
  ]);
  project.configure({ embeddings: { path: MODEL_FOLDER } });
  assert.equal((await vector("search", "all", "making bread")).error.code, "model_mismatch");
});
