import type { CDPSession } from "playwright-core";
import { concatBytes } from "../../../core/kit/system.ts";
import { ToolError } from "../../../core/kit/tool.ts";

const PIECE_BYTES = 2 * 1024 * 1024;

/** Has the browser fetch a URL as its developer tools would: with the page's cookies, and unseen by the page. */
export async function loadResource(session: CDPSession, url: string, maxBytes: number): Promise<Uint8Array> {
  const { frameTree } = await session.send("Page.getFrameTree");
  const options = { disableCache: false, includeCredentials: true };
  const { resource } = await session.send("Network.loadNetworkResource", { frameId: frameTree.frame.id, url, options });
  const { stream: handle, httpStatusCode, netErrorName } = resource;
  if (!handle) {
    throw new ToolError("network_error", `${url} gave ${httpStatusCode ? `HTTP ${httpStatusCode}` : netErrorName}.`);
  }
  try {
    const pieces: Uint8Array[] = [];
    for (let size = 0;;) {
      const { data, base64Encoded, eof } = await session.send("IO.read", { handle, size: PIECE_BYTES });
      pieces.push(base64Encoded ? Uint8Array.fromBase64(data) : new TextEncoder().encode(data));
      if ((size += pieces.at(-1)!.length) > maxBytes) throw tooLarge(url, maxBytes);
      if (eof) return concatBytes(pieces);
    }
  } finally {
    await session.send("IO.close", { handle });
  }
}

export function tooLarge(what: string, maxBytes: number): ToolError {
  return new ToolError("file_too_large", `${what} is over the limit of ${maxBytes >> 20} MB.`);
}
