import { type JsonSchema, typesOf } from "./json_schema.ts";

const EVERY_TYPE = ["string", "number", "boolean", "object", "array", "null"];
/** Keywords that only name, hold or further restrict schemas. Without them a schema is looser, and still right. */
const DROPPED = new Set(
  ("$schema $id $anchor $dynamicRef $dynamicAnchor $defs definitions propertyNames patternProperties not if then else " +
    "contains dependencies dependentSchemas additionalItems unevaluatedItems unevaluatedProperties").split(" "),
);
/** References can make a small schema expand without end. Past this many, each keeps only its outline. */
const MAX_EXPANSIONS = 1000;
const MAX_DEPTH = 40;

interface Walk {
  root: JsonSchema;
  expansions: number;
}

/** Rewrites a schema into the subset that every MCP client accepts: no `$ref`, and a `type` on everything. */
export function portableSchema(root: JsonSchema): JsonSchema {
  return rewrite(root, { root, expansions: 0 }, ["#"], 0);
}

/** The same for another server's tool, whose root must also become one plain object. */
export function portableInputSchema(given: JsonSchema): JsonSchema {
  const { anyOf = [], ...root } = portableSchema(given);
  const choices = Map.groupBy(anyOf.flatMap((branch) => Object.entries(branch.properties ?? {})), ([key]) => key);
  const properties = { ...root.properties };
  for (const [key, found] of choices) {
    const forms = [...new Map(found.map(([, it]) => [JSON.stringify(it), it])).values()];
    properties[key] ??= forms.length === 1 ? forms[0] : portableSchema({ anyOf: forms });
  }
  const inAll = anyOf[0]?.required?.filter((key) => anyOf.every(({ required }) => required?.includes(key)));
  return combined({ ...root, type: "object", properties }, { required: inAll });
}

function rewrite(node: JsonSchema | boolean, walk: Walk, open: string[], depth: number): JsonSchema {
  const entries = typeof node === "object" && node !== null && depth <= MAX_DEPTH ? Object.entries(node) : [];
  const { $ref, oneOf, allOf, prefixItems, ...own }: JsonSchema = Object.fromEntries(
    entries.filter(([key, value]) => !DROPPED.has(key) && (key !== "required" || Array.isArray(value))),
  );
  if (typeof $ref === "string") {
    const target = follow($ref, walk.root);
    const rest = { oneOf, allOf, prefixItems, ...own };
    const present = Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== undefined));
    // A recursive type keeps only its outline at the point where it repeats.
    const repeats = open.includes($ref) || ++walk.expansions > MAX_EXPANSIONS;
    return rewrite({ ...repeats ? { type: outline(target) } : target, ...present }, walk, [...open, $ref], depth);
  }
  const inner = (child: JsonSchema): JsonSchema => rewrite(child, walk, open, depth + 1);
  let schema: JsonSchema = own;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.properties) {
    schema.properties = Object.fromEntries(Object.entries(schema.properties).map(([key, it]) => [key, inner(it)]));
  }
  if (schema.additionalProperties && typeof schema.additionalProperties === "object") {
    schema.additionalProperties = isEmpty(schema.additionalProperties) || inner(schema.additionalProperties);
  }
  if (Object(node).patternProperties) delete schema.additionalProperties;
  const tuple = listOf(prefixItems ?? schema.items);
  if (tuple) schema.items = inner({ anyOf: prefixItems && schema.items ? [...tuple, schema.items] : tuple });
  else if (schema.items !== undefined) schema.items = isEmpty(Object(schema.items)) ? {} : inner(schema.items);
  const branches = listOf(schema.anyOf ?? oneOf)?.map(inner);
  delete schema.anyOf;
  if (branches?.length) {
    schema.type ??= oneOrMany(branches.flatMap(typesOf));
    if (branches.some((branch) => Object.keys(branch).length > 1)) schema.anyOf = branches;
  }
  for (const part of listOf(allOf) ?? []) schema = combined(schema, inner(part));
  schema.type ??= impliedType(schema);
  if (typesOf(schema).includes("array")) schema.items ??= {};
  return schema;
}

/** Roughly what both allow. The first wins where they differ. */
function combined(first: JsonSchema, { type, ...second }: JsonSchema): JsonSchema {
  const schema: JsonSchema = { ...second, ...first };
  if (type !== EVERY_TYPE) schema.type ??= type;
  else if (!first.items) delete schema.items;
  if (second.properties) schema.properties = { ...second.properties, ...first.properties };
  const required = [...new Set([...first.required ?? [], ...second.required ?? []])];
  if (required.length) schema.required = required;
  else delete schema.required;
  return schema;
}

function impliedType(schema: JsonSchema): string | string[] {
  const values = "const" in schema ? [schema.const] : listOf(schema.enum);
  const typeOf = (value: unknown) => value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  return values?.length ? oneOrMany(values.map(typeOf)) : schema.properties ? "object" : EVERY_TYPE;
}

function follow(reference: string, root: JsonSchema): JsonSchema {
  if (reference !== "#" && !reference.startsWith("#/")) return {};
  const steps = reference.split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  return steps.reduce<JsonSchema>((node, step) => Object(node[step]), root);
}

function outline(schema: JsonSchema): JsonSchema["type"] {
  const branches = listOf(schema.anyOf ?? schema.oneOf);
  return schema.type ??
    (branches?.length && branches.every((it) => it?.type) ? oneOrMany(branches.flatMap(typesOf)) : undefined);
}

function oneOrMany(types: string[]): string | string[] {
  const unique = [...new Set(types)];
  return unique.length === 1 ? unique[0] : unique;
}

function listOf(value: unknown): JsonSchema[] | undefined {
  return Array.isArray(value) ? value : undefined;
}

function isEmpty(schema: JsonSchema): boolean {
  return Object.keys(schema).length === 0;
}
