import { toJSONSchema } from "zod/v4/core";
import type { JsonSchema } from "../tool/declaration.ts";
import { configSchema } from "./schema.ts";

export function configJsonSchema(): JsonSchema {
  return toJSONSchema(configSchema, { io: "input" }) as JsonSchema;
}
