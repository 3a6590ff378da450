import { hostHeaderValidationResponse, originValidationResponse } from "@modelcontextprotocol/server";
import { timingSafeEqual } from "node:crypto";

export interface GuardOptions {
  /** The names by which the server may be reached, and from which a web page may call it. */
  hosts: string[];
  token?: string;
}

export function refusal(status: number, message: string, headers?: HeadersInit): Response {
  return Response.json({ jsonrpc: "2.0", id: null, error: { code: -32000, message } }, { status, headers });
}

/** Why a request may not reach the server, as the response to send. None of its body has been read. */
export function guard(request: Request, { hosts, token }: GuardOptions): Response | undefined {
  const foreign = hostHeaderValidationResponse(request, hosts) ?? originValidationResponse(request, hosts);
  if (foreign) return foreign;
  if (token !== undefined && !holdsToken(request, token)) {
    return refusal(401, "Send the header Authorization: Bearer TOKEN.", { "www-authenticate": 'Bearer realm="hanzo"' });
  }
  if (URL.parse(request.url)?.pathname !== "/mcp") return refusal(404, "The endpoint is /mcp.");
}

function holdsToken({ headers }: Request, token: string): boolean {
  const given = /^Bearer +(.*)$/i.exec(headers.get("authorization") ?? "")?.[1] ?? "";
  const [left, right] = [given, token].map((text) => new TextEncoder().encode(text));
  return left.length === right.length && timingSafeEqual(left, right);
}
