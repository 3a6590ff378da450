// Keys that MCP clients add to an input, and that models bring from the tools that they were trained on.
import type { JsonSchema } from "./json_schema.ts";

type Fields = Record<string, unknown>;
/** The input that a key stands for, and its value there. `undefined` is a value that has no plain meaning. */
type Meaning = [key: string, convert?: (value: unknown, all: Fields) => unknown];

const opposite = (value: unknown): unknown => typeof value === "boolean" ? !value : undefined;
const inSeconds = (value: unknown): unknown => typeof value === "number" ? value / 1000 : undefined;
/** Context is the same on both sides, so the wider one serves. */
const widest = (_: unknown, all: Fields): unknown => Math.max(...["-A", "-B", "-C"].map((it) => Number(all[it] ?? 0)));
const lineCount = (last: unknown, { start_line, offset }: Fields): unknown =>
  Number(last) - Number(start_line ?? offset ?? 1) + 1;

const MEANINGS = new Map<string, Meaning>([
  ["absolute_path", ["path"]],
  ["dir_path", ["path"]],
  ["directory", ["path"]],
  ["file_path", ["path"]],
  ["notebook_path", ["path"]],
  ["start_line", ["offset"]],
  ["end_line", ["limit", lineCount]],
  ["file_text", ["content"]],
  ["old_str", ["old_string"]],
  ["old_text", ["old_string"]],
  ["new_str", ["new_string"]],
  ["new_text", ["new_string"]],
  ["allow_multiple", ["replace_all"]],
  ["patch_text", ["patch"]],
  ["input", ["patch"]],
  ["-i", ["case_insensitive"]],
  ["ignore_case", ["case_insensitive"]],
  ["case_sensitive", ["case_insensitive", opposite]],
  ["-A", ["context", widest]],
  ["-B", ["context", widest]],
  ["-C", ["context", widest]],
  ["fixed_strings", ["literal"]],
  ["include", ["glob"]],
  ["include_pattern", ["glob"]],
  ["head_limit", ["limit"]],
  ["no_ignore", ["include_ignored"]],
  ["respect_git_ignore", ["include_ignored", opposite]],
  ["cmd", ["command"]],
  ["workdir", ["cwd"]],
  ["run_in_background", ["background"]],
  ["is_background", ["background"]],
  ["tty", ["pty"]],
  ["timeout_ms", ["deadline", inSeconds]],
  ["yield_time_ms", ["timeout", inSeconds]],
]);
/** For a tool that has a working folder and no path. */
const FOLDERS = ["dir_path", "directory"];
/** A model's account of why it calls. */
const REMARKS = ["description", "explanation", "instruction", "justification"];

/** The input in this schema's own keys. A key without one plain meaning stays, for the schema to refuse. */
export function withOwnKeys(input: unknown, schema: JsonSchema, isRoot = true): unknown {
  if (Array.isArray(input)) return input.map((item) => withOwnKeys(item, schema.items ?? {}, false));
  const { properties, additionalProperties } = schema;
  if (typeof input !== "object" || input === null || !properties || additionalProperties !== false) return input;
  const fields = [...translated(withLineRange(input as Fields, properties), properties, isRoot)];
  return Object.fromEntries(fields.map(([key, value]) => [key, withOwnKeys(value, properties[key] ?? {}, false)]));
}

/** `view_range` is a first and a last line, where -1 is the end of the file. */
function withLineRange(given: Fields, properties: object): Fields {
  const { view_range: range, ...rest } = given;
  const isPlain = Array.isArray(range) && range.length === 2 && "offset" in properties && !("view_range" in properties);
  if (!isPlain || "start_line" in rest || "end_line" in rest) return given;
  return { ...rest, start_line: range[0], ...range[1] === -1 ? {} : { end_line: range[1] } };
}

function translated(given: Fields, properties: object, isRoot: boolean): Map<string, unknown> {
  const takes = (key: string): boolean => Object.hasOwn(properties, key);
  const fields = new Map(Object.entries(given));
  for (const [foreign, value] of Object.entries(given)) {
    if (takes(foreign)) continue;
    const plain = foreign.replace(/(?<=[a-z])[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    const inFolder = FOLDERS.includes(plain) && !takes("path");
    const [key, convert]: Meaning = takes(plain) ? [plain] : inFolder ? ["cwd"] : MEANINGS.get(plain) ?? [plain];
    const meant = convert && value !== null ? convert(value, given) : value;
    const clashes = meant !== null && (fields.get(key) ?? meant) !== meant;
    if (takes(key) && meant !== undefined && !Number.isNaN(meant) && !clashes) {
      fields.set(key, fields.get(key) ?? meant);
    } else if (!isRoot || !asksNothing(foreign, takes)) continue;
    fields.delete(foreign);
  }
  return fields;
}

function asksNothing(key: string, takes: (key: string) => boolean): boolean {
  // Gemini CLI orders the calls itself, and a search always numbers its lines.
  if (key === "wait_for_previous" || (key === "-n" && takes("pattern"))) return true;
  // Beside a todo's or a memory's text, a description is something that the caller wants kept.
  return REMARKS.includes(key) && (takes("path") || !takes("content"));
}
