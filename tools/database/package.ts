import type { ToolPackage } from "../../core/tool/package.ts";

export const database: ToolPackage = {
  name: "database",
  summary: "Query and change SQLite, PostgreSQL and MySQL databases",
  tools: {
    database_query: async () => (await import("./query.ts")).DatabaseQueryTool,
    database_execute: async () => (await import("./execute.ts")).DatabaseExecuteTool,
    database_schema: async () => (await import("./schema.ts")).DatabaseSchemaTool,
  },
};
