// deno-lint-ignore-file no-explicit-any
// The requests that each provider answers with HTTP 400. Each rule gives its complaint, or nothing.
import { createHash } from "node:crypto";
import type { Api } from "./model_wire.ts";

type Rules = (body: any, model: string) => Iterable<string | false>;

const TOOL_NAME = /^[\w-]{1,64}$/;

/** What is wrong with a request, if anything. */
export function complaint(api: Api, body: any, model: string): string | undefined {
  let isWellFormed = true;
  JSON.stringify(body, (_key, it) => (isWellFormed &&= typeof it !== "string" || it.isWellFormed(), it));
  if (!isWellFormed) return "The request body is not valid JSON: it has half of a surrogate pair.";
  for (const found of RULES[api](body, model)) if (found) return found;
}

/** Anthropic's thinking holds only after the very instructions, tools and messages that it followed. */
export function signatureAfter({ system, tools }: any, messages: any[]): string {
  const text = JSON.stringify([system, tools, messages], (key, it) => key === "cache_control" ? undefined : it);
  return createHash("sha256").update(text).digest("base64");
}

const RULES: Record<Api, Rules> = {
  *"openai-compatible"({ messages, tools, max_tokens }, model) {
    yield /^(o\d|gpt-[5-9])/.test(model) && max_tokens !== undefined &&
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
    yield tools && (tools.length < 1 || tools.length > 128) && "tools must have 1 to 128 items.";
    for (const { function: { name } } of tools ?? []) yield !TOOL_NAME.test(name) && `Invalid tool name ${name}.`;
    let open: string[] = [];
    for (const [index, { role, content, tool_calls = [], tool_call_id }] of messages.entries()) {
      if (role === "tool") {
        yield !open.includes(tool_call_id) && "A tool message must answer a call of the message before it.";
        open = open.filter((id) => id !== tool_call_id);
        continue;
      }
      yield open.length > 0 && `These calls have no tool message: ${open}.`;
      yield !content && !tool_calls.length && "A message needs content or tool_calls.";
      // The rule of many open models' chat templates.
      yield role === messages[index - 1]?.role && "Conversation roles must alternate.";
      open = tool_calls.map(({ id }: any) => id);
      yield open.some((id) => id.length > 40) && "A call's id may have 40 characters.";
    }
    yield open.length > 0 && `These calls have no tool message: ${open}.`;
  },

  *openai({ input, tools = [], store }) {
    for (const { name } of tools) yield !TOOL_NAME.test(name) && `Invalid tool name ${name}.`;
    const has = (type: string, id: string) => input.some((it: any) => it.type === type && it.call_id === id);
    for (const [index, { type, id, call_id, encrypted_content }] of input.entries()) {
      yield store === false && (type === "item_reference" || (type === "reasoning" && !encrypted_content)) &&
        `The item ${id} was not found: items are not kept when store is false.`;
      yield type === "function_call" && !has("function_call_output", call_id) && `The call ${call_id} has no output.`;
      yield type === "function_call_output" && !has("function_call", call_id) && `There is no call ${call_id}.`;
      yield type === "reasoning" && (!input[index + 1] || input[index + 1].role === "user") &&
        `The reasoning ${id} lacks the item that must follow it.`;
      const reasoning = /_after_(\w+)$/.exec(id ?? "")?.[1];
      yield !!reasoning && !input.some((it: any) => it.id === reasoning) && `The item ${id} lacks its reasoning.`;
    }
  },

  *anthropic(body) {
    const { messages, tools = [], max_tokens } = body;
    yield !max_tokens && "max_tokens: Field required.";
    yield JSON.stringify(body).split('"cache_control":').length > 5 && "At most 4 blocks may have cache_control.";
    yield messages.at(-1).role !== "user" && "The conversation must end with a user message.";
    for (const { name, input_schema: { type, oneOf, anyOf, allOf } } of tools) {
      yield !TOOL_NAME.test(name) && `Invalid tool name ${name}.`;
      yield (type !== "object" || !!(oneOf ?? anyOf ?? allOf)) && `The input_schema of ${name} must be a plain object.`;
    }
    const ids = new Set<string>();
    let open: string[] = [];
    for (const [index, { content }] of messages.entries()) {
      yield !content.length && `messages.${index} must have content.`;
      const answered = content.filter((it: any) => it.type === "tool_result").map((it: any) => it.tool_use_id);
      const isFirst = content.slice(0, answered.length).every((it: any) => it.type === "tool_result");
      yield (!isFirst || `${answered.toSorted()}` !== `${open.toSorted()}`) &&
        `messages.${index} must begin with one tool_result for each tool_use before it.`;
      open = [];
      for (const { type, text, id, input, signature } of content) {
        yield type === "text" && !text.trim() && `messages.${index}: text blocks must contain non-whitespace text.`;
        yield type === "thinking" && signature !== signatureAfter(body, messages.slice(0, index)) &&
          `messages.${index}: this thinking block is bound to a different conversation.`;
        if (type !== "tool_use") continue;
        yield (!/^[\w-]+$/.test(id) || ids.has(id)) && `The tool_use id ${id} is malformed or not unique.`;
        yield (typeof input !== "object" || !input || Array.isArray(input)) && "tool_use.input must be an object.";
        ids.add(id);
        open.push(id);
      }
    }
  },

  *google({ contents, tools = [] }) {
    for (const { name, parameters = {} } of tools.flatMap((it: any) => it.functionDeclarations)) {
      yield !TOOL_NAME.test(name) && `Invalid function name ${name}.`;
      yield /"(\$schema|\$ref|additionalProperties|const)":/.test(JSON.stringify(parameters)) &&
        `The parameters of ${name} have a field that is not known.`;
    }
    const count = (content: any, kind: string) => content?.parts.filter((it: any) => it[kind]).length ?? 0;
    const turnStart = contents.findLastIndex((it: any) => it.role === "user" && count(it, "text"));
    for (const [index, content] of contents.entries()) {
      yield !content.parts.length && "contents.parts must not be empty.";
      yield count(content, "functionResponse") !== count(contents[index - 1], "functionCall") &&
        "The number of function responses must equal that of the function calls before them.";
      const call = content.parts.find((it: any) => it.functionCall);
      yield call && contents[index - 1]?.role !== "user" && "A function call must follow a user turn or a response.";
      yield call && index > turnStart && !call.thoughtSignature && "A function call is missing a thought_signature.";
    }
    yield contents.at(-1).role !== "user" && "The conversation must end with a user turn.";
  },
};
