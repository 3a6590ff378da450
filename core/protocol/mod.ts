/** The agent protocol: each export is a zod schema and the type of the same name. Nothing here does I/O. */
export * from "./config_types.ts";
export * from "./mcp_protocol.ts";
export * from "./models.ts";
export * from "./policies.ts";
export * from "./protocol.ts";
export * from "./questions.ts";
export * from "./responses.ts";
export * from "./tool_config.ts";
