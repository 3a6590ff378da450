// The resources and prompts of other servers. Each request to one is a proxied call, so the same rules judge it.
import * as z from "zod";
import { PROXY_SEPARATOR } from "../../core/kit/package.ts";
import {
  type Content,
  type Data,
  messageOf,
  type Prompt,
  type PromptMessage,
  type Resource,
  type ResourcePart,
  settlesWithin,
  type Tool,
  type ToolContext,
  unwrap,
} from "../../core/kit/tool.ts";
import type { Connection, Offer } from "./connection.ts";
import { Hub } from "./hub.ts";
import { accessTo, proxyName, type Server, serversOf, usableServer } from "./servers.ts";

/** A client lists these as it starts. A slow server goes on starting, and is in the next listing. */
const LISTING_MS = 10_000;

const REQUESTS: Record<string, (connection: Connection, context: ToolContext, input: Data) => Promise<object>> = {
  "content/list": (connection, context) => Hub.of(context).offerOf(context, connection),
  "resources/read": (connection, { signal }, input) => connection.forward("readResource", input, signal),
  "prompts/get": (connection, { signal }, input) => connection.forward("getPrompt", input, signal),
  "completion/complete": (connection, { signal }, input) => connection.forward("complete", input, signal),
};

/** The tool for a name such as `SERVER__resources/read`, which no tool of a server can have. */
export function requestTool(name: string, server: () => Server): Tool | undefined {
  const method = name.slice(name.indexOf(PROXY_SEPARATOR) + PROXY_SEPARATOR.length);
  if (!Object.hasOwn(REQUESTS, method)) return undefined;
  const target = server();
  return {
    name,
    description: `A request to the MCP server ${target.name}.`,
    effect: target.url ? "network" : "execute",
    input: z.looseObject({}),
    cli: false,
    access: () => accessTo(target),
    async call(context, input) {
      const data = await Hub.of(context).using(context, target, (it) => REQUESTS[method](it, context, input as Data));
      return { text: JSON.stringify(data), data };
    },
  };
}

export async function proxiedContent(context: ToolContext): Promise<Content[]> {
  const lists = serversOf(context.scope).filter(({ enabled }) => enabled !== false).map(async ({ name }) => {
    try {
      const offer = offerOf(context, usableServer(name, context.scope));
      if (await settlesWithin(offer, LISTING_MS)) return contentOf(name, await offer);
      context.warning(`Not listed: ${name}: it is still starting.`);
    } catch (error) {
      context.signal.throwIfAborted();
      context.warning(`Not listed: ${name}: ${messageOf(error)}`);
    }
    return [];
  });
  // What a server names in a reply, or made since it was listed, can be read too.
  const any: Resource = {
    uri: `${prefixOf("{server}")}{+uri}`,
    name: "Another server's resource",
    description: "A resource of a server behind hanzo, by its own URI.",
    read: (context, { server, uri }) => read(context, usableServer(server, context.scope).name, uri),
  };
  return lists.length ? [any, ...(await Promise.all(lists)).flat()] : [];
}

async function offerOf(context: ToolContext, server: Server): Promise<Offer> {
  // A listing is no time to ask the user.
  return Hub.of(context).rememberedOffer(context, server) ??
    unwrap(await context.invoke(`${server.name}${PROXY_SEPARATOR}content/list`, {}, { ask: undefined })).data as never;
}

function prefixOf(server: string): string {
  return `hanzo://servers/${server}/`;
}

async function ask<T>(context: ToolContext, server: string, method: string, params: object): Promise<T> {
  return unwrap(await context.invoke(server + PROXY_SEPARATOR + method, params)).data as T;
}

async function read(context: ToolContext, server: string, uri: string): Promise<ResourcePart[]> {
  const { contents } = await ask<{ contents: ResourcePart[] }>(context, server, "resources/read", { uri });
  return contents.map((part) => ({ ...part, uri: prefixOf(server) + part.uri }));
}

function contentOf(server: string, { resources, templates, prompts }: Offer): Content[] {
  const completer = (ref: object): Prompt["complete"] => async (context, name, value, others) => {
    const params = { ref, argument: { name, value }, context: { arguments: others } };
    return (await ask<{ completion: { values: string[] } }>(context, server, "completion/complete", params))
      .completion.values;
  };
  const listed = [...resources, ...templates.map((it) => ({ ...it, uri: it.uriTemplate }))];
  return [
    ...listed.map(({ uri, name, description, mimeType }): Resource => ({
      uri: prefixOf(server) + uri,
      name: `${server}: ${name}`,
      description: description ?? name,
      mimeType,
      read: (context) => read(context, server, uri),
      complete: completer({ type: "ref/resource", uri }),
    })),
    ...prompts.map(({ name, description, arguments: declared }): Prompt => ({
      name: proxyName(server, name),
      description: description ?? name,
      arguments: declared,
      async get(context, values) {
        const { messages } = await ask<Data>(context, server, "prompts/get", { name, arguments: values });
        return (messages as { role: PromptMessage["role"]; content: Data }[]).map(({ role, content }) => ({
          role,
          content: content.type === "resource_link"
            ? { type: "text", text: `[${content.name}: ${prefixOf(server)}${content.uri}]` }
            : content as PromptMessage["content"],
        }));
      },
      complete: completer({ type: "ref/prompt", name }),
    })),
  ];
}
