import * as z from "zod";
import { editJsonc, trustNote, updateConfig } from "../../core/kit/config.ts";
import { parseJsonc } from "../../core/kit/input.ts";
import { type Config, defineTool, ToolError } from "../../core/kit/tool.ts";
import { Hub } from "./hub.ts";
import { applyServer, serverName, targetOf } from "./servers.ts";

const texts = z.record(z.string(), z.string());

/** The `mcp_add` tool: add another MCP server to the config, by its command or its URL. */
export const McpAddTool = defineTool({
  name: "mcp_add",
  description: "Add another MCP server to the config, by its command or its URL. The user must approve each one. " +
    "It starts on first use, and its tools then show in tool_search as NAME__TOOL. Returns the file that was changed.",
  effect: "write",
  title: "Add MCP server",
  keywords: "install, connect, register, set up, integration",
  input: z.strictObject({
    name: serverName.describe("What to call it."),
    command: z.string().min(1).optional().describe("The program of a stdio server."),
    args: z.array(z.string()).optional().describe("Its arguments. On the command line, put -- before the command."),
    env: texts.optional().describe("Variables to give it. Write a secret as ${VARIABLE}."),
    url: z.url({ protocol: /^https?$/ }).optional().describe("In place of command: a Streamable HTTP endpoint."),
    headers: texts.optional().describe("Headers to send. Write a secret as ${VARIABLE}."),
    scope: z.enum(["user", "workspace"]).default("user").describe("Whose config file to add it to."),
    overwrite: z.boolean().optional().describe("Replace a server of the same name."),
  }).refine(
    ({ command, args, env, url, headers }) => url ? !command && !args && !env : command && !headers,
    "give either command, with any args and env, or url, with any headers",
  ),
  cli: {
    positionals: ["name", "command", "args"],
    examples: [
      "hanzo mcp add everything -- npx -y @modelcontextprotocol/server-everything",
      "hanzo mcp add tracker --url https://example.com/mcp --headers 'Authorization: Bearer ${TRACKER_TOKEN}'",
    ],
    prepare: ({ command, ...rest }) => ({ ...rest, [/^https?:\/\//.test(`${command}`) ? "url" : "command"]: command }),
  },
  access: (input) => ({ widens: `It adds the MCP server ${input.name}, ${targetOf(input)}, to the config.` }),
  async call(context, { name, scope, overwrite, ...entry }) {
    if (context.scope.driver === "model") context.files.requireWritable("The config");
    const update = await updateConfig(context.scope, scope, (text, file) => {
      const { mcp_servers = {} } = (parseJsonc(text, file, "invalid_config") ?? {}) as Config;
      if (Object.hasOwn(mcp_servers, name) && !overwrite) {
        throw new ToolError(
          "already_exists",
          `${file} already has a server named ${name}. Pass overwrite to replace it.`,
        );
      }
      return editJsonc(text, ["mcp_servers", name], entry, file);
    });
    context.commits.mark();
    if (update.needs_trust.length === 0) {
      applyServer(context.runtime.scope, name, entry);
      await Hub.of(context).close(name);
    }
    return {
      text: `Added ${name} to ${update.file}. \`hanzo mcp list ${name}\` starts it and shows its tools.${
        trustNote(update)
      }`,
      data: { name, target: targetOf(entry), scope, ...update },
    };
  },
});
