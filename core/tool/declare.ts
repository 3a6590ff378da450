import { toJSONSchema } from "zod/v4/core";
import type { JsonSchema } from "../base/json_schema.ts";
import { portableSchema } from "../base/portable_schema.ts";
import type { Declaration } from "./declaration.ts";
import type { Tool } from "./tool.ts";

export function declare(tool: Tool, packageName: string): Declaration {
  const { name, title, keywords, description, effect, stateful, joinsKeeper, clientCapabilities } = tool;
  const inputSchema = structuredClone(tool.inputSchema) ??
    portableSchema(toJSONSchema(tool.input, { io: "input", unrepresentable: "any" }) as JsonSchema);
  if (inputSchema.type !== "object") throw new TypeError(`The input of the tool "${name}" must be an object schema.`);
  inputSchema.properties ??= {};
  const declaration = {
    name,
    package: packageName,
    description,
    effect,
    inputSchema,
    exactSchema: tool.inputSchema && true as const,
    title,
    keywords,
    stateful,
    joinsKeeper,
    clientCapabilities,
  };
  if (tool.cli === false) return declaration;
  const { prepare, render, ...shape } = tool.cli ?? {};
  const operation = name.startsWith(`${packageName}_`) ? name.slice(packageName.length + 1) : name;
  const hooks = prepare || render ? true : undefined;
  const command = name === packageName ? [name] : [packageName, operation.replaceAll("_", "-")];
  return { ...declaration, cli: { command, ...shape, hooks } };
}
