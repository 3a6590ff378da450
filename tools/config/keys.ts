import { configJsonSchema } from "../../core/kit/config.ts";
import { didYouMean, portableSchema } from "../../core/kit/input.ts";
import { type JsonSchema, ToolError } from "../../core/kit/tool.ts";

const SCHEMA = portableSchema(await configJsonSchema());
const PART = /"[^"]+"|[^."]+/g;

/** A dotted key's parts, and the schema of its value. A part that has a dot of its own is quoted. */
export function parseKey(key: string): { path: string[]; schema: JsonSchema } {
  const parts: string[] = key.match(PART) ?? [];
  if (parts.join(".") !== key || parts.includes("__proto__")) {
    throw new ToolError("invalid_input", `"${key}" is not a key. Keys look like sandbox_policy.mode.`);
  }
  const path = parts.map((part) => part.replaceAll('"', ""));
  const schema = path.reduce((parent, part, depth) => {
    const { properties = {}, additionalProperties: others } = parent.anyOf?.find((it) => it.type === "object") ??
      parent;
    if (Object.hasOwn(properties, part)) return properties[part];
    if (others) return others === true ? { additionalProperties: true } : others;
    const known = Object.keys(properties);
    const hint = known.length
      ? didYouMean(part, known) || ` (the keys there are ${known.join(", ")})`
      : `: ${keyOf(path.slice(0, depth))} is one value`;
    throw new ToolError("invalid_input", `There is no setting "${keyOf(path.slice(0, depth + 1))}"${hint}.`);
  }, SCHEMA);
  return { path, schema };
}

export function keyOf(path: readonly string[]): string {
  return path.map((part) => part.includes(".") ? `"${part}"` : part).join(".");
}

export function valueAt(root: unknown, path: readonly string[]): unknown {
  return path.reduce((it, key) => Object.hasOwn(Object(it), key) ? Object(it)[key] : undefined, root);
}
