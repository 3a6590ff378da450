import * as z from "zod";

const data = z.record(z.string(), z.unknown());

/** How a tool call ended. This is the one object that `--json` prints. */
export const ToolResponse = z.discriminatedUnion("ok", [
  z.object({ ok: z.literal(true), data }),
  z.object({ ok: z.literal(false), error: z.object({ code: z.string(), message: z.string() }), data: data.optional() }),
]);
export type ToolResponse = z.output<typeof ToolResponse>;
