/** The agent protocol: zod schemas, each with a type of the same name. Nothing here does I/O. */
export * from "./answers.ts";
export * from "./config_types.ts";
export * from "./mcp_protocol.ts";
export * from "./models.ts";
export * from "./policies.ts";
export * from "./protocol.ts";
export * from "./questions.ts";
export * from "./responses.ts";
export * from "./tool_config.ts";
