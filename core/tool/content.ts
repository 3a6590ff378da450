// What an MCP server offers beside tools: resources to read, and prompts to start from.
import type { Attachment, Image } from "../base/result.ts";
import type { ToolContext } from "./context.ts";

type Values = Record<string, string>;
type Maybe<T> = T | Promise<T>;

/** One resource in a listing. */
export interface ResourceEntry {
  uri: string;
  name: string;
  description?: string;
  mimeType?: string;
  size?: number;
}

/** A resource's text, or its bytes as base64. */
export type ResourcePart = { uri?: string; mimeType?: string } & ({ text: string } | { blob: string });

/** A resource, or with `{variables}` in its URI a family of them. Its context enforces the policy, as a tool's does. */
export interface Resource {
  /** A URI, or an RFC 6570 template. */
  readonly uri: string;
  readonly name: string;
  readonly description: string;
  readonly mimeType?: string;
  /** `undefined` says that there is no such resource. */
  read(context: ToolContext, variables: Values): Maybe<string | Uint8Array | ResourcePart[] | undefined>;
  /** The members of a family that exist now. */
  list?(context: ToolContext): Maybe<ResourceEntry[]>;
  /** Values for a variable, given what was typed and the other variables. By default they come from `list`. */
  complete?(context: ToolContext, variable: string, typed: string, others: Values): Maybe<string[]>;
  /** A quick mark of its present state, such as its size. Subscribers are told when that changes. */
  version?(context: ToolContext, variables: Values): Maybe<string | number | undefined>;
}

/** One turn of a prompt. */
export interface PromptMessage {
  role: "user" | "assistant";
  content: { type: "text"; text: string } | ({ type: "image" } & Image) | Attachment;
}

/** Messages that a person picks in their client, often as a slash command. */
export interface Prompt {
  readonly name: string;
  readonly description: string;
  readonly arguments?: readonly { name: string; description?: string; required?: boolean }[];
  /** A string is one message from the user. */
  get(context: ToolContext, values: Values): Maybe<string | PromptMessage[]>;
  /** Values for an argument, given what was typed and the other arguments. */
  complete?(context: ToolContext, argument: string, typed: string, others: Values): Maybe<string[]>;
}

export type Content = Resource | Prompt;

/** Declares a resource, for a plugin to return beside its tools. */
export function defineResource(resource: Resource): Resource {
  const { uri, name, description, read } = resource;
  if (!/^[a-z][a-z\d+.-]*:\S+$/i.test(uri) || !name || !description || typeof read !== "function") {
    throw new TypeError(`The resource "${uri}" needs a URI with a scheme, a name, a description and a read function.`);
  }
  return resource;
}

/** Declares a prompt, for a plugin to return beside its tools. */
export function definePrompt(prompt: Prompt): Prompt {
  const { name, description, get } = prompt;
  if (!/^[A-Za-z][\w-]{0,63}$/.test(name ?? "") || !description || typeof get !== "function") {
    throw new TypeError(`The prompt "${name}" needs a name like a tool's, a description and a get function.`);
  }
  return prompt;
}
