import {
  APICallError,
  jsonSchema,
  type LanguageModelUsage,
  type ModelMessage,
  Output,
  StreamProviderError,
  streamText,
  type ToolSet,
  UnsupportedFunctionalityError,
} from "ai";
import { type Declaration, messageOf, passedOn, ToolError, withRetries } from "../../core/kit/tool.ts";
import { PassingFailure, providerFailure, withoutKey } from "./failures.ts";
import type { Model, ModelHost } from "./model.ts";
import { type Usage, usageOf, withCost } from "./usage.ts";

export interface Prompt {
  system?: string;
  messages: ModelMessage[];
  /** Given for a step of a conversation that goes on, which is then cached. */
  tools?: readonly Pick<Declaration, "name" | "description" | "inputSchema">[];
  /** The caller deals with an answer that is cut off or empty, which is then no error, and nobody reads along. */
  partial?: boolean;
  /** An object schema for the provider's structured output. The answer is not checked here. */
  schema?: object;
  temperature?: number;
  maxTokens?: number;
  onText?(text: string): void;
}

export interface ModelCall {
  id: string;
  name: string;
  /** A string when the model's arguments were not JSON. */
  input: unknown;
}

export interface Answer {
  text: string;
  calls: ModelCall[];
  /** The model's turn, with the reasoning and signatures that its provider wants back. */
  messages: ModelMessage[];
  usage: Usage;
  /** What ended the answer early. Its calls are then unfinished, and it has no messages. */
  cutOff?: "limit" | "context";
}

const CACHED = { anthropic: { cacheControl: { type: "ephemeral" } } };
const DEFAULT_RETRIES = 4;
const DEFAULT_STALL_SECONDS = 600;
const MAX_ANSWER_CHARACTERS = 16_000_000;

/** One whole answer from a model. Anything less is an error with its own code, and carries the text so far. */
export function complete(host: ModelHost, model: Model, prompt: Prompt): Promise<Answer> {
  const maxAttempts = 1 + (host.settings.llm?.max_retries ?? DEFAULT_RETRIES);
  let shown = false;
  const onText = prompt.onText && ((text: string): void => {
    shown = true;
    prompt.onText!(text);
  });
  return withRetries(() => attempt(host, model, { ...prompt, onText }), {
    maxAttempts,
    signal: host.signal,
    when(error): boolean | number {
      const passing = error instanceof PassingFailure ? error : undefined;
      const broken = error instanceof ToolError && error.code === "stream_broken";
      // Text that has been printed cannot be taken back.
      if (shown || !(passing || (broken && prompt.partial))) return false;
      host.warning(`Retrying. ${messageOf(error)}`);
      return passing?.afterSeconds ?? true;
    },
  });
}

async function attempt(host: ModelHost, model: Model, prompt: Prompt): Promise<Answer> {
  const stallSeconds = host.settings.llm?.stall_timeout ?? DEFAULT_STALL_SECONDS;
  const stop = new AbortController();
  const signal = AbortSignal.any([host.signal, stop.signal]);
  let timer: ReturnType<typeof setTimeout> | undefined;
  const heard = (): void => {
    clearTimeout(timer);
    const stalled = () => stop.abort(new Error(`it sent nothing for ${stallSeconds}s (llm.stall_timeout)`));
    timer = setTimeout(stalled, stallSeconds * 1000);
  };
  let text = "";
  let usage: Usage | undefined;
  try {
    heard();
    const result = await startStream(host, model, prompt, signal);
    const calls: ModelCall[] = [];
    const begun = new Map<string, ModelCall & { input: string }>();
    let finish: { finishReason: string; rawFinishReason?: string; totalUsage: LanguageModelUsage } | undefined;
    for await (const part of result.stream) {
      heard();
      if (part.type === "error") throw part.error;
      if (part.type === "finish") finish = part;
      if (part.type === "tool-input-start") begun.set(part.id, { id: part.id, name: part.toolName, input: "" });
      if (part.type === "tool-input-delta" && begun.has(part.id)) begun.get(part.id)!.input += part.delta;
      if (part.type === "tool-call") {
        calls.push({ id: part.toolCallId, name: part.toolName, input: part.input });
        begun.delete(part.toolCallId);
      }
      if (part.type !== "text-delta" || !part.text) continue;
      text += part.text;
      prompt.onText?.(part.text);
      if (text.length > MAX_ANSWER_CHARACTERS) throw new Error(`it ran past ${MAX_ANSWER_CHARACTERS} characters`);
    }
    signal.throwIfAborted();
    if (!finish) throw new Error("it ended early");
    const counted = countUsage(finish.totalUsage, prompt, text + JSON.stringify(calls));
    usage = withCost(counted, host.settings.llm?.prices?.[model.name]);
    if (prompt.partial && finish.finishReason === "length") {
      const cutOff = finish.rawFinishReason === "model_context_window_exceeded" ? "context" : "limit";
      return { text, calls: [...calls, ...begun.values()], messages: [], usage, cutOff };
    }
    checkFinish(model, finish.finishReason, finish.rawFinishReason);
    if (!text.trim() && !calls.length) {
      if (prompt.partial) return { text, calls, messages: [], usage };
      throw new ToolError("empty_response", `${model.name} gave an empty answer. Reword the prompt or try again.`);
    }
    // The SDK answers a malformed tool call by itself, but here the caller answers them all.
    const messages = (await result.responseMessages).filter(({ role }) => role === "assistant");
    return { text, calls, messages, usage };
  } catch (thrown) {
    const error = classify(model, signal.aborted ? signal.reason : thrown);
    if (!(text || usage) || (error instanceof PassingFailure && !prompt.onText)) throw error;
    const partial = { text: prompt.onText ? "" : text, data: { text, model: model.name, usage } };
    throw passedOn(error, error.message, { ...partial, exitCode: error.exitCode });
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}

async function startStream(
  host: ModelHost,
  model: Model,
  { system, messages, tools, schema, temperature, maxTokens }: Prompt,
  abortSignal: AbortSignal,
): Promise<ReturnType<typeof streamText>> {
  const offered: ToolSet | undefined = tools && Object.fromEntries(
    tools.map(({ name, description, inputSchema }) => [name, {
      description,
      inputSchema: jsonSchema(inputSchema as object),
    }]),
  );
  return streamText({
    model: await model.connect(host),
    // A mark of its own keeps the tools and instructions cached when the turns after them are summarized.
    instructions: system && tools ? { role: "system", content: system, providerOptions: CACHED } : system,
    messages,
    tools: offered,
    output: schema && Output.object({ schema: jsonSchema(schema) }),
    temperature,
    maxOutputTokens: maxTokens ?? model.provider?.maxTokens,
    abortSignal,
    maxRetries: 0,
    telemetry: { isEnabled: false },
    providerOptions: {
      // Strict mode rejects most schemas that people write.
      openai: { store: false, strictJsonSchema: false },
      compatible: { strictJsonSchema: false },
      ...tools && CACHED,
    },
    // Errors also arrive in the stream. Without this the SDK would print them, request and all.
    onError: () => {},
    onWarning({ warnings }): void {
      for (const it of warnings) {
        if (it.type === "unsupported") host.warning(`${model.name} ignores ${it.feature}.`);
        if (it.type === "compatibility" && it.feature === "maxOutputTokens") {
          host.warning(unknownLimit(model, it.details));
        }
      }
    },
  });
}

/** Anthropic's API needs a limit in each request, and the SDK guesses one for a model that it does not know. */
function unknownLimit({ name, provider }: Model, details = ""): string {
  const limit = /limited to (\d+)/.exec(details)?.[1] ?? "a guessed number of";
  const remedy = provider ? ` Set llm.providers.${provider.name}.max_tokens to change that.` : "";
  return `Answers of ${name} are limited to ${limit} tokens, since its own limit is not known.${remedy}`;
}

function checkFinish({ name }: Model, reason: string, raw?: string): void {
  if (reason === "length") {
    const remedy = "Raise max_tokens, or ask for less.";
    throw new ToolError("output_truncated", `The answer of ${name} was cut off at its token limit. ${remedy}`);
  }
  if (reason === "content-filter" || reason === "refusal") {
    throw new ToolError("content_filtered", `${name} declined to answer (${raw ?? reason}). Reword the prompt.`);
  }
  // Compatible servers have their own words for a normal end, such as "eos".
  const normal = reason === "stop" || reason === "tool-calls" || /^(eos|end_turn|stop_sequence)/.test(raw ?? "");
  if (!normal) throw new Error(raw ? `it ended with "${raw}"` : "it ended early");
}

function classify(model: Model, thrown: unknown): ToolError {
  if (thrown instanceof ToolError) {
    // Nothing listens at a refused address, and waiting would only delay saying so.
    const passing = thrown.code === "network_error" && !/refused|dns error|certificate/i.test(thrown.message);
    return passing ? new PassingFailure(thrown.code, thrown.message) : thrown;
  }
  if (APICallError.isInstance(thrown) && (thrown.statusCode ?? 0) >= 300) {
    const { statusCode: status, responseBody, responseHeaders: headers } = thrown;
    return providerFailure(model, { status, headers, body: responseBody || thrown.message });
  }
  if (StreamProviderError.isInstance(thrown)) {
    const { statusCode: status, message, type, code } = thrown;
    const failure = providerFailure(model, { status, body: JSON.stringify({ message, type, code }) });
    if (failure.code !== "provider_error") return failure;
    if (failure instanceof PassingFailure) return new PassingFailure("stream_broken", failure.message);
  }
  if (UnsupportedFunctionalityError.isInstance(thrown)) {
    return new ToolError("invalid_input", `${model.name} cannot take this request: ${thrown.message}`);
  }
  const cause = APICallError.isInstance(thrown) && thrown.cause || thrown;
  const detail = withoutKey(model, messageOf(cause)).replace(/\.$/, "");
  const remedy = "Try again. If it never works, check that the base URL is that of an API that streams.";
  return new ToolError("stream_broken", `The answer of ${model.name} broke off: ${detail}. ${remedy}`);
}

function countUsage(counted: LanguageModelUsage, prompt: Prompt, answer: string): Usage {
  const { inputTokens = 0, outputTokens = 0, inputTokenDetails, outputTokenDetails } = counted;
  if (inputTokens || outputTokens) {
    return usageOf({
      input_tokens: inputTokens,
      output_tokens: outputTokens,
      cached_input_tokens: inputTokenDetails.cacheReadTokens,
      cache_write_tokens: inputTokenDetails.cacheWriteTokens,
      reasoning_tokens: outputTokenDetails.reasoningTokens,
    });
  }
  // The bytes of an image or a PDF say nothing about its tokens.
  const sent = JSON.stringify(
    [prompt.system, prompt.messages, prompt.tools],
    (_key, it) => it?.type === "file" ? "" : it,
  );
  return usageOf({
    input_tokens: Math.ceil(sent.length / 4),
    output_tokens: Math.ceil(answer.length / 4),
    estimated: true,
  });
}
