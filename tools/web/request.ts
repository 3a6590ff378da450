import type { Network } from "../../core/kit/network.ts";
import { ToolError, VERSION } from "../../core/kit/tool.ts";

export interface HttpRequest {
  url: string;
  method?: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array<ArrayBuffer>;
  followRedirects?: boolean;
}

export interface HttpReply {
  response: Response;
  /** Where the redirects led. */
  url: URL;
}

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
/** Any other header may hold a credential, so only these follow a redirect to another origin. */
const HARMLESS_HEADERS = /^(accept(-\w+)?|user-agent|content-type|range|if-range|cache-control)$/;

/** Reads a URL as people type it: without a scheme it means http, as in curl. */
export function parseUrl(text: string): URL {
  const url = URL.parse(/^[a-z][a-z\d+.-]*:(?!\d+(\/|$))/i.test(text.trim()) ? text : `http://${text.trim()}`);
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new ToolError("invalid_input", "url must be a valid http:// or https:// address.");
}

/** Sends a request and follows its redirects, each under the policy. */
export async function send(network: Network, request: HttpRequest): Promise<HttpReply> {
  let url = parseUrl(request.url);
  let { method = "GET", body } = request;
  let headers = headersOf(request.headers, url);
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    url.username = url.password = "";
    const response = await network.fetch(url, { method, headers, body, redirect: "manual" });
    const location = response.headers.get("location");
    if (request.followRedirects === false || !location || !REDIRECTS.includes(response.status)) {
      return { response, url };
    }
    await response.body?.cancel();
    const next = URL.parse(location, url);
    if (!next || !/^https?:$/.test(next.protocol)) {
      throw new ToolError("network_error", `${url.host} redirected to ${location}, which is not a web address.`);
    }
    if (next.origin !== url.origin) headers = new Headers([...headers].filter(([name]) => HARMLESS_HEADERS.test(name)));
    if (response.status === 303 ? method !== "HEAD" : response.status < 303 && method === "POST") {
      [method, body] = ["GET", undefined];
      headers.delete("content-type");
    }
    url = next;
  }
  throw new ToolError("network_error", `${url.host} redirected more than ${MAX_REDIRECTS} times.`);
}

/** A response's bytes as they come. A connection that breaks early is an error, and never a short body. */
export async function* bodyOf({ response, url }: HttpReply, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  try {
    yield* response.body ?? [];
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof TypeError)) throw error;
    throw new ToolError("network_error", `The connection to ${url.host} broke before the body ended.`, {
      cause: error,
    });
  }
}

/** The same, for a file that may have at most this many bytes. */
export async function* bodyWithin(limit: number, reply: HttpReply, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of bodyOf(reply, signal)) {
    if ((size += chunk.length) > limit) {
      throw new ToolError("file_too_large", `It is over the limit of ${limit} bytes.`);
    }
    yield chunk;
  }
}

function headersOf(given: Record<string, string> = {}, { username, password }: URL): Headers {
  const headers = new Headers({ "user-agent": `hanzo/${VERSION}` });
  if (username || password) {
    const pair = new TextEncoder().encode(`${decodePercents(username)}:${decodePercents(password)}`);
    headers.set("authorization", `Basic ${pair.toBase64()}`);
  }
  for (const [name, value] of Object.entries(given)) {
    try {
      headers.set(name, value);
    } catch (cause) {
      const rule = "A name has no spaces, and a value is one line of Latin-1 text.";
      throw new ToolError("invalid_input", `The header ${JSON.stringify(name)} is not valid. ${rule}`, { cause });
    }
  }
  return headers;
}

/** Unlike `decodeURIComponent`, this leaves a stray `%` as it is. */
export function decodePercents(text: string): string {
  return text.replace(
    /(%[\da-f]{2})+/gi,
    (run) => new TextDecoder().decode(Uint8Array.fromHex(run.replaceAll("%", ""))),
  );
}
