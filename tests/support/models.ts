// deno-lint-ignore-file no-explicit-any
import { complaint, signatureAfter } from "./model_rules.ts";
import { type Api, APIS, badRequest, modelList, type Refusal, refuse, STREAMS } from "./model_wire.ts";

export interface Reply {
  text?: string | string[];
  /** Each a tool's name and its input. A string is sent as the arguments just as it is. */
  calls?: [string, object | string][];
  finish?: "length" | "filter";
  /** It reasons first, and signs that. */
  thinks?: boolean;
  usage?: [number, number, number?];
  refusal?: Refusal;
  retryAfter?: number;
  /** After the text, the stream closes with no end, or reports an error, or turns to rubbish. */
  broken?: "closed" | "error" | "garbled";
  /** The stream stays open after the text until this settles. */
  hold?: Promise<unknown>;
}

export interface ModelRequest {
  api: Api;
  model: string;
  key: string;
  body: any;
  /** The first user message's text. */
  prompt: string;
  /** The text of every tool result so far. */
  results: string[];
  time: number;
  /** The client hung up before the stream ended. */
  abandoned: boolean;
}

export const NEVER = new Promise(() => {});

/** A loopback server that speaks all four APIs and answers as the script says. Use it with `await using`. */
export function serveModels(script: (request: ModelRequest) => Reply | Promise<Reply>) {
  const requests: ModelRequest[] = [];
  const complaints: string[] = [];
  const closing = Promise.withResolvers<void>();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (incoming) => {
    const url = new URL(incoming.url);
    const { headers } = incoming;
    const key = headers.get("x-api-key") ?? headers.get("x-goog-api-key") ?? headers.get("authorization")?.slice(7) ??
      "";
    const api = apiOf(url.pathname, headers);
    if (!api) return new Response("Not found", { status: 404 });
    if (key.startsWith("wrong")) return refuse(api, "key", key, 0);
    if (incoming.method === "GET") return Response.json(modelList(api, url.searchParams));
    const body = await incoming.json();
    const model = body.model ?? /models\/(.*):/.exec(url.pathname)![1];
    const wrong = complaint(api, body, model);
    if (wrong) {
      complaints.push(wrong);
      return badRequest(api, wrong);
    }
    const request = { api, model, key, body, ...conversation(api, body), time: performance.now(), abandoned: false };
    requests.push(request);
    const reply = await script(request);
    if (reply.refusal) return refuse(api, reply.refusal, key, reply.retryAfter ?? 0);
    return stream(request, reply, closing.promise);
  });
  const url = `http://127.0.0.1:${server.addr.port}`;
  const providers = Object.fromEntries(APIS.map((api) => [`mock-${api}`, { api, base_url: url }]));
  return {
    url,
    requests,
    /** Why requests were refused that the real service would refuse. These are not in `requests`. */
    complaints,
    /** A config's `llm` section, with a provider `mock-API` for each API. */
    llm: { default_model: "mock-openai-compatible/m", providers },
    async [Symbol.asyncDispose]() {
      closing.resolve();
      await server.shutdown();
    },
  };
}

function apiOf(path: string, headers: Headers): Api | undefined {
  if (/^\/v1beta\/models(\/.*:streamGenerateContent)?$/.test(path)) return "google";
  if (headers.has("anthropic-version")) return /^\/v1\/(messages|models)$/.test(path) ? "anthropic" : undefined;
  if (path === "/v1/responses") return "openai";
  if (/^\/v1\/(chat\/completions|models)$/.test(path)) return "openai-compatible";
}

function conversation(api: Api, body: any) {
  const textOf = (it: any): string => typeof it === "string" ? it : it.map((part: any) => part.text ?? "").join("");
  const messages: any[] = body.messages ?? body.input ?? body.contents;
  const parts = messages.flatMap((it) => it.parts ?? it.content ?? []);
  const results = {
    "openai-compatible": () => messages.filter((it) => it.role === "tool").map((it) => it.content),
    openai: () => messages.filter((it) => it.type === "function_call_output").map((it) => it.output),
    anthropic: () => parts.filter((it) => it.type === "tool_result").map((it) => it.content),
    google: () =>
      parts.filter((it) => it.functionResponse).map((it) => Object.values(it.functionResponse.response).at(-1)),
  }[api]();
  const first = messages.find((it) => it.role === "user");
  return { prompt: textOf(first.parts ?? first.content), results: results.map(textOf) };
}

function stream(request: ModelRequest, reply: Reply, closing: Promise<void>) {
  const { body: sent } = request;
  // A summary may have taken the earlier calls away, so counting them would not give a new id.
  const used = [...JSON.stringify(sent).matchAll(/"call_(\d+)"/g)].map(([, number]) => Number(number));
  const calls = (reply.calls ?? []).map(([name, input], index) => ({
    id: `call_${Math.max(-1, ...used) + 1 + index}`,
    name,
    args: typeof input === "string" ? input : JSON.stringify(input),
  }));
  const turn = { pieces: [reply.text ?? []].flat(), calls, finish: reply.finish ?? "stop" as const };
  const signature = reply.thinks ? signatureAfter(sent, sent.messages ?? sent.input) : undefined;
  const { body, end, failure } = STREAMS[request.api]({ ...turn, signature, usage: reply.usage ?? [11, 7] });
  const encode = (events: any[]) =>
    new TextEncoder().encode(
      events.map((it) => {
        const name = it.type ? `event: ${it.type}\n` : "";
        return `${name}data: ${typeof it === "string" ? it : JSON.stringify(it)}\n\n`;
      }).join("") || ":\n\n",
    );
  const events = new ReadableStream({
    start(controller) {
      controller.enqueue(encode(body));
      Promise.race([reply.hold, closing]).then(() => {
        if (request.abandoned) return;
        const endings = { closed: [], error: [failure], garbled: ['{"cut'] };
        controller.enqueue(encode(reply.broken ? endings[reply.broken] : end));
        controller.close();
      });
    },
    cancel: () => void (request.abandoned = true),
  });
  return new Response(events, { headers: { "content-type": "text/event-stream" } });
}
