import { statIfPresent } from "../host/paths.ts";
import { decodeDocument } from "../host/text.ts";
import { ToolError } from "../tool/error.ts";
import { parseJsonc } from "./jsonc.ts";
import { configSchema } from "./schema.ts";
import type { Config } from "./settings.ts";

export { narrowOnly } from "./narrowing.ts";

const MAX_CONFIG_BYTES = 1_000_000;

export function readConfigBytes(path: string): Uint8Array<ArrayBuffer> {
  const info = statIfPresent(path);
  if (!info) throw new ToolError("invalid_config", `The config file ${path} does not exist.`);
  if (info.isDirectory || info.size > MAX_CONFIG_BYTES) {
    throw new ToolError("invalid_config", `${path} must be a file of at most ${MAX_CONFIG_BYTES} bytes.`);
  }
  return Deno.readFileSync(path);
}

export async function readConfigFile(path: string, bytes: Uint8Array = readConfigBytes(path)): Promise<Config> {
  const value = parseJsonc(decodeDocument(bytes), path, "invalid_config");
  return await checkConfig(value === undefined ? {} : value, path);
}

/** Validates config values. An error names the source, the key and the nearest valid choice. */
export async function checkConfig(value: unknown, source: string): Promise<Config> {
  const { version } = Object(value) as { version?: unknown };
  if (typeof version === "number" && version > 1) {
    throw new ToolError("invalid_config", `${source} has format version ${version}. Upgrade hanzo to read it.`);
  }
  const parsed = configSchema.safeParse(value);
  if (parsed.success) return parsed.data;
  const { explainIssues } = await import("../call/explain_issues.ts");
  const { configJsonSchema } = await import("./json_schema.ts");
  const problems = await explainIssues(configSchema, value, configJsonSchema());
  throw new ToolError("invalid_config", `${source}: ${problems.map((problem) => problem.text).join("; ")}`);
}
