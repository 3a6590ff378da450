import { type JsonSchema, typesOf } from "./declaration.ts";

const EVERY_TYPE = ["string", "number", "boolean", "object", "array", "null"];

/** Rewrites a schema into the subset that every MCP client accepts: no `$ref`, and a `type` on everything. */
export function portableSchema(root: JsonSchema): JsonSchema {
  return rewrite(root, root, ["#"]);
}

function rewrite(node: JsonSchema | boolean, root: JsonSchema, open: string[]): JsonSchema {
  if (typeof node === "boolean") return rewrite({}, root, open);
  const { $schema: _s, $defs: _d, definitions: _e, propertyNames: _p, $ref, oneOf, ...schema } = node;
  if (typeof $ref === "string") {
    const target = follow($ref, root);
    // A recursive type keeps only its outline at the point where it repeats.
    if (open.includes($ref)) return rewrite({ type: outline(target), ...schema }, root, open);
    return rewrite({ ...target, ...schema }, root, [...open, $ref]);
  }
  const inner = (child: JsonSchema): JsonSchema => rewrite(child, root, open);
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.properties) {
    schema.properties = Object.fromEntries(Object.entries(schema.properties).map(([key, it]) => [key, inner(it)]));
  }
  if (typeof schema.additionalProperties === "object") {
    schema.additionalProperties = isEmpty(schema.additionalProperties) || inner(schema.additionalProperties);
  }
  if (schema.items && !isEmpty(schema.items)) schema.items = inner(schema.items);
  const branches = (schema.anyOf ?? oneOf as JsonSchema[] | undefined)?.map(inner);
  if (branches) {
    schema.type ??= oneOrMany(branches.flatMap(typesOf));
    schema.anyOf = branches;
    if (branches.every((branch) => Object.keys(branch).length === 1)) delete schema.anyOf;
  }
  schema.type ??= EVERY_TYPE;
  if (typesOf(schema).includes("array")) schema.items ??= {};
  return schema;
}

function follow(reference: string, root: JsonSchema): JsonSchema {
  const steps = reference.split("/").slice(1);
  return steps.reduce<JsonSchema>((node, step) => (node[step] as JsonSchema | undefined) ?? {}, root);
}

function outline(schema: JsonSchema): JsonSchema["type"] {
  const branches = schema.anyOf ?? schema.oneOf as JsonSchema[] | undefined;
  return schema.type ?? (branches?.every((it) => it.type) ? oneOrMany(branches.flatMap(typesOf)) : undefined);
}

function oneOrMany(types: string[]): string | string[] {
  const unique = [...new Set(types)];
  return unique.length === 1 ? unique[0] : unique;
}

function isEmpty(schema: JsonSchema): boolean {
  return Object.keys(schema).length === 0;
}
