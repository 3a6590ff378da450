// Runs an embedding model. It prints one line once the model is loaded, and then answers each line of texts with one.
import { entryArguments } from "../../core/kit/processes.ts";
import { readLines, StateFolder, writeAll } from "../../core/kit/system.ts";
import { messageOf } from "../../core/kit/tool.ts";
import type { Job, Reply } from "./model_process.ts";
import { OnnxModel } from "./onnx_model.ts";

const reply = (it: Reply): void => writeAll(Deno.stdout, `${JSON.stringify(it)}\n`);
// Stdout carries the answers.
console.log = console.info = console.warn = () => {};

try {
  const { engine, folder, weights }: Job = JSON.parse(entryArguments()[0]);
  const model = await OnnxModel.load(engine, new StateFolder(folder), weights);
  reply({ embeddings: [] });
  for await (const line of readLines(Deno.stdin.readable, Infinity)) {
    const embeddings: string[] = [];
    for (const text of JSON.parse(line!)) embeddings.push(new Uint8Array((await model.embed(text)).buffer).toBase64());
    reply({ embeddings });
  }
} catch (error) {
  reply({ error: messageOf(error) });
}
Deno.exit(0);
