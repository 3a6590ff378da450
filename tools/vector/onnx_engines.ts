// The two builds of ONNX Runtime. They give the same embeddings, and the native one takes a fifth of the time.
import { basename, dirname } from "node:path";
import process from "node:process";
import * as ort from "onnxruntime-web/wasm";
import { StateFolder } from "../../core/kit/system.ts";

export interface Engine {
  name: "native" | "wasm";
  /** Where its asset lies. */
  path: string;
  /** WebAssembly always has one. */
  threads: number;
}

export interface Session {
  inputNames: readonly string[];
  outputNames: readonly string[];
  run(inputs: Record<string, ort.Tensor>): Promise<Record<string, ort.Tensor>>;
}

/** What onnxruntime-node's addon exports. The package's own wrapper finds it only inside a node_modules folder. */
interface Binding {
  initOrtOnce(logLevel: number, tensor: typeof ort.Tensor, isMainThread: boolean): void;
  InferenceSession: new () => {
    inputMetadata: { name: string }[];
    outputMetadata: { name: string }[];
    loadModel(path: string, options: ort.InferenceSession.SessionOptions): Promise<void> | void;
    run(inputs: object, outputs: object, options: object): Record<string, ort.Tensor>;
  };
}

const FATAL_ONLY = 4;

export async function openSession(engine: Engine, folder: StateFolder, weights: string): Promise<Session> {
  if (engine.name === "native") return await nativeSession(engine, folder.pathOf(weights));
  ort.env.wasm.wasmBinary ??= new StateFolder(dirname(engine.path)).read(basename(engine.path));
  ort.env.wasm.numThreads = 1;
  ort.env.logLevel = "fatal";
  return await ort.InferenceSession.create(folder.read(weights)!);
}

async function nativeSession({ path, threads }: Engine, weights: string): Promise<Session> {
  const addon = { exports: {} as Binding };
  process.dlopen(addon, `${path}/onnxruntime_binding.node`);
  addon.exports.initOrtOnce(FATAL_ONLY, ort.Tensor, true);
  const session = new addon.exports.InferenceSession();
  await session.loadModel(weights, {
    intraOpNumThreads: threads,
    // An idle thread would otherwise spin, and take a processor from the user's other work.
    extra: { session: { force_spinning_stop: "1" } },
  });
  const [inputNames, outputNames] = [session.inputMetadata, session.outputMetadata]
    .map((all) => all.map(({ name }) => name));
  const wanted = Object.fromEntries(outputNames.map((name) => [name, null]));
  return { inputNames, outputNames, run: (inputs) => Promise.resolve(session.run(inputs, wanted, {})) };
}
