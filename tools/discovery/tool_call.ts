import * as z from "zod";
import { defineTool, unwrap } from "../../core/kit/tool.ts";

/** The `tool_call` tool: run a tool that tool_search found. */
export const ToolCallTool = defineTool({
  name: "tool_call",
  description: "Run a tool that tool_search found. Returns that tool's own result.",
  effect: "execute",
  title: "Call tool",
  // The inner tool has its own deadline.
  timeout: null,
  input: z.strictObject({
    name: z.string().min(1).describe("The tool's name."),
    input: z.record(z.string(), z.unknown()).optional().describe("Its input, as its schema describes."),
  }),
  cli: false,
  // The inner call is authorized by itself.
  access: () => ({}),
  call: async (context, { name, input }) => unwrap(await context.invoke(name, input)),
});
