// What the MCP SDK imports in place of its Node shims, which load `node:process` and Ajv.
import { config } from "zod/v4/core";
export { CfWorkerJsonSchemaValidator as DefaultJsonSchemaValidator } from "@modelcontextprotocol/server/validators/cf-worker";

/** Only the SDK's own stdio transport reads this, and hanzo does not use that. */
export const process = {};

// Generating a parser for each of the SDK's schemas delays the first reply, and its messages are too small to gain.
config({ jitless: true });
