import { createHash } from "node:crypto";
import * as z from "zod";
import { concatBytes, userEnvironment } from "../../core/kit/system.ts";
import { defineTool, messageOf, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { DEFAULT_MODEL, downloadFolder, findEmbedder, weightsFile } from "./embedder.ts";

/** The commit that has these files, whatever becomes of its branch. */
const REVISION = "751bff37182d3f1213fa05d7196b954e230abad9";
/** Each file's size and SHA-256. Stored embeddings would be worthless if the model changed under them. */
const FILES: Record<string, [number, string]> = {
  "config.json": [650, "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7"],
  "tokenizer.json": [711_661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"],
  "tokenizer_config.json": [366, "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3"],
  "onnx/model.onnx": [90_387_606, "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"],
  "onnx/model_quantized.onnx": [22_972_370, "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"],
};

/** In no package: only `hanzo vector setup` runs it, so that no model starts a download. */
export const VectorSetupTool = defineTool({
  name: "vector_setup",
  description: "Download the default embedding model, unless another is configured, and try it.",
  effect: "network",
  timeout: null,
  input: z.strictObject({}),
  access: () => ({}),
  async call(context) {
    const { enabled, path, base_url } = context.settings.embeddings ?? {};
    if (enabled === false) throw new ToolError("invalid_config", "embeddings.enabled is false. Remove that first.");
    const downloaded: string[] = [];
    // The weights come last, since finding them is what turns embeddings on.
    const names = ["config.json", "tokenizer.json", "tokenizer_config.json", weightsFile(context)];
    for (const name of path || base_url ? [] : names) {
      if (isIntact(name, downloadFolder(context).read(name))) continue;
      downloadFolder(context).write(name, await download(context, name));
      downloaded.push(name);
    }
    const embedder = (await findEmbedder(context))!;
    const [{ length: dimensions }] = await embedder.embed(["hanzo"]);
    const text = `${embedder.id} is ready, with ${dimensions} dimensions. Index a collection again to embed it.`;
    const { name: engine, fallback } = embedder.engine?.() ?? {};
    return {
      text: fallback ? `${text}\n${fallback}` : text,
      data: { model: embedder.id, dimensions, downloaded, engine },
    };
  },
});

function isIntact(name: string, bytes?: Uint8Array): boolean {
  return bytes !== undefined && createHash("sha256").update(bytes).digest("hex") === FILES[name][1];
}

async function download(context: ToolContext, name: string): Promise<Uint8Array> {
  const hub = (userEnvironment().HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  const fail = (why: string): ToolError =>
    new ToolError("network_error", `${name} of ${DEFAULT_MODEL} ${why}. Try again, or set embeddings.path to a copy.`);
  const request = async (revision: string): Promise<Response> => {
    const response = await context.network.fetch(`${hub}/${DEFAULT_MODEL}/resolve/${revision}/${name}`);
    if (!response.ok) await response.body?.cancel();
    return response;
  };
  let response = await request(REVISION);
  // A mirror may hold only the branch. The checksum holds either way.
  if (!response.ok) response = await request("main");
  if (!response.ok) throw fail(`could not be downloaded (HTTP ${response.status})`);
  const [size] = FILES[name];
  const chunks: Uint8Array[] = [];
  let received = 0;
  try {
    for await (const chunk of response.body!) {
      chunks.push(chunk);
      if ((received += chunk.length) > size) break;
      context.progress(received, size, name);
    }
  } catch (error) {
    throw fail(`was cut short (${messageOf(error)})`);
  }
  const bytes = concatBytes(chunks);
  if (!isIntact(name, bytes)) throw fail("does not have the expected checksum");
  return bytes;
}
