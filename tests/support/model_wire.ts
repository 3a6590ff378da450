// What each provider's API puts on the wire, following its reference: streams, errors and model lists.

export const APIS = ["openai-compatible", "openai", "anthropic", "google"] as const;
export type Api = typeof APIS[number];
export type Refusal = "key" | "rate" | "long" | "server" | "missing";

export interface Turn {
  /** The pieces in which the text is streamed. */
  pieces: string[];
  /** `args` is JSON text. */
  calls: { id: string; name: string; args: string }[];
  finish: "stop" | "length" | "filter";
  /** Tokens in and out, and how many of the first came from the cache. */
  usage: [number, number, number?];
  /** Set when the model thinks first, in the APIs that sign thinking. */
  signature?: string;
}

/** A stream's events: those that carry the answer, those that end it, and the one that reports a failure. */
export interface Events {
  body: object[];
  end: (object | string)[];
  failure: object;
}

export const STREAMS: Record<Api, (turn: Turn) => Events> = {
  "openai-compatible"({ pieces, calls, finish, usage: [prompt_tokens, completion_tokens, cached_tokens] }) {
    const base = { id: "chatcmpl-1", object: "chat.completion.chunk", created: 1, model: "m" };
    const chunk = (delta: object, finish_reason: string | null = null) => (
      { ...base, choices: [{ index: 0, delta, finish_reason }] }
    );
    const reason = { stop: calls.length ? "tool_calls" : "stop", length: "length", filter: "content_filter" }[finish];
    const usage = {
      prompt_tokens,
      completion_tokens,
      total_tokens: prompt_tokens + completion_tokens,
      prompt_tokens_details: { cached_tokens },
    };
    return {
      body: [
        chunk({ role: "assistant", content: "" }),
        ...pieces.map((content) => chunk({ content })),
        ...calls.flatMap(({ id, name, args }, index) => [
          chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
          chunk({ tool_calls: [{ index, function: { arguments: args } }] }),
        ]),
      ],
      end: [chunk({}, reason), { ...base, choices: [], usage }, "[DONE]"],
      failure: { error: { message: "The server had an error", type: "server_error", code: null } },
    };
  },

  openai({ pieces, calls, finish, signature, usage: [input_tokens, output_tokens, cached_tokens] }) {
    const thought = { type: "reasoning", id: `rs_${signature?.replace(/\W/g, "")}`, encrypted_content: signature };
    const after = signature ? `_after_${thought.id}` : "";
    const response = { id: "resp_1", object: "response", created_at: 1, model: "m" };
    const message = { type: "message", id: "msg_1", role: "assistant", content: [] };
    const text = [
      { type: "response.output_item.added", output_index: 0, item: message },
      ...pieces.map((delta) => (
        { type: "response.output_text.delta", item_id: "msg_1", output_index: 0, content_index: 0, delta }
      )),
      { type: "response.output_item.done", output_index: 0, item: { ...message, status: "completed" } },
    ];
    const reason = { stop: undefined, length: "max_output_tokens", filter: "content_filter" }[finish];
    return {
      body: [
        { type: "response.created", response },
        ...signature
          ? ["added", "done"].map((it) => ({ type: `response.output_item.${it}`, output_index: 99, item: thought }))
          : [],
        ...pieces.length ? text : [],
        ...calls.flatMap(({ id, name, args }, index) => {
          const [item, output_index] = [
            { type: "function_call", id: `fc_${id}${after}`, call_id: id, name },
            index + 1,
          ];
          return [
            { type: "response.output_item.added", output_index, item: { ...item, arguments: "" } },
            { type: "response.function_call_arguments.delta", item_id: item.id, output_index, delta: args },
            {
              type: "response.output_item.done",
              output_index,
              item: { ...item, arguments: args, status: "completed" },
            },
          ];
        }),
      ],
      end: [{
        type: reason ? "response.incomplete" : "response.completed",
        response: {
          ...response,
          incomplete_details: reason ? { reason } : null,
          usage: { input_tokens, output_tokens, input_tokens_details: { cached_tokens } },
        },
      }],
      failure: {
        type: "error",
        sequence_number: 9,
        code: "server_error",
        message: "Something went wrong",
        param: null,
      },
    };
  },

  anthropic({ pieces, calls, finish, signature, usage: [input_tokens, output_tokens, cached = 0] }) {
    const thought = [{ type: "thinking_delta", thinking: "Hm." }, { type: "signature_delta", signature }];
    const blocks = [
      ...signature ? [[{ type: "thinking", thinking: "" }, ...thought]] : [],
      ...pieces.length ? [[{ type: "text", text: "" }, ...pieces.map((text) => ({ type: "text_delta", text }))]] : [],
      ...calls.map(({ id, name, args }) => [
        { type: "tool_use", id, name, input: {} },
        { type: "input_json_delta", partial_json: args },
      ]),
    ];
    const usage = { input_tokens: input_tokens - cached, cache_read_input_tokens: cached, output_tokens: 1 };
    const stop_reason =
      { stop: calls.length ? "tool_use" : "end_turn", length: "max_tokens", filter: "refusal" }[finish];
    return {
      body: [
        { type: "message_start", message: { id: "msg_1", role: "assistant", content: [], model: "m", usage } },
        { type: "ping" },
        ...blocks.flatMap(([content_block, ...deltas], index) => [
          { type: "content_block_start", index, content_block },
          ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
          { type: "content_block_stop", index },
        ]),
      ],
      end: [
        { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage: { output_tokens } },
        { type: "message_stop" },
      ],
      failure: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
    };
  },

  google({ pieces, calls, finish, usage: [promptTokenCount, candidatesTokenCount, cachedContentTokenCount] }) {
    const chunk = (part: object, rest = {}) => ({
      candidates: [{ content: { role: "model", parts: [part] }, ...rest }],
    });
    const finishReason = { stop: "STOP", length: "MAX_TOKENS", filter: "SAFETY" }[finish];
    return {
      body: [
        ...pieces.map((text) => chunk({ text })),
        ...calls.map(({ name, args }) =>
          chunk({ functionCall: { name, args: JSON.parse(args) }, thoughtSignature: "c2ln" })
        ),
      ],
      end: [{
        ...chunk({ text: "" }, { finishReason }),
        usageMetadata: { promptTokenCount, candidatesTokenCount, cachedContentTokenCount },
      }],
      failure: { error: { code: 503, message: "The model is overloaded.", status: "UNAVAILABLE" } },
    };
  },
};

export function badRequest(api: Api, message: string) {
  const error = api === "google" ? { code: 400, status: "INVALID_ARGUMENT" } : { type: "invalid_request_error" };
  return Response.json({ ...api === "anthropic" && { type: "error" }, error: { ...error, message } }, { status: 400 });
}

export function refuse(api: Api, refusal: Refusal, key: string, wait: number) {
  const headers: Record<string, string> = refusal === "rate" && api !== "google" ? { "retry-after": `${wait}` } : {};
  if (api === "google") {
    const [code, status, message, details] = {
      key: [400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.", [{
        reason: "API_KEY_INVALID",
      }]],
      rate: [429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", [{ retryDelay: `${wait}s` }]],
      long: [400, "INVALID_ARGUMENT", "The input token count (9) exceeds the maximum number of tokens allowed (8)."],
      server: [500, "INTERNAL", "An internal error has occurred."],
      missing: [404, "NOT_FOUND", "models/m is not found for API version v1beta."],
    }[refusal];
    return Response.json({ error: { code, message, status, details } }, { status: code as number });
  }
  const [status, type, message] = (api === "anthropic"
    ? {
      key: [401, "authentication_error", "invalid x-api-key"],
      rate: [429, "rate_limit_error", "Your account has hit a rate limit."],
      long: [400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum"],
      server: [529, "overloaded_error", "Overloaded"],
      missing: [404, "not_found_error", "model: m"],
    }
    : {
      key: [401, "invalid_api_key", `Incorrect API key provided, ${key}.`],
      rate: [429, "rate_limit_exceeded", "Rate limit reached for requests."],
      long: [400, "context_length_exceeded", "Your input exceeds the context window of this model."],
      server: [500, "server_error", "The server had an error while processing your request."],
      missing: [404, "model_not_found", "The model `m` does not exist or you do not have access to it."],
    })[refusal];
  const body = api === "anthropic"
    ? { type: "error", error: { type, message } }
    : { error: { message, type: "invalid_request_error", param: null, code: type } };
  return Response.json(body, { status: status as number, headers });
}

/** The models `large` and `small`, on two pages where the API has pages. */
export function modelList(api: Api, query: URLSearchParams) {
  if (api === "anthropic") {
    const id = query.has("after_id") ? "small" : "large";
    return { data: [{ type: "model", id }], has_more: id === "large", last_id: id };
  }
  if (api !== "google") return { object: "list", data: ["large", "small"].map((id) => ({ id, object: "model" })) };
  const model = (id: string, method: string) => ({ name: `models/${id}`, supportedGenerationMethods: [method] });
  return query.has("pageToken")
    ? { models: [model("small", "generateContent"), model("embedder", "embedContent")] }
    : { models: [model("large", "generateContent")], nextPageToken: "2" };
}
