import { type $ZodIssue, type $ZodType, safeParseAsync, toDotPath, toJSONSchema } from "zod/v4/core";
import english from "zod/v4/locales/en.js";
import type { JsonSchema } from "./json_schema.ts";
import { didYouMean } from "./nearest.ts";

export interface Problem {
  /** The keys and indexes that lead to the mistake. */
  path: PropertyKey[];
  text: string;
}

const MAX_PROBLEMS = 10;

/** Says what is wrong with a value: the key, what was expected, and the nearest valid choice. */
export async function explainIssues(schema: $ZodType, value: unknown, outline: JsonSchema): Promise<Problem[]> {
  const result = await safeParseAsync(schema, value, { error: english().localeError, reportInput: true });
  return (result.error?.issues ?? []).flatMap((issue) => explain(issue, [], outline)).slice(0, MAX_PROBLEMS);
}

export function jsonSchemaOf(schema: $ZodType): JsonSchema {
  return toJSONSchema(schema, { io: "input" }) as JsonSchema;
}

function explain(issue: $ZodIssue, prefix: PropertyKey[], outline: JsonSchema): Problem[] {
  const path = [...prefix, ...issue.path];
  const name = path.length ? `"${toDotPath(path)}"` : "the value";
  if (issue.code === "unrecognized_keys") {
    const known = keysAt(outline, path);
    return issue.keys.map((key) => {
      const hint = didYouMean(key, known) || (known.length ? ` (the keys are ${known.join(", ")})` : "");
      return { path: [...path, key], text: `unknown key "${toDotPath([...path, key])}"${hint}` };
    });
  }
  if (issue.code === "invalid_key") return issue.issues.flatMap((inner) => explain(inner, path, outline));
  if (issue.code === "invalid_union") {
    const closest = issue.errors.filter((issues) => !issues.some(isWrongKind)).sort((a, b) => a.length - b.length)[0];
    if (closest) return closest.flatMap((inner) => explain(inner, path, outline));
  }
  if (issue.code !== "custom" && issue.input === undefined && path.length) {
    return [{ path, text: `${name} is required` }];
  }
  if (issue.code === "invalid_value") {
    const choices = issue.values.map(String);
    const hint = didYouMean(String(issue.input), choices);
    return [{ path, text: `${name} must be one of ${choices.join(", ")}, not ${JSON.stringify(issue.input)}${hint}` }];
  }
  return [{ path, text: `${name}: ${issue.message.replace(/^Invalid input: /, "")}` }];
}

function isWrongKind(issue: $ZodIssue): boolean {
  return issue.code === "invalid_type" && issue.path.length === 0;
}

function keysAt(outline: JsonSchema, path: PropertyKey[]): string[] {
  const withBranches = (schema: JsonSchema): JsonSchema[] => [schema, ...schema.anyOf?.flatMap(withBranches) ?? []];
  let schemas = withBranches(outline);
  for (const step of path) {
    schemas = schemas.flatMap((schema) => {
      const next = typeof step === "number"
        ? schema.items
        : schema.properties?.[String(step)] ?? schema.additionalProperties;
      return typeof next === "object" ? withBranches(next) : [];
    });
  }
  return [...new Set(schemas.flatMap((schema) => Object.keys(schema.properties ?? {})))];
}
