import { createHash } from "node:crypto";
import { basename } from "node:path";
import type { StateFolder } from "../../core/kit/system.ts";
import type { ToolContext } from "../../core/kit/tool.ts";
import type { Embedder } from "./embedder.ts";
import { ModelProcess } from "./model_process.ts";

const SAMPLES = 16;

/** Runs an ONNX model in a child process. The model loads when it is first needed, and stays loaded for a while. */
export function localEmbedder(context: ToolContext, folder: StateFolder, weights: string): Embedder {
  const id = `${modelName(folder)}@${sampledDigest(folder, weights)}`;
  const model = context.runtime.service(`embedder:${id}`, () => new ModelProcess());
  return {
    id,
    batchSize: 32,
    engine: () => model.engine,
    embed: (texts) => model.embed(context, { folder: folder.path, weights }, texts),
  };
}

function modelName(folder: StateFolder): string {
  const config = new TextDecoder().decode(folder.read("config.json"));
  return basename(/"_name_or_path":\s*"([^"]+)"/.exec(config)?.[1] ?? "local");
}

/** Tells weights apart, wherever they lie, without reading them all. */
function sampledDigest(folder: StateFolder, weights: string): string {
  using file = folder.open(weights);
  const { size } = file.statSync();
  const hash = createHash("sha256").update(String(size));
  const sample = new Uint8Array(1024);
  for (let index = 0; index < SAMPLES; index++) {
    file.seekSync(Math.floor(size * index / SAMPLES), Deno.SeekMode.Start);
    hash.update(sample.subarray(0, file.readSync(sample) ?? 0));
  }
  return hash.digest("hex").slice(0, 8);
}
