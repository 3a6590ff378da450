import * as z from "zod";
import { counted, defineTool, Pace } from "../../core/kit/tool.ts";
import { capsFor, databaseInput, limitInput, paramsInput, sqlInput, withWords } from "./inputs.ts";
import { countFormulas, leftOut, renderCsv, renderTable } from "./render.ts";
import { accessTo, resolveTarget, run } from "./target.ts";

/** The `database_query` tool: run one read-only SQL statement on SQLite, PostgreSQL or MySQL. */
export const DatabaseQueryTool = defineTool({
  name: "database_query",
  description: "Run one read-only SQL statement on SQLite, PostgreSQL or MySQL. The engine refuses any write. " +
    "Returns columns and rows, with big integers, decimals and dates exact. Call database_schema first to learn the tables.",
  effect: "read",
  title: "Query database",
  keywords: "SQL, select, rows, records, count, table, data, Postgres, MariaDB, DB, look up, how many, " +
    "fetch rows, read a table, report, join, aggregate",
  input: z.strictObject({
    database: databaseInput,
    sql: sqlInput.describe("One statement that returns rows."),
    params: paramsInput,
    limit: limitInput,
    format: z.enum(["table", "csv", "json"]).default("table").describe("How the text shows the rows."),
    escape_formulas: z.boolean().optional().describe("In CSV, put ' before text that a spreadsheet would run."),
  }),
  cli: {
    positionals: ["database", "sql"],
    stdin: "sql",
    aliases: { p: "params" },
    flags: { csv: { type: "boolean", description: "Short for --format csv." } },
    prepare: (input, { csv }) => withWords(csv ? { ...input, format: "csv" } : input),
    examples: [
      `hanzo database query app.db 'SELECT * FROM users WHERE id = ?' --params '[7]'`,
      `hanzo database query "$DATABASE_URL" --csv < report.sql > report.csv`,
    ],
  },
  access: ({ database }, scope) => accessTo(database, scope, "read"),
  async call(context, { database, sql, params, limit, format, escape_formulas }) {
    const request = { statements: [{ sql, params }], mode: "read", ...capsFor(context, limit) } as const;
    const { sets: [set] } = await run(context, resolveTarget(database, context.scope), request);
    const { columns, rows, omitted_values } = set;
    const notes = leftOut(set);
    const data = { columns, rows, truncated: notes.length > 0, omitted_values };
    const forPerson = context.scope.driver === "person";
    const pace = new Pace(context.signal);
    if (format === "table") return { text: await renderTable(set, forPerson, pace), data };
    const formulas = format === "csv" && !escape_formulas && await countFormulas(set, pace);
    if (formulas) {
      const remedy = forPerson ? "--escape-formulas" : "escape_formulas";
      notes.push(`A spreadsheet would run ${counted(formulas, "field")} as a formula. ${remedy} makes the CSV safe.`);
    }
    for (const note of notes) context.warning(note);
    if (format === "json") return { text: JSON.stringify(data), data };
    const csv = await renderCsv(set, escape_formulas ?? false, pace);
    return { text: csv + (forPerson ? "" : notes.map((it) => `[${it}]`).join("\n")), data };
  },
});
