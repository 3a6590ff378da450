import * as z from "zod";
import { defineTool, type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { CATALOG_QUERIES } from "./catalog_queries.ts";
import { databaseInput } from "./inputs.ts";
import { accessTo, resolveTarget, run, type Target } from "./target.ts";

interface Table {
  name: string;
  kind: string;
  columns: { name: string; type: string; nullable: boolean; default: string | null }[];
  primary_key: string[];
  indexes: { name: string; columns: string[]; unique: boolean; where?: string }[];
  foreign_keys: { columns: string[]; table: string; references: string[]; on_update: string; on_delete: string }[];
}

/** The `database_schema` tool: describe a database's tables and views, before you write SQL for it. */
export const DatabaseSchemaTool = defineTool({
  name: "database_schema",
  description: "Describe a database's tables and views, before you write SQL for it. " +
    "Returns each one's columns, primary and foreign keys, and indexes. Without `database`, lists the configured names.",
  effect: "read",
  input: z.strictObject({
    database: databaseInput.optional(),
    table: z.string().min(1).optional().describe("Describe only this table."),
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
    const text = tables.map(describe).join("\n\n") || `${target.name} has no tables.`;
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
  throw new ToolError(
    "not_found",
    `There is no table "${name}". The tables are: ${tables.map((it) => it.name).join(", ")}`,
  );
}

async function readTables(context: ToolContext, target: Target): Promise<Table[]> {
  const { tables, columns, indexes, foreignKeys } = CATALOG_QUERIES[target.engine];
  const statements = [tables, columns, indexes, foreignKeys].map((sql) => ({ sql }));
  const unlimited = Number.MAX_SAFE_INTEGER;
  const { sets } = await run(context, target, { statements, mode: "read", maxRows: unlimited, maxBytes: unlimited });
  const [tableRows, ...details] = sets.map(({ rows }) => rows as string[][]);
  const [columnRows, indexRows, keyRows] = details.map((rows) => Map.groupBy(rows, ([table]) => table));
  return tableRows.map(([name, kind]) => {
    const grouped = (rows: string[][] = []): string[][][] => [...Map.groupBy(rows, (row) => row[1]).values()];
    const allIndexes = grouped(indexRows.get(name));
    return {
      name,
      kind,
      columns: (columnRows.get(name) ?? []).map((row) => ({
        name: row[1],
        type: row[2],
        nullable: Boolean(row[3]),
        default: row[4],
      })),
      primary_key: allIndexes.find(([first]) => first[3])?.map((row) => row[4]) ?? [],
      indexes: allIndexes.filter(([first]) => !first[3]).map((rows) => ({
        name: rows[0][1],
        columns: rows.map((row) => row[4]),
        unique: Boolean(rows[0][2]),
        where: rows[0][5] ?? undefined,
      })),
      foreign_keys: grouped(keyRows.get(name)).map((rows) => ({
        columns: rows.map((row) => row[2]),
        table: rows[0][3],
        references: rows.map((row) => row[4]),
        on_update: rows[0][5],
        on_delete: rows[0][6],
      })),
    };
  });
}

function describe({ name, kind, columns, primary_key, foreign_keys, indexes }: Table): string {
  const list = (names: string[]): string => `(${names.join(", ")})`;
  const action = (event: string, rule: string): string =>
    /^(NO ACTION|RESTRICT)$/.test(rule) ? "" : ` ON ${event} ${rule}`;
  return [
    `${kind} ${name}`,
    ...columns.map((it) =>
      `${it.name} ${it.type}${it.nullable ? "" : " NOT NULL"}${it.default === null ? "" : ` DEFAULT ${it.default}`}`
    ),
    ...primary_key.length ? [`PRIMARY KEY ${list(primary_key)}`] : [],
    ...foreign_keys.map((it) =>
      `FOREIGN KEY ${list(it.columns)} REFERENCES ${it.table} ${list(it.references)}` +
      action("UPDATE", it.on_update) + action("DELETE", it.on_delete)
    ),
    ...indexes.map((it) =>
      `${it.unique ? "UNIQUE " : ""}INDEX ${it.name} ${list(it.columns)}${it.where ? ` WHERE ${it.where}` : ""}`
    ),
  ].join("\n  ");
}
