import type { ToolContext } from "../../core/kit/tool.ts";
import { CATALOG_QUERIES } from "./catalog_queries.ts";
import { run, type Target } from "./target.ts";
import { tokensOf } from "./tokens.ts";

/** SQLite keeps no count, and counting reads every page of a table. */
const MAX_COUNTED_BYTES = 1024 ** 3;
const UNLIMITED = Number.MAX_SAFE_INTEGER;

export interface Table {
  name: string;
  kind: string;
  comment?: string;
  row_estimate?: number;
  columns: {
    name: string;
    type: string;
    nullable: boolean;
    default: string | null;
    comment?: string;
    enum?: string[];
  }[];
  checks: { name?: string; expression: string }[];
  primary_key: string[];
  indexes: { name: string; columns: string[]; unique: boolean; where?: string }[];
  foreign_keys: { columns: string[]; table: string; references: string[]; on_update: string; on_delete: string }[];
}

/** Every table and view, by name. */
export async function readTables(context: ToolContext, target: Target): Promise<Table[]> {
  const { tables, columns, indexes, foreignKeys, checks } = CATALOG_QUERIES[target.engine];
  const queries = [tables, columns, indexes, foreignKeys, ...checks ? [checks] : []];
  const [tableRows, ...details] = await rowsOf(context, target, queries);
  const [columnRows, indexRows, keyRows, checkRows] = details.map((rows) => Map.groupBy(rows, ([table]) => table));
  return tableRows.map(([name, kind, comment, estimate = null, statement]) => {
    const grouped = (rows: string[][] = []): string[][][] => [...Map.groupBy(rows, (row) => row[1]).values()];
    const allIndexes = grouped(indexRows.get(name));
    return {
      name,
      kind,
      comment: comment || undefined,
      row_estimate: estimate === null ? undefined : Number(estimate),
      columns: (columnRows.get(name) ?? []).map((row) => ({
        name: row[1],
        type: row[2],
        nullable: Boolean(row[3]),
        default: row[4],
        comment: row[5] || undefined,
        enum: row[6] ? JSON.parse(row[6]) : enumOf(row[2]),
      })),
      checks: statement
        ? checksIn(statement)
        : (checkRows?.get(name) ?? []).map((row) => ({ name: row[1], expression: row[2] })),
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

async function rowsOf(context: ToolContext, target: Target, queries: string[]): Promise<string[][][]> {
  const caps = { maxRows: UNLIMITED, maxBytes: UNLIMITED, maxValueBytes: UNLIMITED };
  const { sets } = await run(context, target, { statements: queries.map((sql) => ({ sql })), mode: "read", ...caps });
  return sets.map(({ rows }) => rows as string[][]);
}

/** Fills in `row_estimate` for SQLite: a count, or in a large file what ANALYZE last found. */
export async function estimateRows(context: ToolContext, target: Target, all: Table[]): Promise<void> {
  const tables = all.filter(({ kind }) => kind === "table");
  if (target.engine !== "sqlite" || !tables.length) return;
  let queries = tables.map(({ name }) => `SELECT count(*) FROM "${name.replaceAll('"', '""')}"`);
  if (context.files.stat(target.location)!.size > MAX_COUNTED_BYTES) {
    const [analyzed] = await rowsOf(context, target, ["SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_stat1'"]);
    if (!analyzed.length) return;
    queries = tables.map(({ name }) =>
      `SELECT max(CAST(stat AS INTEGER)) FROM sqlite_stat1 WHERE tbl = '${name.replaceAll("'", "''")}'`
    );
  }
  // A table can be described though it cannot be read, as when it needs a collation of its own program.
  const counts = await rowsOf(context, target, queries).catch((error) => {
    if (error.code !== "database_error") throw error;
    return [];
  });
  counts.forEach(([[count]], index) => tables[index].row_estimate = count === null ? undefined : Number(count));
}

/** MySQL spells the values out in the type. */
function enumOf(type: string): string[] | undefined {
  if (!/^enum\('/.test(type)) return undefined;
  return [...type.matchAll(/'((?:[^']|'')*)'/g)].map(([, value]) => value.replaceAll("''", "'"));
}

function checksIn(createTable: string): Table["checks"] {
  const tokens = tokensOf(createTable, "sqlite").filter(([text]) => !/^(--|\/\*)/.test(text)).toArray();
  return tokens.flatMap(([word], at) => {
    if (word.toUpperCase() !== "CHECK" || tokens[at + 1]?.[0] !== "(") return [];
    let end = at + 1;
    for (let depth = 1; depth && end < tokens.length - 1;) {
      const [text] = tokens[++end];
      depth += Number(text === "(") - Number(text === ")");
    }
    const name = tokens[at - 2]?.[0].toUpperCase() === "CONSTRAINT" ? tokens[at - 1][0] : undefined;
    const expression = createTable.slice(tokens[at + 1].index + 1, tokens[end].index).trim();
    return [{ name: name?.replace(/^["'`[](.*).$/s, "$1"), expression }];
  });
}
