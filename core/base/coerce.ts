import { type JsonSchema, typesOf } from "./json_schema.ts";

/** Converts what clients commonly get wrong, wherever the schema leaves only one reading. */
export function coerce(given: unknown, schema: JsonSchema): unknown {
  const value = fits(given, schema) ? given : convert(given, schema);
  const branches = schema.anyOf?.filter((branch) => fits(value, branch));
  const shape = branches?.length === 1 ? branches[0] : schema;
  if (Array.isArray(value)) return shape.items ? value.map((item) => coerce(item, shape.items!)) : value;
  return typeOf(value) === "object" && shape.properties ? coerceFields(value as object, shape) : value;
}

function coerceFields(object: object, { properties = {}, required = [] }: JsonSchema): object {
  const takesPath = Object.hasOwn(properties, "path") && !Object.hasOwn(properties, "file_path") && !("path" in object);
  const fields: [string, unknown][] = [];
  for (const [given, value] of Object.entries(object)) {
    const key = given === "file_path" && takesPath ? "path" : given;
    const schema = Object.hasOwn(properties, key) ? properties[key] : undefined;
    const meansAbsent = schema && (value === undefined || (value === null && !fits(null, schema)));
    if (!meansAbsent || required.includes(key)) fields.push([key, schema ? coerce(value, schema) : value]);
  }
  return Object.fromEntries(fields);
}

function convert(value: unknown, schema: JsonSchema): unknown {
  const types = typesOf(schema);
  if (typeof value === "string") {
    // People type .5 for a half, which is no JSON.
    const parsed = parseJson(value.replace(/^(-?)\.(?=\d+$)/, (_, sign) => `${sign}0.`));
    if (parsed !== undefined && fits(parsed, schema)) return parsed;
    // Broken JSON for a list is a mistake to report, not a list of one.
    if (parsed === undefined && /^\s*\[\s*["{[]/.test(value)) return value;
  }
  if (Number.isSafeInteger(value) && types.includes("string")) return String(value);
  return types.includes("array") && value !== null && value !== undefined ? [value] : value;
}

/** Gives `otherwise` for text that is not JSON. */
export function parseJson(text: string, otherwise?: unknown): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (error instanceof SyntaxError) return otherwise;
    throw error;
  }
}

function fits(value: unknown, schema: JsonSchema): boolean {
  const types = typesOf(schema);
  return types.length === 0 || types.includes(typeOf(value)) ||
    (typeof value === "number" && types.includes("integer"));
}

function typeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}
