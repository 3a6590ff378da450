import { ToolError } from "../base/error.ts";
import { parseJsonc } from "../base/jsonc.ts";
import { statIfPresent } from "../os/paths.ts";
import { decodeDocument } from "../os/text.ts";
import { configJsonSchema, configSchema } from "./schema.ts";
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
  const value = parseJsonc(decodeDocument(bytes, path), path, "invalid_config");
  return await checkConfig(value === undefined ? {} : value, path);
}

/** Validates config values. An error names the source, the key and the nearest valid choice. */
export async function checkConfig(value: unknown, source: string): Promise<Config> {
  const { version } = Object(value) as { version?: unknown };
  if (typeof version === "number" && version > 1) {
    throw new ToolError("invalid_config", `${source} has format version ${version}. Upgrade hanzo to read it.`);
  }
  const parsed = (await configSchema(Object.keys(Object(value)))).safeParse(value);
  if (parsed.success) return parsed.data as Config;
  const { explainIssues } = await import("../base/explain_issues.ts");
  const problems = await explainIssues(await configSchema(), value, await configJsonSchema());
  throw new ToolError("invalid_config", `${source}: ${problems.map((problem) => problem.text).join("; ")}`);
}
