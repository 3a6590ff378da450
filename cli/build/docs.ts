// Writes docs/tools.md from the tools' declarations, and docs/errors.md from the error codes.
import { ToolError } from "../../core/base/error.ts";
import { ERROR_CODES, type ErrorCode } from "../../core/base/error_codes.ts";
import { type JsonSchema, typesOf } from "../../core/base/json_schema.ts";
import type { Declaration } from "../../core/tool/declaration.ts";
import { createToolSet } from "../../tools/catalog.ts";

const INTRODUCTION = `# Tools

\`make docs\` writes this page from the tools' declarations. Do not edit it by hand.

Each tool has the same inputs over MCP, through \`hanzo call TOOL JSON\` and in the library. On the command line an
input that is not positional is a flag: \`replace_all\` is \`--replace-all\`. An effect is the most that a tool can do.`;

const ERRORS_INTRODUCTION = `# Errors

Every failure has one of these codes: in \`error.code\` under \`--json\` and in the library, and as \`Error (CODE)\` over MCP.
Its message names the cause and the way out. A plugin may add codes of its own. A failed command or graph exits with the
command's own [exit code](cli.md#output-and-exit-codes) in place of the one below. \`make docs\` writes this page.`;

export async function toolReference(): Promise<string> {
  const tools = createToolSet();
  const byPackage = Map.groupBy(await tools.declarations(), (tool) => tool.package);
  const index = tools.packages.map(({ name, summary }) => {
    const names = byPackage.get(name)!.map((tool) => `\`${tool.name}\``).join(", ");
    return [`[${name}](#the-${name}-package)`, summary, names];
  });
  const sections = tools.packages.flatMap(({ name }) => [`## The ${name} package`, ...byPackage.get(name)!.map(entry)]);
  return `${[INTRODUCTION, table(["Package", "Purpose", "Tools"], index), ...sections].join("\n\n")}\n`;
}

export function errorReference(): string {
  const rows = (Object.keys(ERROR_CODES) as ErrorCode[]).map((code) => [
    `\`${code}\``,
    String(new ToolError(code, "").exitCode),
    ERROR_CODES[code],
  ]);
  return `${ERRORS_INTRODUCTION}\n\n${table(["Code", "Exit", "Meaning"], rows)}\n`;
}

function entry({ name, description, effect, inputSchema, cli }: Declaration): string {
  const words = cli ? [...cli.command, ...(cli.positionals ?? []).map((key) => key.toUpperCase())] : ["call", name];
  const inputs = inputRows(inputSchema, "");
  return [
    `### \`${name}\``,
    escaped(description),
    `Effect: ${effect}. Command: \`hanzo ${words.join(" ")}\``,
    inputs.length && table(["Input", "Type", "Default", "Description"], inputs),
    cli?.examples?.length && ["```text", ...cli.examples, "```"].join("\n"),
  ].filter(Boolean).join("\n\n");
}

function inputRows({ properties = {}, required = [] }: JsonSchema, prefix: string): string[][] {
  return Object.entries(properties).flatMap(([key, schema]) => {
    const fallback = schema.default === undefined ? "" : `\`${JSON.stringify(schema.default)}\``;
    const name = prefix + key;
    return [
      [`\`${name}\``, typeOf(schema), fallback || (required.includes(key) ? "required" : ""), schema.description ?? ""],
      ...inputRows(schema, `${name}.`),
      ...inputRows(schema.items ?? {}, `${name}[].`),
    ];
  });
}

function typeOf(schema: JsonSchema): string {
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(", ");
  const types = typesOf(schema);
  if (types.length === 0 || types.length > 5) return "any";
  return types.map((type) => type === "array" ? `list of ${typeOf(schema.items ?? {})}` : type).join(" or ");
}

function table(heading: string[], rows: string[][]): string {
  const cell = (text: string) => escaped(text).replaceAll("|", "\\|").replaceAll("\n", " ");
  return [heading, heading.map(() => "---"), ...rows].map((row) => `| ${row.map(cell).join(" | ")} |`).join("\n");
}

/** Descriptions are plain text, apart from their code spans. */
function escaped(text: string): string {
  return text.replace(/`[^`]*`|[*<\\]/g, (found) => found.length > 1 ? found : `\\${found}`);
}

if (import.meta.main) {
  Deno.mkdirSync("docs", { recursive: true });
  Deno.writeTextFileSync("docs/tools.md", await toolReference());
  Deno.writeTextFileSync("docs/errors.md", errorReference());
}
