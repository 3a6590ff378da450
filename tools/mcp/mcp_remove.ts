import * as z from "zod";
import { editJsonc, updateConfig } from "../../core/kit/config.ts";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { Hub } from "./hub.ts";
import { applyServer, serverName, serversOf, unknownServer } from "./servers.ts";

/** The `mcp_remove` tool: stop another MCP server and remove it from the config. */
export const McpRemoveTool = defineTool({
  name: "mcp_remove",
  description: "Stop another MCP server and remove it from the config. The user must approve it. " +
    "Returns the files that were changed.",
  effect: "write",
  title: "Remove MCP server",
  keywords: "uninstall, disconnect, delete",
  input: z.strictObject({
    name: serverName.describe("The server."),
    scope: z.enum(["user", "workspace"]).optional().describe("Whose config file to remove it from. Both by default."),
  }),
  cli: { positionals: ["name"], examples: ["hanzo mcp remove everything"] },
  access: ({ name }) => ({ widens: `It removes the MCP server ${name} from the config.` }),
  async call(context, { name, scope: chosen }) {
    const { scope } = context;
    if (scope.driver === "model") context.files.requireWritable("The config");
    const files: string[] = [];
    for (const level of chosen ? [chosen] : ["user" as const, ...scope.hasWorkspace ? ["workspace" as const] : []]) {
      const update = await updateConfig(
        scope,
        level,
        (text, file) => editJsonc(text, ["mcp_servers", name], undefined, file),
      );
      if (update.changed) files.push(update.file);
    }
    if (files.length === 0) {
      if (!serversOf(scope).some((server) => server.name === name)) throw unknownServer(name, scope);
      throw new ToolError("unknown_server", `${name} is set elsewhere. See: hanzo config get mcp_servers.${name}`);
    }
    context.commits.mark();
    applyServer(context.runtime.scope, name);
    await Hub.of(context).close(name);
    return { text: `Removed ${name} from ${files.join(" and ")}.`, data: { name, files } };
  },
});
