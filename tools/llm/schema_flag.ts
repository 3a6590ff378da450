import { parseJsonc } from "../../core/kit/input.ts";
import { type CliInput, type Data, ToolError } from "../../core/kit/tool.ts";

export const SCHEMA_FLAG = { schema_file: { type: "string", description: "Read the schema from this file." } };

/** The input, with the schema that `--schema-file` names. */
export async function withSchemaFile(input: Data, flags: Data, terminal: CliInput): Promise<Data> {
  const path = flags.schema_file as string | undefined;
  if (!path) return input;
  const schema = parseJsonc(await terminal.readText(path), path);
  if (!schema) throw new ToolError("invalid_input", `${path} holds no schema.`);
  return { ...input, schema };
}
