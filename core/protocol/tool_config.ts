import * as z from "zod";

/** A tool as it is offered to a model. This is an entry of MCP's `tools/list`. */
export const ToolSpec = z.object({
  name: z.string().min(1),
  description: z.string(),
  inputSchema: z.looseObject({ type: z.literal("object") }),
});
export type ToolSpec = z.output<typeof ToolSpec>;

/** Which tools run and for how many seconds, by tool or package. These are the config file's keys. */
export const ToolConfig = z.object({
  tools: z.record(z.string(), z.boolean()).default({}),
  timeouts: z.record(z.string(), z.number().nonnegative()).default({}),
});
export type ToolConfig = z.output<typeof ToolConfig>;
