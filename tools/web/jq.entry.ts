// Runs jq in a process of its own, since WebAssembly that loops for ever can only be killed.
import { loadJq } from "jq-wasm";
import { writeAll } from "../../core/kit/system.ts";

export interface JqJob {
  wasm: string;
  input: string;
  filter: string;
  flags: string[];
}

export interface JqAnswer {
  stdout: string;
  stderr: string;
  exitCode: number;
}

const { wasm, input, filter, flags }: JqJob = await new Response(Deno.stdin.readable).json();
const jq = await loadJq({ wasmBinary: Deno.readFileSync(wasm) });
const answer: JqAnswer = jq.raw(input, filter, flags);
writeAll(Deno.stdout, JSON.stringify(answer));
Deno.exit(0);
