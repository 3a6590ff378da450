import { ALL_PERMISSIONS, definePackage, type ToolPackage } from "../../core/kit/package.ts";

/** Query and change SQLite, PostgreSQL and MySQL databases. */
export const database: ToolPackage = definePackage({
  name: "database",
  summary: "Query and change SQLite, PostgreSQL and MySQL databases",
  tools: {
    database_query: async () => (await import("./query.ts")).DatabaseQueryTool,
    database_execute: async () => (await import("./execute.ts")).DatabaseExecuteTool,
    database_schema: async () => (await import("./schema.ts")).DatabaseSchemaTool,
  },
  permissions: ALL_PERMISSIONS,
  config: { databases: { schema: async () => (await import("./config.ts")).databasesSection } },
  bundles: ["extras"],
});
