import * as z from "zod";
import { counted, defineTool, Pace } from "../../core/kit/tool.ts";
import { capsFor, databaseInput, limitInput, paramsInput, sqlInput, withWords } from "./inputs.ts";
import type { GivenStatement } from "./parameters.ts";
import { renderTable } from "./render.ts";
import { accessTo, resolveTarget, run } from "./target.ts";

const MAX_NOTES = 50;

const input = z.strictObject({
  database: databaseInput,
  sql: sqlInput.describe("One statement, or a whole script if there are no params."),
  params: paramsInput,
  followed_by: z.array(z.strictObject({ sql: sqlInput.describe("As above."), params: paramsInput })).optional()
    .describe("More statements for the same transaction, each with its own params."),
  transaction: z.boolean().default(true).describe("false for what cannot run in a transaction, such as VACUUM."),
  limit: limitInput,
});

function statementsOf({ sql, params, followed_by = [] }: z.output<typeof input>): GivenStatement[] {
  return [{ sql, params }, ...followed_by];
}

/** The `database_execute` tool: change a SQLite, PostgreSQL or MySQL database in one transaction. */
export const DatabaseExecuteTool = defineTool({
  name: "database_execute",
  description: "Change a SQLite, PostgreSQL or MySQL database in one transaction. A missing SQLite file is created. " +
    "Returns the number of rows changed, and any rows that the statements return.",
  effect: "write",
  title: "Change database",
  keywords: "SQL, insert, update, delete, rows, records, create, alter, drop a table, migration, Postgres, DB, " +
    "write to the database, add a row, add a column, seed, populate, truncate, upsert, create a table, " +
    "create an index, update rows, delete rows",
  input,
  cli: {
    positionals: ["database", "sql"],
    stdin: "sql",
    aliases: { p: "params" },
    prepare: withWords,
    examples: [
      `hanzo database execute app.db 'INSERT INTO users (name) VALUES (?)' --params '["Ada"]'`,
      "hanzo database execute staging < migration.sql",
    ],
  },
  access: (input, scope) => ({
    ...accessTo(input.database, scope, "write"),
    preview: () => Promise.resolve(statementsOf(input).map(({ sql }) => sql).join("\n")),
  }),
  async call(context, input) {
    if (!input.transaction) context.commits.markInDoubt();
    const { sets, notes } = await run(context, resolveTarget(input.database, context.scope), {
      statements: statementsOf(input),
      mode: input.transaction ? "transaction" : "autocommit",
      ...capsFor(context, input.limit),
    });
    context.commits.mark();
    const tables = sets.filter(({ columns }) => columns.length);
    const { columns = [], rows = [] } = tables.at(-1) ?? {};
    const rows_affected = sets.reduce((sum, set) => sum + (set.rows_affected ?? 0), 0);
    const last_insert_id = sets.findLast((set) => set.last_insert_id)?.last_insert_id;
    // The change is made, so no signal stops this.
    const pace = new Pace();
    const shown: string[] = [];
    for (const set of tables) shown.push(await renderTable(set, context.scope.driver === "person", pace));
    const lines = [
      ...shown,
      ...notes.slice(0, MAX_NOTES),
      ...notes.length > MAX_NOTES ? [`… and ${notes.length - MAX_NOTES} more notes.`] : [],
      `Ran ${counted(sets.length, "statement")}; ${counted(rows_affected, "row")} changed` +
      `${last_insert_id ? `; last inserted id ${last_insert_id}` : ""}.`,
    ];
    return { text: lines.join("\n"), data: { rows_affected, last_insert_id, columns, rows, results: sets, notes } };
  },
});
