// No TOML library keeps comments. So the text is edited, and the parser then proves that only the table has changed.
import { isDeepStrictEqual } from "node:util";
import { parse, stringify, TomlError } from "smol-toml";
import { ToolError } from "../../core/base/error.ts";

type Table = Record<string, unknown>;

export function parseToml(text: string, file: string): Table {
  const result = parsed(text);
  if (!(result instanceof TomlError)) return result;
  const [problem] = result.message.split("\n");
  throw new ToolError(
    "invalid_config",
    `${file}:${result.line}:${result.column}: ${problem}. Repair it and try again.`,
  );
}

/** Sets keys of the table `[section.name]`, which is added if need be. */
export function editToml(text: string, section: string, name: string, values: Table, file: string): string {
  const before = parseToml(text, file);
  const others = before[section] as Record<string, Table> | undefined;
  const wanted = { ...before, [section]: { ...others, [name]: { ...others?.[name], ...values } } };
  const isWanted = (candidate: string) => isDeepStrictEqual(plain(parsed(candidate)), plain(wanted));
  if (isWanted(text)) return text;

  const table = `[${section}.${name}]\n${Object.entries(values).map((entry) => lineOf(...entry)).join("\n")}\n`;
  const key = (word: string) => `[ \\t]*["']?${word}["']?[ \\t]*`;
  const headers = [...text.matchAll(new RegExp(`^[ \\t]*\\[${key(section)}\\.${key(name)}\\].*\\r?\\n?`, "gm"))];
  const candidates = [
    ...headers.map(({ index, 0: header }) => {
      const start = index + header.length;
      const body = Object.entries(values).reduceRight((it, entry) => withKey(it, ...entry), text.slice(start));
      return text.slice(0, start) + (header.endsWith("\n") ? "" : "\n") + body;
    }),
    text + (text === "" ? "" : text.endsWith("\n") ? "\n" : "\n\n") + table,
  ];
  const edited = candidates.find(isWanted);
  if (edited !== undefined) return edited;
  throw new ToolError(
    "invalid_config",
    `${file} sets ${section} in a form that hanzo cannot edit. It needs:\n${table}`,
  );
}

/** A table of strings is written inline, so that the keys after it stay in their own table. */
function lineOf(key: string, value: unknown): string {
  if (typeof value !== "object" || Array.isArray(value)) return stringify({ [key]: value }).trim();
  return `${key} = { ${Object.entries(value!).map((entry) => lineOf(...entry)).join(", ")} }`;
}

/** `body` starts inside a table, and runs to the end of the file. */
function withKey(body: string, key: string, value: unknown): string {
  const line = lineOf(key, value);
  const found = new RegExp(`^([ \\t]*)["']?${key}["']?[ \\t]*=|^[ \\t]*\\[`, "m").exec(body);
  if (found?.[1] === undefined) return `${line}\n${body}`;
  const start = found.index + found[1].length;
  // The old value ends at the first quote, bracket or word that completes it.
  for (const { index } of body.slice(start).matchAll(/["'\]}]|\w(?=[\s#]|$)/g)) {
    const end = start + index + 1;
    if (!(parsed(body.slice(start, end)) instanceof TomlError)) return body.slice(0, start) + line + body.slice(end);
  }
  return body;
}

function parsed(text: string): Table | TomlError {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (error instanceof TomlError) return error;
    throw error;
  }
}

/** The same data with ordinary prototypes, for comparing. */
function plain(value: unknown): unknown {
  return structuredClone(value);
}
