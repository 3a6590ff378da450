import { createHash } from "node:crypto";
import { basename } from "node:path";
import type { StateFolder } from "../../core/kit/system.ts";
import { messageOf, sleep, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Embedder } from "./embedder.ts";
import type { OnnxModel } from "./onnx_model.ts";

const SAMPLES = 16;

/** Runs an ONNX model in this process. The model loads when it is first needed, and stays loaded. */
export function localEmbedder(context: ToolContext, folder: StateFolder, weights: string): Embedder {
  const id = `${modelName(folder)}@${sampledDigest(folder, weights)}`;
  const held = context.runtime.service(`embedder:${id}`, () => ({
    model: undefined as Promise<OnnxModel> | undefined,
    // The model is only memory, which goes with the process.
    close(): void {},
  }));
  return {
    id,
    batchSize: 16,
    async embed(texts) {
      held.model ??= import("./onnx_model.ts").then(({ OnnxModel }) => OnnxModel.load(folder, weights));
      const model = await held.model.catch((error) => {
        held.model = undefined;
        const remedy = "Check embeddings.path, or run `hanzo vector setup` again.";
        throw new ToolError(
          "unavailable",
          `The model in ${folder.path} cannot be loaded: ${messageOf(error)}. ${remedy}`,
        );
      });
      const embeddings: Float32Array[] = [];
      let restedAt = Date.now();
      for (const text of texts) {
        embeddings.push(await model.embed(text));
        // Inference blocks the thread, and other calls, signals and deadlines need their turn.
        if (Date.now() - restedAt > 50) restedAt = await sleep(0, context.signal).then(Date.now);
      }
      return embeddings;
    },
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
