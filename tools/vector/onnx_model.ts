import { Tokenizer } from "@huggingface/tokenizers";
import { Tensor } from "onnxruntime-web/wasm";
import type { StateFolder } from "../../core/kit/system.ts";
import { type Engine, openSession, type Session } from "./onnx_engines.ts";

/** What sentence-transformers uses for the default model. */
const DEFAULT_MAX_TOKENS = 256;
/** No token is this long, so text past the window need not be tokenized. */
const MAX_TOKEN_LENGTH = 50;

/** A sentence-transformers model, exported to ONNX. */
export class OnnxModel {
  private constructor(
    readonly session: Session,
    readonly tokenizer: Tokenizer,
    readonly maxTokens: number,
    readonly poolsFirstToken: boolean,
  ) {}

  static async load(engine: Engine, folder: StateFolder, weights: string): Promise<OnnxModel> {
    const json = (name: string): Record<string, unknown> =>
      JSON.parse(new TextDecoder().decode(folder.read(name)) || "{}");
    if (!folder.stat("tokenizer.json")) throw new Error("it has no tokenizer.json");
    return new OnnxModel(
      await openSession(engine, folder, weights),
      new Tokenizer(json("tokenizer.json"), json("tokenizer_config.json")),
      json("sentence_bert_config.json").max_seq_length as number ?? DEFAULT_MAX_TOKENS,
      json("1_Pooling/config.json").pooling_mode_cls_token === true,
    );
  }

  /** Text past the window is dropped, and the closing token kept. */
  tokenize(text: string): number[] {
    const { ids } = this.tokenizer.encode(text.slice(0, this.maxTokens * MAX_TOKEN_LENGTH));
    return ids.length > this.maxTokens ? [...ids.slice(0, this.maxTokens - 1), ids.at(-1)!] : ids;
  }

  /** One text at a time, since a batch adds padding, and lets its texts change one another under 8-bit weights. */
  async embed(text: string): Promise<Float32Array> {
    const ids = this.tokenize(text);
    const inputs = this.session.inputNames.map((name) => {
      const values = name === "input_ids" ? ids : ids.map(() => name === "attention_mask" ? 1 : 0);
      return [name, new Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length])];
    });
    const outputs = await this.session.run(Object.fromEntries(inputs));
    const { data, dims } = outputs.sentence_embedding ?? outputs[this.session.outputNames[0]];
    const sum = new Float32Array(dims.at(-1)!);
    const end = this.poolsFirstToken ? sum.length : data.length;
    for (let index = 0; index < end; index++) sum[index % sum.length] += data[index] as number;
    const length = Math.hypot(...sum);
    return sum.map((value) => value / length);
  }
}
