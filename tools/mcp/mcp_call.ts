import * as z from "zod";
import { parseJsonc } from "../../core/kit/input.ts";
import { PROXY_SEPARATOR } from "../../core/kit/package.ts";
import { defineTool, unwrap } from "../../core/kit/tool.ts";
import { proxyName, serverName, usableServer } from "./servers.ts";

/** The `mcp_call` tool: run a tool of another MCP server, which is started if need be. */
export const McpCallTool = defineTool({
  name: "mcp_call",
  description: "Run a tool of another MCP server, which is started if need be. Returns that tool's own result.",
  effect: "execute",
  title: "Call MCP server",
  keywords: "invoke, external, remote, proxy, use a tool, tool of another server, tool from a server",
  // The inner call has its own deadline.
  timeout: null,
  input: z.strictObject({
    server: serverName.describe("The server."),
    tool: z.string().min(1).max(1000).describe("The tool, with or without SERVER__ before it."),
    input: z.record(z.string(), z.unknown()).optional().describe("Its input, as a JSON object."),
  }),
  cli: {
    positionals: ["server", "tool", "input"],
    examples: [`hanzo mcp call everything echo '{"message": "hello"}'`],
    async prepare({ input, ...rest }, _flags, terminal) {
      const text = input === "-" ? await terminal.readText("-") : input as string | undefined;
      return { ...rest, input: parseJsonc(text ?? "", "the input") };
    },
  },
  access({ server, tool, input }, scope) {
    usableServer(server, scope);
    return { calls: [{ tool: fullName(server, tool), input }] };
  },
  call: async (context, { server, tool, input }) => unwrap(await context.invoke(fullName(server, tool), input)),
});

function fullName(server: string, tool: string): string {
  return tool.startsWith(server + PROXY_SEPARATOR) ? tool : proxyName(server, tool);
}
