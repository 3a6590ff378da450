// What the MCP SDK imports in place of its Node shims, which load `node:process` and Ajv.
export { CfWorkerJsonSchemaValidator as DefaultJsonSchemaValidator } from "@modelcontextprotocol/server/validators/cf-worker";

/** Only the SDK's own stdio transport reads this, and hanzo does not use that. */
export const process = {};
