// Answers the requests for resources, prompts and completions. Each is a call through `invoke`, like a tool's.
import {
  INTERNAL_ERROR,
  INVALID_PARAMS,
  ProtocolError,
  ResourceNotFoundError,
  UriTemplate,
} from "@modelcontextprotocol/server";
import * as z from "zod/mini";
import { messageOf, ToolError } from "../base/error.ts";
import { type Data, type Outcome, outcomeText, success } from "../base/result.ts";
import type { Caller } from "../protocol/caller.ts";
import type { Scope } from "../policy/scope.ts";
import type { Content, Prompt, PromptMessage, Resource, ResourceEntry } from "../tool/content.ts";
import type { ToolContext } from "../tool/context.ts";
import type { ToolPackage } from "../tool/package.ts";
import type { Tool } from "../tool/tool.ts";
import { IMAGES } from "./images.ts";
import { type Exchange, serve } from "./tool_call.ts";

/** The parameters of any of these requests. The SDK has checked that each has its own. */
export interface ContentParams {
  uri: string;
  name: string;
  arguments?: Record<string, string>;
  ref: { type: string; name: string; uri: string };
  argument: { name: string; value: string };
  context?: { arguments?: Record<string, string> };
}

type Work = (context: ToolContext, params: ContentParams) => Promise<Data | undefined>;

/** The protocol's limit. */
const MAX_COMPLETIONS = 100;
/** Under the 10 MB at which the SDK's clients drop the connection. */
const MAX_RESULT_LENGTH = 9_000_000;

const isResource = (content: Content): content is Resource => "uri" in content;
const isFamily = ({ uri }: Resource): boolean => UriTemplate.isTemplate(uri);

const METHODS: Record<string, Work> = {
  async "resources/list"(context) {
    const lists = (await resourcesOf(context)).map((it) => orNothing(context, it.name, () => entriesOf(it, context)));
    return { resources: (await Promise.all(lists)).flat() };
  },

  async "resources/templates/list"(context) {
    const families = (await resourcesOf(context)).filter(isFamily);
    const resourceTemplates = families.map((it) => ({ ...entryOf(it), uri: undefined, uriTemplate: it.uri }));
    return { resourceTemplates };
  },

  async "resources/read"(context, { uri }) {
    const [resource, variables] = await resourceAt(context, uri) ?? [];
    const read = await resource?.read(context, variables!);
    const parts = typeof read === "string"
      ? [{ text: read }]
      : read instanceof Uint8Array
      ? [{ blob: read.toBase64() }]
      : read;
    if (!parts?.length) return undefined;
    const contents = parts.map(async (part) => {
      const whole = { ...part, uri: part.uri ?? uri, mimeType: part.mimeType ?? resource!.mimeType };
      const valid = await validated(context, { type: "resource", resource: whole });
      if (valid.type === "resource") return valid.resource;
      throw new ToolError("binary_file", (valid as { text: string }).text);
    });
    return { contents: await Promise.all(contents) };
  },

  async "resources/subscribe"(context, { uri }) {
    const [resource, variables] = await resourceAt(context, uri) ?? [];
    // What may not be read may not be watched.
    if (await resource?.read(context, variables!) === undefined) return undefined;
    const { version } = resource!;
    const later = context.with({ signal: context.runtime.signal, caller: {} });
    return { version: version && (() => version.call(resource, later, variables!)) };
  },

  async "prompts/list"(context) {
    const prompts = await promptsOf(context);
    return { prompts: prompts.map((it) => ({ name: it.name, description: it.description, arguments: it.arguments })) };
  },

  async "prompts/get"(context, { name, arguments: given = {} }) {
    const prompt = await promptNamed(context, name);
    const missing = prompt.arguments?.find((it) => it.required && !Object.hasOwn(given, it.name));
    if (missing) throw new ToolError("invalid_input", `The prompt ${name} needs the argument "${missing.name}".`);
    const made = await prompt.get(context, given);
    const all: PromptMessage[] = typeof made === "string"
      ? [{ role: "user", content: { type: "text", text: made } }]
      : made;
    const messages = all.map(async ({ role, content }) => ({ role, content: await validated(context, content) }));
    return { description: prompt.description, messages: await Promise.all(messages) };
  },

  async "completion/complete"(context, { ref, argument: { name, value }, context: given }) {
    const owner = ref.type === "ref/prompt"
      ? await promptNamed(context, ref.name)
      : (await resourcesOf(context)).find(({ uri }) => uri === ref.uri);
    if (!owner) throw new ToolError("invalid_input", `There is no resource template ${ref.uri.slice(0, 200)}.`);
    const listed = isResource(owner) && !owner.complete ? await entriesOf(owner, context) : [];
    const values = await owner.complete?.(context, name, value, given?.arguments ?? {}) ??
      listed.flatMap(({ uri }) => variablesIn(uri, owner as Resource)?.[name] ?? []).filter((it) =>
        it.startsWith(value)
      );
    const { length: total } = values;
    return { completion: { values: values.slice(0, MAX_COMPLETIONS), total, hasMore: total > MAX_COMPLETIONS } };
  },
};

/** Answers one request, or asks its client a question first. */
export async function serveContent(exchange: Exchange, method: string, params: ContentParams): Promise<object> {
  const { uri, name, arguments: given, ref, argument } = params ?? {};
  const input = { uri, name, arguments: given, ref, argument };
  const tool: Tool = {
    name: method,
    description: method,
    effect: "read",
    input: z.unknown(),
    async call(context) {
      const result = await METHODS[method](context, params);
      if (JSON.stringify(result ?? {}).length <= MAX_RESULT_LENGTH) return { text: "", data: { result } };
      throw new ToolError("content_too_large", `The answer is over ${MAX_RESULT_LENGTH} characters.`);
    },
  };
  const declaration = { name: method, package: method, description: method, effect: tool.effect, inputSchema: {} };
  const work = (caller: Caller, scope: Scope): Promise<Outcome> =>
    exchange.runtime.invoke(method, input, caller, { scope, depth: 0, resolved: { tool, declaration } });
  const answer = await serve(exchange, [method, input], work);
  if (!("ok" in answer)) return answer;
  const outcome = answer as Outcome;
  if (outcome.ok && outcome.data.result) return outcome.data.result;
  if (outcome.ok) throw new ResourceNotFoundError(uri);
  const { code } = outcome.error;
  if (uri && code.endsWith("_not_found")) throw new ResourceNotFoundError(uri, outcomeText(outcome));
  throw new ProtocolError(code === "invalid_input" ? INVALID_PARAMS : INTERNAL_ERROR, outcomeText(outcome), { code });
}

/** What the packages offer whose tools this scope may call. */
async function contentOf(context: ToolContext): Promise<Content[]> {
  const { runtime: { tools }, scope } = context;
  await tools.plugins();
  const enabled = new Set(tools.enabled(scope));
  const isOffered = ({ name, content, tools: own }: ToolPackage): boolean => {
    const gates = content?.gate ? [content.gate] : Object.keys(own);
    if (gates.length) return gates.some((it) => enabled.has(it));
    return scope.settings.tools[name] !== false && scope.tools?.has(name) !== false;
  };
  const offers = tools.packages.filter((it) => it.content && isOffered(it)).map(({ name, content }) =>
    orNothing(context, name, () => content!.load(context))
  );
  return [IMAGES, ...(await Promise.all(offers)).flat()];
}

/** One broken plugin or server must not hide the others. */
async function orNothing<T>(
  context: ToolContext,
  name: string,
  list: () => Promise<readonly T[]>,
): Promise<readonly T[]> {
  try {
    return await list();
  } catch (error) {
    context.signal.throwIfAborted();
    context.warning(`Not listed: ${name}: ${messageOf(error)}`);
    return [];
  }
}

async function resourcesOf(context: ToolContext): Promise<Resource[]> {
  return (await contentOf(context)).filter(isResource);
}

async function promptsOf(context: ToolContext): Promise<Prompt[]> {
  return (await contentOf(context)).filter((it): it is Prompt => !isResource(it));
}

async function promptNamed(context: ToolContext, name: string): Promise<Prompt> {
  const prompt = (await promptsOf(context)).find((it) => it.name === name);
  if (prompt) return prompt;
  throw new ToolError("invalid_input", `There is no prompt named "${name.slice(0, 100)}". prompts/list shows them.`);
}

async function resourceAt(context: ToolContext, uri: string): Promise<[Resource, Record<string, string>] | undefined> {
  for (const resource of await resourcesOf(context)) {
    const variables = variablesIn(uri, resource);
    if (variables) return [resource, variables];
  }
}

function variablesIn(uri: string, resource: Resource): Record<string, string> | undefined {
  if (!isFamily(resource)) return uri === resource.uri ? {} : undefined;
  const found = new UriTemplate(resource.uri).match(uri);
  // `{+name}` stands for text that is already part of a URI.
  const plain = (name: string, value: string): string =>
    resource.uri.includes(`{+${name}}`)
      ? value
      : new URLSearchParams(`v=${value.replace(/[+&]/g, encodeURIComponent)}`).get("v")!;
  return found
    ? Object.fromEntries(Object.entries(found).map(([key, it]) => [key, plain(key, String(it))]))
    : undefined;
}

function entryOf({ uri, name, description, mimeType }: Resource): ResourceEntry {
  return { uri, name, description, mimeType };
}

async function entriesOf(resource: Resource, context: ToolContext): Promise<ResourceEntry[]> {
  if (!isFamily(resource)) return [entryOf(resource)];
  return (await resource.list?.(context) ?? []).map((entry) => ({ ...entryOf(resource), ...entry }));
}

/** The same content, or a note in its place if a model's API would refuse it. */
async function validated({ scope }: ToolContext, content: PromptMessage["content"]): Promise<PromptMessage["content"]> {
  if (content.type === "text") return { type: "text", text: content.text.toWellFormed() };
  const { withValidMedia } = await import("../call/media.ts");
  const given = content.type === "image" ? { images: [content] } : { attachments: [content] };
  const { text, images, attachments } = withValidMedia(success({ text: "", ...given }), scope.replyLimits);
  return text ? { type: "text", text: text.trim() } : attachments?.[0] ?? { type: "image", ...images![0] };
}
