// Runs jq in a process of its own, since WebAssembly that loops for ever can only be killed.
// Each way, a line of JSON comes first and the text follows as it is, so that the caller has little to do.
import { loadJq } from "jq-wasm";
import { decodeDocument } from "../../core/kit/files.ts";
import { writeAll } from "../../core/kit/system.ts";
import { messageOf } from "../../core/kit/tool.ts";

export interface JqJob {
  wasm: string;
  filter: string;
  flags: string[];
  raw?: boolean;
  /** The file that the input is the bytes of. Without one, the input is UTF-8. */
  file?: string;
}

export type JqAnswer = { stderr: string; exitCode: number } | { refusal: string };

function answer(head: JqAnswer, output = ""): never {
  writeAll(Deno.stdout, `${JSON.stringify(head)}\n`);
  writeAll(Deno.stdout, output);
  Deno.exit(0);
}

function textOf(bytes: Uint8Array, file?: string): string {
  try {
    return file === undefined ? new TextDecoder().decode(bytes) : decodeDocument(bytes, file);
  } catch (error) {
    answer({ refusal: messageOf(error) });
  }
}

/** Does `-r` here, because the library trims what jq prints. Only a whole string value starts a line with a quote. */
function unquote(output: string): string {
  return output.split("\n").map((line) => line.startsWith('"') ? JSON.parse(line) : line).join("\n");
}

const given = await new Response(Deno.stdin.readable).bytes();
const headEnd = given.indexOf(10);
const { wasm, filter, flags, raw, file }: JqJob = JSON.parse(textOf(given.subarray(0, headEnd)));
const jq = await loadJq({ wasmBinary: Deno.readFileSync(wasm) });
const { stdout, ...ending } = jq.raw(textOf(given.subarray(headEnd + 1), file), filter, flags);
answer(ending, stdout && `${raw ? unquote(stdout) : stdout}\n`);
