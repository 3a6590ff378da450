// An input schema as a model is shown it. Every listed byte is paid for in each of the model's requests.
import { type JsonSchema, typesOf } from "../base/json_schema.ts";
import type { Declaration } from "./declaration.ts";

/** A bound this large guards the tool, and guides nobody. */
const LARGE = 1000;
/** Each list needs typed items in turn, so the innermost cannot hold lists. */
const FLAT: JsonSchema = { type: ["string", "number", "boolean", "object", "null"] };
const ANY: JsonSchema = { type: [...typesOf(FLAT), "array"], items: FLAT };

/**
 * Leaves out the rules that a call is checked against anyway and that tell a model nothing. Other keys are not
 * forbidden, since a client that checks them would refuse the spellings that `invoke` accepts.
 */
export function listedSchema({ inputSchema, exactSchema }: Declaration): JsonSchema {
  return exactSchema ? inputSchema : lean(inputSchema);
}

/** `outer` are the inputs around a nested one, which need not be described twice. */
function lean(given: JsonSchema, outer: Record<string, JsonSchema> = {}): JsonSchema {
  const schema = { ...given };
  const { properties, items, anyOf, additionalProperties: others } = schema;
  if (typeof others === "object") schema.additionalProperties = lean(others);
  else if (others === false) delete schema.additionalProperties;
  if (schema.minLength === 1) delete schema.minLength;
  if ((schema.minimum === 0 || schema.minimum === 1) && schema.type === "integer") delete schema.minimum;
  // The digits of an id or a digest are copied from a reply, and never composed.
  if (/^\^(\\d|\[\\d[a-fA-F-]*\])\{[\d,]+\}\$$/.test(String(schema.pattern))) delete schema.pattern;
  for (const bound of ["maxLength", "maxItems"]) if (Number(schema[bound]) >= LARGE) delete schema[bound];
  if (properties) {
    schema.properties = {};
    for (const key in properties) {
      const property = schema.properties[key] = lean(properties[key], properties);
      if (property.description === outer[key]?.description) delete property.description;
    }
  }
  if (anyOf) schema.anyOf = anyOf.map((branch) => lean(branch, outer));
  if (schema.anyOf?.every((branch) => Object.keys(branch).every((key) => key === "type" || key === "pattern"))) {
    delete schema.anyOf;
  }
  if (items) schema.items = items.type ? lean(items, outer) : anyItems(schema);
  return schema;
}

/** Some model APIs refuse a list whose items have no type. What also takes JSON text can nest by that route. */
function anyItems(schema: JsonSchema): JsonSchema {
  const lists = schema.anyOf?.filter((branch) => branch.items) ?? [];
  if (lists.length === 1) return outline(lists[0].items!);
  return typesOf(schema).includes("string") ? FLAT : ANY;
}

function outline({ type, items }: JsonSchema): JsonSchema {
  return items ? { type, items: outline(items) } : { type };
}
