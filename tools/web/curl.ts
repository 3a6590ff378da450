import * as z from "zod";
import { pageAsMarkdown } from "../../core/kit/markdown.ts";
import { concatBytes } from "../../core/kit/system.ts";
import { defineTool, Pace, passedOn, type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { bodyText, exactText, isHtml, mediaType } from "./body_text.ts";
import { jsonInput } from "./json_input.ts";
import { bodyOf, type HttpReply, parseUrl, send } from "./request.ts";

const MAX_BODY_BYTES = 32_000_000;
const MAX_IMAGE_BYTES = 3_500_000;
const SAFE_METHODS = ["GET", "HEAD", "OPTIONS"];

const input = z.strictObject({
  url: z.string().describe("The address."),
  method: z.string().regex(/^[A-Za-z]+$/).optional().describe("GET, or POST with a body."),
  headers: z.record(z.string(), z.string()).optional().describe("Request headers."),
  json: jsonInput.optional()
    .describe("A JSON body, or its text."),
  data: z.string().optional().describe("Any other body, by default a form."),
  data_encoding: z.enum(["base64"]).optional().describe("For data that is not text."),
  markdown: z.boolean().optional().describe("Give an HTML page as Markdown."),
  follow_redirects: z.boolean().default(true).describe("Follow redirects."),
  verbose: z.boolean().optional().describe("Show the response headers."),
  fail: z.boolean().optional().describe("Fail on a status of 400 or more."),
});

type Input = z.output<typeof input>;

/** The `curl` tool: make an HTTP request or read a web page. */
export const CurlTool = defineTool({
  name: "curl",
  description: "Make an HTTP request or read a web page. Returns the status and body. To save a file, use wget.",
  effect: "network",
  title: "HTTP request",
  keywords: "fetch, URL, API, REST, endpoint, get, post, put, webhook, web page, website, HTTP, URL is up, " +
    "status code, response, headers, GraphQL, ping, send a request, read a URL",
  input,
  cli: {
    command: ["curl"],
    positionals: ["url"],
    rename: { json: "json-body" },
    aliases: { X: "method", H: "headers", d: "data", v: "verbose", f: "fail" },
    examples: [
      "hanzo curl https://example.com --markdown",
      `hanzo curl localhost:3000/items -H 'Authorization: Bearer TOKEN' --json-body '{"name": "a"}'`,
    ],
    flags: {
      data_binary: { type: "string", description: "The same as --data: @FILE sends the file's bytes as they are." },
      data_raw: { type: "string", description: "Like --data, but a leading @ is part of the text." },
    },
    // As in curl, which people expect. Sending the name in place of the content would look like a success.
    async prepare({ data: plain, json, ...given }, { data_binary, data_raw }, terminal) {
      const [data, ...more] = [plain, data_binary, data_raw].filter((it) => it !== undefined);
      if (more.length) throw new ToolError("invalid_input", "Give only one of --data, --data-binary and --data-raw.");
      const [jsonFile, dataFile] = [json, data_raw === undefined && data].map(fileNamedBy);
      return {
        ...given,
        ...dataFile === undefined ? { data } : asData(await terminal.readBytes!(dataFile)),
        json: jsonFile === undefined ? json : await terminal.readText(jsonFile),
      };
    },
  },
  access: ({ url }) => ({ hosts: [parseUrl(url).host] }),
  async call(context, given) {
    const request = requestOf(given);
    const changes = !SAFE_METHODS.includes(request.method!);
    if (changes) context.commits.markInDoubt();
    const reply = await send(context.network, request);
    const { status, statusText } = reply.response;
    if (changes && status < 400) context.commits.mark();
    const result = await present(context, reply, given).catch((error) => {
      if (!context.commits.made || !(error instanceof ToolError)) throw error;
      const done = `The request itself was carried out (${status} ${statusText}), so look before you repeat it.`;
      throw passedOn(error, `${error.message} ${done}`, { data: { status }, cause: error });
    });
    if (status < 400) return result;
    const message = `${reply.url.host} answered ${status} ${statusText}.`;
    if (given.fail) throw new ToolError("http_error", message, { text: result.text, data: { ...result.data } });
    if (context.caller.output) context.warning(message);
    return result;
  },
});

function fileNamedBy(body: unknown): string | undefined {
  return typeof body === "string" && body.startsWith("@") ? body.slice(1) : undefined;
}

/** Text stays text, so that the call log can hide the secrets in it. */
function asData(bytes: Uint8Array): Pick<Input, "data" | "data_encoding"> {
  const text = exactText(bytes);
  return text === undefined ? { data: bytes.toBase64(), data_encoding: "base64" } : { data: text };
}

function fromBase64(data: string): Uint8Array<ArrayBuffer> {
  try {
    return Uint8Array.fromBase64(data);
  } catch (cause) {
    throw new ToolError("invalid_input", "data is not valid base64. For text, leave out data_encoding.", { cause });
  }
}

function requestOf({ url, method, headers = {}, json, follow_redirects, ...given }: Input): Parameters<typeof send>[1] {
  const data = given.data !== undefined && given.data_encoding ? fromBase64(given.data) : given.data;
  if (json !== undefined && data !== undefined) throw new ToolError("invalid_input", "Give json or data, not both.");
  const body = json === undefined ? data : jsonText(json);
  const verb = method?.toUpperCase() ?? (body === undefined ? "GET" : "POST");
  if (body !== undefined && ["GET", "HEAD"].includes(verb)) {
    throw new ToolError("invalid_input", `A ${verb} request has no body. Put the values in the URL, or use POST.`);
  }
  const type = json === undefined ? "application/x-www-form-urlencoded" : "application/json";
  const all = { ...body === undefined ? {} : { "content-type": type }, ...headers };
  return { url, method: verb, headers: all, body, followRedirects: follow_redirects };
}

/** Text is sent as written, which keeps big numbers exact. */
function jsonText(json: unknown): string {
  if (typeof json !== "string") return JSON.stringify(json);
  try {
    JSON.parse(json);
    return json;
  } catch (cause) {
    throw new ToolError(
      "invalid_input",
      `json is not valid JSON (${(cause as Error).message}). For other text, use data.`,
    );
  }
}

async function present(context: ToolContext, reply: HttpReply, { markdown, verbose }: Input): Promise<ToolResult> {
  const { output } = context.caller;
  const { status, statusText, headers } = reply.response;
  const data = {
    status,
    url: reply.url.href,
    headers: Object.fromEntries([...headers.keys()].map((it) => [it, headers.get(it)])),
  };
  const shown = [...headers].filter(([name]) => verbose || name === "location").map(([name, value]) =>
    `${name}: ${value}`
  );
  const heading = [`HTTP ${status} ${statusText}`.trim(), ...shown].join("\n");
  const convert = markdown && isHtml(headers);
  if (output && verbose) context.info(heading);
  if (output && !convert) {
    for await (const chunk of bodyOf(reply, context.signal)) {
      output("stdout", chunk);
      await context.drain();
    }
    return { text: "", data };
  }

  const bytes = await wholeBody(reply, context.signal);
  const pace = new Pace(context.signal);
  const decoded = bodyText(bytes, headers);
  if (pace.due && !context.commits.made) await pace.rest();
  if (decoded === undefined) {
    const mimeType = mediaType(headers);
    const viewable = /^image\/(png|jpeg|gif|webp)$/.test(mimeType) && bytes.length > 0 &&
      bytes.length <= MAX_IMAGE_BYTES;
    return {
      text: `${heading}\n\n[${bytes.length} bytes of ${mimeType || "binary data"}. wget can save them.]`,
      data: { ...data, body: bytes.toBase64(), body_encoding: "base64" },
      images: viewable ? [{ data: bytes.toBase64(), mimeType }] : undefined,
    };
  }
  const body = convert ? await pageAsMarkdown(context, decoded.text, reply.url.href) : decoded.text;
  // Text in another charset, or with bytes that fit none, cannot be turned back into what the server sent.
  const original = convert || decoded.isExact ? {} : { body_base64: bytes.toBase64() };
  const note = decoded.unfit &&
    `Some bytes are not ${decoded.unfit}, and stand as \ufffd. wget saves them as they are.`;
  if (note && output) context.warning(note);
  const text = output ? body : `${heading}${note ? `\n[${note}]` : ""}\n\n${body}`;
  return { text, data: { ...data, body, ...original } };
}

async function wholeBody(reply: HttpReply, signal: AbortSignal): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of bodyOf(reply, signal)) {
    if ((size += chunk.length) > MAX_BODY_BYTES) {
      throw new ToolError("content_too_large", `The body is over ${MAX_BODY_BYTES} bytes. Save it with wget.`);
    }
    chunks.push(chunk);
  }
  return concatBytes(chunks);
}
