/** What in a tool's input schema would make some MCP client reject it. */
export function schemaFaults(root, name) {
  const faults = [];
  if (root.type !== "object" || root.oneOf || root.anyOf || root.allOf) {
    faults.push(`${name}: the root is no plain object`);
  }
  if (root.$schema && !root.$schema.includes("2020-12")) faults.push(`${name}: $schema is ${root.$schema}`);
  (function visit(schema, place) {
    if (schema.$ref) faults.push(`${place}: $ref`);
    if ([schema.type].flat().includes("array") && !schema.items) faults.push(`${place}: an array without items`);
    if (schema.items && !schema.items.type) faults.push(`${place}: items without a type`);
    for (const [key, property] of Object.entries(schema.properties ?? {})) {
      if (!property.type) faults.push(`${place}.${key}: no type`);
      visit(property, `${place}.${key}`);
    }
    const inner = [schema.items, schema.additionalProperties, schema.anyOf, schema.oneOf, schema.allOf].flat();
    for (const it of inner) if (typeof it === "object") visit(it, place);
  })(root, name);
  return faults;
}
