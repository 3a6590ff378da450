import * as z from "zod";
import { decodeDocument } from "../../core/kit/files.ts";
import { assetPath } from "../../core/kit/package.ts";
import { entryCommand } from "../../core/kit/processes.ts";
import { defineTool, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { JqAnswer, JqJob } from "./jq.entry.ts";
import { JQ_WASM } from "./jq_asset.ts";
import { jsonInput } from "./json_input.ts";

const MAX_INPUT_BYTES = 64 * 1024 * 1024;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const COMPILE_ERROR = 3;
const SWITCHES = { compact: "-c", slurp: "-s", sort_keys: "-S", null_input: "-n" } as const;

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
});

type Input = z.output<typeof input>;

/** The `jq` tool: query or reshape JSON with jq 1.8. */
export const JqTool = defineTool({
  name: "jq",
  description: "Query or reshape JSON with jq 1.8. Returns what the filter prints.",
  effect: "read",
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
    const job = { wasm: assetPath(JQ_WASM), input: sourceText(context, given), filter: given.filter, flags };
    const { stdout, stderr, exitCode } = await runJq(context, job);
    const output = stdout && `${given.raw ? unquote(stdout) : stdout}\n`;
    // jq exits with 0 when an earlier input failed and the last one did not.
    if (exitCode !== 0 || /^jq: error/m.test(stderr)) {
      const message = stderr.replaceAll("/dev/stdin", given.file ?? "input") || `jq exited with ${exitCode}.`;
      throw new ToolError(exitCode === COMPILE_ERROR ? "invalid_input" : "jq_failed", message, {
        text: output,
        data: { output },
      });
    }
    if (stderr) context.info(stderr);
    return { text: output, data: { output } };
  },
});

function sourceText({ files }: ToolContext, { file, input, null_input }: Input): string {
  if (file !== undefined && input !== undefined) throw new ToolError("invalid_input", "Give input or file, not both.");
  if (file !== undefined) return decodeDocument(files.readBytes(file, MAX_INPUT_BYTES));
  if (input === undefined && !null_input) {
    throw new ToolError("invalid_input", "Give input or file, or set null_input.");
  }
  return typeof input === "object" ? JSON.stringify(input) : input ?? "";
}

async function runJq({ processes }: ToolContext, job: JqJob): Promise<JqAnswer> {
  const command = entryCommand("tools/web/jq.entry.ts");
  const run = await processes.run({
    ...command,
    trusted: true,
    input: JSON.stringify(job),
    maxBytes: MAX_OUTPUT_BYTES,
  });
  if (run.exitCode === 0) return JSON.parse(new TextDecoder().decode(run.stdout));
  throw new ToolError("jq_failed", "jq ran out of memory or stack. Use a smaller input, or a filter that ends.");
}

/** Does `-r` here, because the library trims what jq prints. Only a whole string value starts a line with a quote. */
function unquote(output: string): string {
  return output.split("\n").map((line) => line.startsWith('"') ? JSON.parse(line) : line).join("\n");
}
