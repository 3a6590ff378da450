import * as z from "zod";
import { assetPath } from "../../core/kit/package.ts";
import { entryCommand } from "../../core/kit/processes.ts";
import { defineTool, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { JqAnswer, JqJob } from "./jq.entry.ts";
import { JQ_WASM } from "./jq_asset.ts";
import { jsonInput } from "./json_input.ts";

const MAX_INPUT_BYTES = 64 * 1024 * 1024;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
/** The WebAssembly build fixes this, and jq takes about 400 bytes for even the smallest object. */
const OUT_OF_MEMORY =
  "jq ran out of its 256 MB of memory, which holds about 400,000 small objects at once, or of stack. " +
  "JSON Lines are read one at a time. To read a larger array so, set stream and null_input, and take its items from " +
  "fromstream(1 | truncate_stream(inputs)).";
const COMPILE_ERROR = 3;
const SWITCHES = { compact: "-c", slurp: "-s", sort_keys: "-S", null_input: "-n", stream: "--stream" } as const;

const input = z.strictObject({
  filter: z.string().min(1).max(100_000).describe("The jq program."),
  file: z.string().optional().describe("A JSON or JSON Lines file."),
  input: jsonInput.optional()
    .describe("JSON or its text, in place of file."),
  args: z.record(z.string(), z.string()).optional().describe("Strings that the filter reads as $name."),
  raw: z.boolean().optional().describe("Print strings without quotes."),
  compact: z.boolean().optional().describe("One line for each value."),
  slurp: z.boolean().optional().describe("Read all values into one array."),
  sort_keys: z.boolean().optional().describe("Sort each object's keys."),
  null_input: z.boolean().optional().describe("Start from null."),
  stream: z.boolean().optional().describe("Read as [path, leaf] events."),
});

type Input = z.output<typeof input>;

/** The `jq` tool: query or reshape JSON with jq 1.8. */
export const JqTool = defineTool({
  name: "jq",
  description: "Query or reshape JSON with jq 1.8. Returns what the filter prints.",
  effect: "read",
  title: "Query JSON",
  keywords: "parse, filter, extract a field, transform, pretty print, JSON, key, value",
  timeout: 60,
  input,
  cli: {
    command: ["jq"],
    positionals: ["filter", "file"],
    aliases: { r: "raw", c: "compact", s: "slurp", S: "sort_keys", n: "null_input" },
    examples: ["hanzo jq -r .version package.json", `echo '{"a": [1, 2]}' | hanzo jq '.a | add'`],
    async prepare({ file, ...given }, _flags, terminal) {
      const piped = file === undefined && given.input === undefined && !given.null_input && !terminal.stdinIsTerminal;
      return file === "-" || piped ? { ...given, input: await terminal.readText("-") } : { ...given, file };
    },
  },
  access: ({ file }) => ({ read: file === undefined ? [] : [file] }),
  async call(context, given) {
    const flags = [
      ...Object.entries(SWITCHES).filter(([key]) => given[key as keyof typeof SWITCHES]).map(([, flag]) => flag),
      ...Object.entries(given.args ?? {}).flatMap(([name, value]) => ["--arg", name, value]),
      "--",
    ];
    const job = { wasm: assetPath(JQ_WASM), filter: given.filter, flags, raw: given.raw, file: given.file };
    const { output, stderr, exitCode } = await runJq(context, job, await sourceOf(context, given));
    // jq exits with 0 when an earlier input failed and the last one did not.
    if (exitCode !== 0 || /^jq: error/m.test(stderr)) {
      const message = stderr.replaceAll("/dev/stdin", given.file ?? "input") || `jq exited with ${exitCode}.`;
      throw new ToolError(exitCode === COMPILE_ERROR ? "invalid_input" : "jq_failed", message, {
        text: output,
        data: { output },
      });
    }
    if (stderr) context.info(stderr);
    return { text: context.caller.colour && !given.raw ? coloured(output) : output, data: { output } };
  },
});

/** In jq's own colours, which the library always turns off. */
function coloured(json: string): string {
  return json.replace(
    /("[^"\\]*(?:\\.[^"\\]*)*")(:?)|null/g,
    (token, string?: string, colon?: string) =>
      string ? `\x1b[${colon ? "34;1" : "0;32"}m${string}\x1b[0m${colon}` : `\x1b[0;90m${token}\x1b[0m`,
  );
}

async function sourceOf({ files }: ToolContext, { file, input, null_input }: Input): Promise<Uint8Array> {
  if (file !== undefined && input !== undefined) throw new ToolError("invalid_input", "Give input or file, not both.");
  if (file !== undefined) return await files.readLarge(file, MAX_INPUT_BYTES);
  if (input === undefined && !null_input) {
    throw new ToolError("invalid_input", "Give input or file, or set null_input.");
  }
  return new TextEncoder().encode(typeof input === "object" ? JSON.stringify(input) : input ?? "");
}

async function runJq(
  { processes }: ToolContext,
  job: JqJob,
  source: Uint8Array,
): Promise<{ output: string; stderr: string; exitCode: number }> {
  const input = [new TextEncoder().encode(`${JSON.stringify(job)}\n`), source];
  const command = entryCommand("tools/web/jq.entry.ts");
  const { exitCode, stdout } = await processes.run({ ...command, trusted: true, input, maxBytes: MAX_OUTPUT_BYTES });
  if (exitCode !== 0) throw new ToolError("jq_failed", OUT_OF_MEMORY);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const headEnd = stdout.indexOf(10);
  const answer: JqAnswer = JSON.parse(decoder.decode(stdout.subarray(0, headEnd)));
  if ("refusal" in answer) throw new ToolError("invalid_input", answer.refusal);
  return { ...answer, output: decoder.decode(stdout.subarray(headEnd + 1)) };
}
