import { realPath, StateFolder } from "../../core/kit/system.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";

export const DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2";
export const NO_MODEL = "Lexical search only: no embedding model is in use. `hanzo vector setup` downloads one.";

export interface Embedder {
  /** Embeddings can be compared only if this is the same. */
  id: string;
  batchSize: number;
  /** How a local model runs, once it has been used. */
  engine?(): { name: string; fallback?: string } | undefined;
  embed(texts: string[]): Promise<Float32Array[]>;
}

export function downloadFolder(context: ToolContext): StateFolder {
  return context.state.folder(`models/${DEFAULT_MODEL}`);
}

export function weightsFile({ settings }: ToolContext): string {
  return settings.embeddings?.quantized ? "onnx/model_quantized.onnx" : "onnx/model.onnx";
}

/** The configured endpoint or folder, or the downloaded model, or `undefined`. */
export async function findEmbedder(context: ToolContext): Promise<Embedder | undefined> {
  const { enabled = true, base_url, model, api_key_env, path } = context.settings.embeddings ?? {};
  if (!enabled) return undefined;
  if (base_url || model) {
    if (!base_url || !model) {
      throw new ToolError("invalid_config", "embeddings needs both base_url and model, or neither.");
    }
    return (await import("./endpoint_embedder.ts")).endpointEmbedder(context, { base_url, model, api_key_env });
  }
  const folder = path ? new StateFolder(realPath(path, context.workspace)) : downloadFolder(context);
  const weights = [weightsFile(context), weightsFile(context).replace("onnx/", "")].find((name) => folder.stat(name));
  if (weights) return (await import("./local_embedder.ts")).localEmbedder(context, folder, weights);
  if (path) {
    throw new ToolError("unavailable", `embeddings.path names ${folder.path}, which has no ${weightsFile(context)}.`);
  }
  return undefined;
}
