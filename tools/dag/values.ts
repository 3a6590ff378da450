// An earlier step's result as data in a later step: `{"$from": "id", "field": "a.b"}` and `{"$concat": […]}`.
import { type ErrorCode, ToolError } from "../../core/kit/tool.ts";

export type Path = PropertyKey[];

/** An earlier step's result, as a value. */
interface Reference {
  $from: string;
  field?: string;
}

export interface StepValue {
  /** What a reference with no field gives: a command's stdout, or a tool's text. */
  text: string;
  data: unknown;
}

/** Inputs that hold shell text. */
const COMMAND_KEYS: PropertyKey[] = ["command", "run", "shell"];
const MAX_DEPTH = 100;

/** A mistake in the graph, with the place in the input where it is. */
export function mistake(path: Path, message: string, code: ErrorCode = "invalid_input"): ToolError {
  return new ToolError(code, message, { data: { path }, exitCode: 2 });
}

/** The references in a value, checked. A nested graph's `commands` are left for that graph. */
export function referencesIn(value: unknown, path: Path, keys: Path = []): (Reference & { path: Path })[] {
  if (typeof value !== "object" || value === null) return [];
  const here = [...path, ...keys];
  if (keys.length > MAX_DEPTH) throw mistake(path, `A value may nest at most ${MAX_DEPTH} deep.`);
  if (!isComputed(value)) {
    return Object.entries(value).filter((entry) => !isNestedGraph(entry))
      .flatMap(([key, inner]) => referencesIn(inner, path, [...keys, Array.isArray(value) ? Number(key) : key]));
  }
  if (path.at(-1) === "input" && keys.some((key) => COMMAND_KEYS.includes(key) || key === "commands")) {
    throw mistake(here, "A step's result cannot become a command. Pass it through env, and use the variable.");
  }
  if ("$concat" in value && Array.isArray(value.$concat) && Object.keys(value).length === 1) {
    return referencesIn(value.$concat, path, [...keys, "$concat"]);
  }
  if (isReference(value)) return [{ ...value, path: here }];
  throw mistake(here, 'Expected {"$from": ID}, {"$from": ID, "field": NAME} or {"$concat": [parts]}.');
}

export function isComputed(value: object): boolean {
  return "$from" in value || "$concat" in value;
}

/** The value with each reference replaced. What a reference gives is never searched for more of them. */
export function withValues(value: unknown, valueOf: (id: string) => StepValue): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withValues(item, valueOf));
  if ("$concat" in value) return (withValues(value.$concat, valueOf) as unknown[]).map(asText).join("");
  if ("$from" in value) return pick(value as Reference, valueOf);
  return Object.fromEntries(
    Object.entries(value).map((entry) => isNestedGraph(entry) ? entry : [entry[0], withValues(entry[1], valueOf)]),
  );
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function isReference(value: object): value is Reference {
  const isField = ([key, it]: [string, unknown]): boolean =>
    key === "field" && it === undefined || (key === "$from" || key === "field") && typeof it === "string" && it !== "";
  return "$from" in value && Object.entries(value).every(isField);
}

/** The value with each reference renamed. */
export function withRenamed(value: unknown, rename: (id: string) => string): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withRenamed(item, rename));
  if (isReference(value)) return { ...value, $from: rename(value.$from) };
  return Object.fromEntries(
    Object.entries(value).map((entry) => isNestedGraph(entry) ? entry : [entry[0], withRenamed(entry[1], rename)]),
  );
}

function isNestedGraph([key, value]: [string, unknown]): boolean {
  return key === "commands" && Array.isArray(value);
}

function pick({ $from, field }: Reference, valueOf: (id: string) => StepValue): unknown {
  const { text, data } = valueOf($from);
  if (field === undefined) return text;
  let found = data;
  for (const key of field.split(".")) {
    const holder = typeof found === "object" && found !== null ? found as Record<string, unknown> : {};
    found = Object.hasOwn(holder, key) ? holder[key] : undefined;
    if (found !== undefined) continue;
    const known = Object.keys(holder).slice(0, 20).join(", ") || "nothing";
    throw new ToolError(
      "invalid_input",
      `The result of ${$from} has no field "${field}". At "${key}" it has ${known}.`,
    );
  }
  return found;
}
