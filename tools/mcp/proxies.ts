import type { CallToolResult } from "@modelcontextprotocol/client";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { didYouMean, portableInputSchema } from "../../core/kit/input.ts";
import { type Proxies, PROXY_SEPARATOR } from "../../core/kit/package.ts";
import {
  type Attachment,
  coerce,
  type Data,
  type Declaration,
  defineTool,
  type Image,
  type JsonSchema,
  messageOf,
  parseJson,
  settlesWithin,
  type ToolContext,
  ToolError,
  type ToolResult,
  unwrap,
} from "../../core/kit/tool.ts";
import type { RemoteTool } from "./connection.ts";
import { requestTool } from "./content.ts";
import { Hub } from "./hub.ts";
import { accessTo, proxyName, type Server, serversOf, usableServer } from "./servers.ts";

/** One slow server must not hold up a search. It goes on starting. */
const SEARCH_MS = 20_000;
const MAX_DESCRIPTION = 4000;
/** Base64 characters of images, audio and other binary content in one result. */
const MAX_MEDIA = 10_000_000;

export const PROXIES: Proxies = {
  tool(name, scope) {
    const [prefix] = name.split(PROXY_SEPARATOR);
    if (!serversOf(scope).some((it) => it.name === prefix)) return undefined;
    if (!/^[\w-]{1,64}$/.test(name)) return requestTool(name, () => usableServer(prefix, scope));
    const server = usableServer(prefix, scope);
    // The server starts only once the call is allowed, so the tool's own schema is not known yet.
    return defineTool({
      name,
      description: `A tool of the MCP server ${prefix}.`,
      effect: server.url ? "network" : "execute",
      input: z.looseObject({}),
      cli: false,
      access: () => accessTo(server),
      call: (context, input) => callRemote(context, server, name, input),
    });
  },

  async declarations(context) {
    const problems: string[] = [];
    const lists = serversOf(context.scope).filter(({ enabled }) => enabled !== false).map(async ({ name }) => {
      try {
        const listing = declarationsOf(context, usableServer(name, context.scope));
        if (await settlesWithin(listing, SEARCH_MS)) return await listing;
        problems.push(`${name}: it is still starting. Search again soon.`);
      } catch (error) {
        context.signal.throwIfAborted();
        problems.push(`${name}: ${messageOf(error)}`);
      }
      return [];
    });
    return { declarations: (await Promise.all(lists)).flat(), problems };
  },
};

async function declarationsOf(context: ToolContext, server: Server): Promise<Declaration[]> {
  const remembered = Hub.of(context).rememberedTools(context, server);
  if (remembered) return remembered.map((tool) => declarationOf(server.name, tool));
  // Starting a server is a call like any other, which the policy may refuse. A search is no time to ask the user.
  const { data } = unwrap(await context.invoke("mcp_list", { name: server.name }, { ask: undefined }));
  return (data.tools as { tool: string; description: string; input_schema: RemoteTool["inputSchema"] }[])
    .map((it) =>
      declarationOf(server.name, { name: it.tool, description: it.description, inputSchema: it.input_schema })
    );
}

export function declarationOf(server: string, { name, title, description, inputSchema }: RemoteTool): Declaration {
  return {
    name: proxyName(server, name),
    package: `${server} (MCP server)`,
    description: (description || title || name).slice(0, MAX_DESCRIPTION),
    title,
    effect: "execute",
    inputSchema: portableInputSchema(inputSchema as JsonSchema),
  };
}

function callRemote(context: ToolContext, server: Server, name: string, input: Data): Promise<ToolResult> {
  const hub = Hub.of(context);
  const isWanted = (tool: RemoteTool) => proxyName(server.name, tool.name) === name;
  return hub.using(context, server, async (connection) => {
    const tools = await hub.toolsOf(context, connection, (known) => known.some(isWanted));
    const tool = tools.find(isWanted);
    if (!tool) {
      const wanted = name.slice(server.name.length + PROXY_SEPARATOR.length);
      const hint = didYouMean(wanted, tools.map((it) => it.name));
      throw new ToolError("unknown_tool", `The server ${server.name} has no tool "${wanted}"${hint}. See mcp_list.`);
    }
    const coerced = coerce(input, declarationOf(server.name, tool).inputSchema) as Data;
    return await context.processes.servedByProgram(async () =>
      resultOf(await connection.call(context, tool, coerced), name)
    );
  });
}

/** All text goes into the one text, where the output bound applies to it. */
function resultOf({ content = [], structuredContent, isError }: CallToolResult, name: string): ToolResult {
  const lines: string[] = [];
  const images: Image[] = [];
  const attachments: Attachment[] = [];
  let room = MAX_MEDIA;
  const fits = (kind: string, base64: string): boolean => {
    const kept = base64.length <= room;
    if (kept) room -= base64.length;
    lines.push(
      `[${kind}, ${Math.floor(base64.length * 3 / 4)} bytes${kept ? "" : ": left out, since it is too large"}]`,
    );
    return kept;
  };
  for (const block of content) {
    if (block.type === "text") lines.push(block.text);
    else if (block.type === "resource_link") lines.push(`[${block.name}: ${block.uri}]`);
    else if (block.type === "resource") {
      if ("text" in block.resource) lines.push(`[${block.resource.uri}]`, block.resource.text);
      else if (fits(block.resource.uri, block.resource.blob)) attachments.push(block);
    } else if (!fits(block.mimeType, block.data)) continue;
    else if (block.type === "image") images.push({ data: block.data, mimeType: block.mimeType });
    else attachments.push(block);
  }
  // A server should repeat its data as text, and need not. Many only wrap their text in one field.
  const fields = Object.values(structuredContent ?? {});
  const forms = [structuredContent, ...fields.length === 1 ? fields : []];
  const repeats = (it: typeof content[number]): boolean =>
    it.type === "text" && forms.some((form) => form === it.text || isDeepStrictEqual(parseJson(it.text), form));
  if (structuredContent !== undefined && !content.some(repeats)) lines.push(JSON.stringify(structuredContent));
  const text = lines.join("\n");
  const data = { text, structured_content: structuredContent, content };
  if (isError) throw new ToolError("tool_failed", `${name} reported an error.`, { text, data });
  return { text, data, images, attachments };
}
