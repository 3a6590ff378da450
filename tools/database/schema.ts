import * as z from "zod";
import { globMatcher } from "../../core/kit/glob.ts";
import { didYouMean } from "../../core/kit/input.ts";
import { byteLength, counted, defineTool, type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { estimateRows, readTables, type Table } from "./catalog.ts";
import { databaseInput } from "./inputs.ts";
import { accessTo, resolveTarget } from "./target.ts";

const MAX_NAMES_IN_ERROR = 50;

/** Ever shorter ways to show a table on one line, for when all their details would not fit a reply. */
const SUMMARIES: ((table: Table) => string)[] = [
  (table) =>
    `${heading(table)}: ${table.columns.map((it) => `${it.name} ${it.type}${link(table, it.name)}`).join(", ")}`,
  (table) => `${heading(table)}: ${table.columns.map((it) => it.name + link(table, it.name)).join(", ")}`,
  (table) => heading(table) + table.foreign_keys.map((it) => ` →${it.table}`).join(""),
  ({ name }) => name,
];

/** The `database_schema` tool: describe a database's tables and views, before you write SQL for it. */
export const DatabaseSchemaTool = defineTool({
  name: "database_schema",
  description: "Describe a database's tables and views, before you write SQL for it. " +
    "Returns each one's columns, keys, indexes, checks, enums, comments and rough row count. Without `database`, lists the configured names.",
  effect: "read",
  title: "Describe database",
  keywords: "tables, columns, fields, structure, foreign keys, DB, what tables, which tables, list tables, " +
    "what columns, primary key, relationships, data model, DDL",
  input: z.strictObject({
    database: databaseInput.optional(),
    table: z.string().min(1).optional().describe("Only this table, or those that match, such as order*."),
  }),
  cli: {
    positionals: ["database", "table"],
    examples: ["hanzo database schema app.db", "hanzo database schema staging users"],
  },
  access: ({ database }, scope) => database ? accessTo(database, scope, "read") : {},
  async call(context, { database, table }) {
    if (!database) return configuredNames(context);
    const target = resolveTarget(database, context.scope);
    const all = await readTables(context, target);
    const tables = table ? named(all, table) : all;
    await estimateRows(context, target, tables);
    const room = context.scope.driver === "model" ? context.settings.max_output_bytes : Infinity;
    const text = describeAll(tables, room) || `${target.name} has no tables.`;
    return { text, data: { engine: target.engine, tables } };
  },
});

function configuredNames({ settings }: ToolContext): ToolResult {
  const databases = Object.keys(settings.databases ?? {});
  return {
    text: databases.join("\n") || "No database is configured. Give a SQLite path or a URL.",
    data: { databases },
  };
}

function named(tables: Table[], name: string): Table[] {
  const found = tables.find((it) => it.name === name) ??
    tables.find((it) => it.name.toLowerCase() === name.toLowerCase().replace(/^public\./, ""));
  if (found) return [found];
  const matches = globMatcher(name.toLowerCase());
  const matching = tables.filter((it) => matches(it.name.toLowerCase()));
  if (matching.length) return matching;
  const names = tables.map((it) => it.name);
  const hint = names.length > MAX_NAMES_IN_ERROR ? didYouMean(name, names) : ` The tables are: ${names.join(", ")}`;
  throw new ToolError("not_found", `There is no table "${name}".${hint}`);
}

function describeAll(tables: Table[], room: number): string {
  let text = tables.map(describe).join("\n\n");
  const note = `[${tables.length} tables, too many to show in full. For details, give table a name or a pattern.]`;
  for (const summarize of SUMMARIES) {
    if (tables.length === 1 || byteLength(text) <= room) break;
    text = [note, ...tables.map(summarize)].join("\n");
  }
  return text;
}

function heading({ name, kind, row_estimate }: Table): string {
  return name + (kind === "table" ? "" : ` (${kind})`) + (row_estimate === undefined ? "" : ` ~${row_estimate} rows`);
}

function link({ foreign_keys }: Table, column: string): string {
  return foreign_keys.filter(({ columns }) => columns.includes(column)).map((it) => ` →${it.table}`).join("");
}

function remark(...parts: (string | undefined | false)[]): string {
  const text = parts.filter(Boolean).join(". ").replace(/\s+/g, " ");
  return text && ` -- ${text}`;
}

function describeColumn(column: Table["columns"][number]): string {
  const { name, type, nullable, comment } = column;
  const values = !type.startsWith("enum(") && column.enum?.map((it) => `'${it.replaceAll("'", "''")}'`).join(", ");
  return `${name} ${type}${values ? ` ENUM (${values})` : ""}${nullable ? "" : " NOT NULL"}` +
    (column.default === null ? "" : ` DEFAULT ${column.default}`) + remark(comment);
}

function describe(table: Table): string {
  const { name, kind, comment, row_estimate, columns, primary_key, foreign_keys, checks, indexes } = table;
  const list = (names: string[]): string => `(${names.join(", ")})`;
  const action = (event: string, rule: string): string =>
    /^(NO ACTION|RESTRICT)$/.test(rule) ? "" : ` ON ${event} ${rule}`;
  return [
    `${kind} ${name}${remark(row_estimate !== undefined && `about ${counted(row_estimate, "row")}`, comment)}`,
    ...columns.map(describeColumn),
    ...primary_key.length ? [`PRIMARY KEY ${list(primary_key)}`] : [],
    ...foreign_keys.map((it) =>
      `FOREIGN KEY ${list(it.columns)} REFERENCES ${it.table} ${list(it.references)}` +
      action("UPDATE", it.on_update) + action("DELETE", it.on_delete)
    ),
    ...checks.map(({ expression }) => `CHECK (${expression})`),
    ...indexes.map((it) =>
      `${it.unique ? "UNIQUE " : ""}INDEX ${it.name} ${list(it.columns)}${it.where ? ` WHERE ${it.where}` : ""}`
    ),
  ].join("\n  ");
}
