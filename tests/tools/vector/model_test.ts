import assert from "node:assert/strict";
import { StateFolder } from "../../../core/os/state.ts";
import { OnnxModel } from "../../../tools/vector/onnx_model.ts";
import recorded from "../../fixtures/embeddings/minilm.json" with { type: "json" };
import { serve } from "../../support/http.ts";
import { Project } from "../../support/project.ts";
import { lacksModel, MODEL_FOLDER } from "../../support/retrieval.ts";

const ignore = lacksModel("the local embedding model");

Deno.test("token ids and embeddings match those of sentence-transformers", { ignore }, async () => {
  const model = await OnnxModel.load(new StateFolder(MODEL_FOLDER), "onnx/model.onnx");
  for (const { text, ids, embedding } of recorded.samples) {
    assert.deepEqual(model.tokenize(text), ids);
    const cosine = (await model.embed(text)).reduce((sum, value, index) => sum + value * embedding[index], 0);
    assert.ok(Math.abs(cosine - 1) < 0.001, `${cosine} for ${text}`);
  }
  await model.session.release();
});

Deno.test("setup downloads and checks the model, and search then goes by meaning", { ignore }, async () => {
  using project = new Project({ "a.txt": "Automobiles need petrol.", "b.txt": "Bake the loaf for an hour." });
  let damaged = true;
  await using hub = serve((_request, { pathname }) => {
    const name = pathname.replace("/Xenova/all-MiniLM-L6-v2/resolve/main/", "");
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
